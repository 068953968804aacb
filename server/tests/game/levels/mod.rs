//! Grounds, links and storeys.

mod cells;
mod grounds;
mod instances;
mod links;
mod queries;
mod site;
mod storeys;
