//! What a run shows in the terminal.

mod display;
mod printer;

pub use self::display::Display;
pub use self::printer::flush;
