//! Typed settings, each knowing its source, and the `.hankrc` parser.

mod settings;

pub use settings::*;
