//! The web dashboard: a read-only view of the journal.
