//! Grounds, links and storeys.

mod cells;
#[cfg(feature = "program")]
mod check;
mod fights;
mod grounds;
mod instances;
mod lengths;
mod links;
mod packs;
mod queries;
mod recorded;
mod routes;
mod sight;
pub mod site;
mod storeys;
