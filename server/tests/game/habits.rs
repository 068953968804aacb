//! Habits, as a game sees them.
