//! NPC AI for game servers, with the heavy thinking done by untrusted workers.
