//! Grounds, links and storeys.

mod cells;
mod grounds;
mod instances;
mod links;
mod queries;
mod recorded;
mod site;
mod storeys;
