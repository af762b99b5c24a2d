//! Another agent's stream, and the findings in its text.
#![no_main]

use hank::agent::acp::{Turn, findings};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut turn = Turn::default();
    turn.prompted = true;
    for message in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        turn.read_notification(&message);
    }
    turn.end_message();
    findings(&turn.last_message);
    findings(text);
});
