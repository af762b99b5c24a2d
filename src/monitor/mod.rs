//! The terminal monitor: a view of the journal with a few controls.
