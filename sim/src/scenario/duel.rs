//! A player and an NPC trade blows.
