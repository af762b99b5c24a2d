//! `hank demo`, and the scripted agent that stands in for the model there and in the tests.

pub mod agent;
pub mod project;
pub mod script;
