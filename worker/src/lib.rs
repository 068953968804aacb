//! Lends a machine's spare CPU to the NPCs of an npcgrid game server.
