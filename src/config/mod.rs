//! Typed settings, each knowing its source, and the `.hankrc` parser.

pub mod guard;
pub mod hankrc;
mod hints;
pub mod keys;
mod layers;
pub mod rules;
pub mod secret;
mod settings;
pub mod sources;
pub mod value;

pub use layers::{BadFlag, Config, Inputs, Resolved};
pub use settings::*;
