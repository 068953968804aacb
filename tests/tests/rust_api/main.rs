//! Every promised item of the two libraries, used as a program may use it. A break fails to compile.
//!
//! Lines may be added to the listings, and none may be changed. See `docs/compatibility.md`.

#[macro_use]
mod listing;
mod manual;
mod server;
mod worker;
