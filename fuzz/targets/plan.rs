//! Any Markdown can be read as a plan and edited, and can still be read afterwards.
#![no_main]

use hank::model::plan::splice::apply_to_text;
use hank::model::plan::{self, Syntax};
use hank::model::task::TaskState;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for syntax in [Syntax::Markdown, Syntax::PlanMode] {
        let Ok(reading) = syntax.read(text, &[]) else { continue };
        for item in reading.items.iter().take(8) {
            for state in [TaskState::Done, TaskState::Blocked, TaskState::Open] {
                if let Ok(splices) = syntax.set_state(text, &item.task, state) {
                    let edited = apply_to_text(text, splices);
                    let _ = syntax.reopen(&edited, std::slice::from_ref(&item.task.key), text);
                }
            }
        }
    }
    plan::parse(&plan::append(text, "Added", &["A task".to_owned()]));
    plan::checks_in(text);
});
