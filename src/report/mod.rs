//! State and events as text and JSON. Reports write nothing to disk.

pub mod line;
pub mod phases;
pub mod status;
