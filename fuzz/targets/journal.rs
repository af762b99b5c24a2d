//! Any lines fold into a state.
#![no_main]

use hank::model::record::Record;
use hank::model::state::RunState;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut state = RunState::default();
    for record in bytes.split(|&byte| byte == b'\n').filter_map(Record::parse) {
        state.apply(&record);
    }
});
