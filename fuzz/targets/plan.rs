//! Any Markdown can be read as a plan and edited, and can still be read afterwards.
#![no_main]

use hank::model::plan::splice::apply_to_text;
use hank::model::plan::{self, Syntax};
use hank::model::task::TaskState;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for task in plan::parse(text).tasks.iter().take(8) {
        for state in [TaskState::Done, TaskState::Blocked, TaskState::Open] {
            if let Ok(splices) = Syntax::Markdown.set_state(text, task, state) {
                let edited = apply_to_text(text, splices);
                plan::parse(&edited);
                let _ = Syntax::Markdown.reopen(&edited, std::slice::from_ref(&task.key), text);
            }
        }
    }
    plan::parse(&plan::append(text, "Added", &["A task".to_owned()]));
    plan::checks_in(text);
});
