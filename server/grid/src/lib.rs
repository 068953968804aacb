//! Internal to npcgrid: from jobs to checked results.
