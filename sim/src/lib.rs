//! A small game that drives npcgrid: demo, experiments and benchmarks.
