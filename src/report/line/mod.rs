//! The one function from an event to a line, shared by a run's own output, the reports and the viewers.

mod event;
mod figures;
mod tone;
mod words;

pub use self::event::{describe, link};
pub use self::tone::{Line, Tone};
pub use self::words::{
    circuit_name, circuit_tone, counts_text, error_text, is_web_address, job_name, joined, result_text, usage_text,
    waiting,
};
