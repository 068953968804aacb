//! Hundreds of weapons and armours, and fighters who carry a few of each.
