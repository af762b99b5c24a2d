//! Claude Code's stream, and the status block in any agent's text.
#![no_main]

use hank::agent::claude::{Transcript, decode};
use hank::model::status_block::StatusBlock;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut transcript = Transcript::default();
    for event in bytes.split(|&byte| byte == b'\n').filter_map(decode) {
        transcript.read(&event);
    }
    StatusBlock::find(&String::from_utf8_lossy(bytes));
});
