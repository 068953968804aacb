//! Runs a game's own advisors, which are WebAssembly modules, where they can do no harm.
