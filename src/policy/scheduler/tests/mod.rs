//! The scheduler against a simulated engine: nights told as tables, and random nights held to its promises.

mod nights;
mod promises;
mod world;
