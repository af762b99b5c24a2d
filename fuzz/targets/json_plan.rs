//! Marking a task in a JSON plan leaves a plan that can be read, with as many tasks.
#![no_main]

use hank::model::plan::Syntax;
use hank::model::plan::splice::apply_to_text;
use hank::model::task::TaskState;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let syntax = Syntax::Json(None);
    let Ok(before) = syntax.read(text, &[]) else { return };
    for item in before.items.iter().take(8) {
        let splices = syntax.set_state(text, &item.task, TaskState::Done).unwrap();
        let after = syntax.read(&apply_to_text(text, splices), &[]).unwrap();
        assert_eq!(after.items.len(), before.items.len());
    }
});
