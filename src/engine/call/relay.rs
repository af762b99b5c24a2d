//! Passes on what the stream tells while a call goes on.

use std::fs::File;
use std::io::Write;

use jiff::Timestamp;

use crate::agent::Update;
use crate::engine::context::Run;
use crate::model::activity::Activity;
use crate::model::event::PayerLearned;
use crate::model::text::{one_line, plain};
use crate::system::records::logs;

const ACTIVITY_LIMIT: usize = 300;

/// None of this is worth ending the call for.
pub(super) fn observe(run: &Run, worker: u32, mut log: &File, update: Update) {
    if let Update::Act(act) = &update
        && (act.tool.is_some() || !act.text.trim().is_empty())
    {
        let text = one_line(&act.text, ACTIVITY_LIMIT);
        logs::note_activity(
            &run.project,
            &Activity {
                timestamp: Timestamp::now(),
                worker,
                tool: act.tool.clone(),
                text,
            },
        );
        run.display.act(worker, act);
        if run.settings.text_logs {
            let tool = act.tool.as_ref().map(|tool| format!("[{tool}] ")).unwrap_or_default();
            let _ = writeln!(log, "{tool}{}", plain(&act.text));
        }
    }
    let (known_payer, known_usage) = run.recorder.state(|state| (state.payer, state.usage.clone()));
    if let Update::Usage(usage) = update.clone()
        && usage != known_usage
    {
        let _ = run.recorder.emit(usage);
    }
    if let Update::Payer(payer) = update
        && payer != known_payer
    {
        run.allowance.update_all(|ledger| ledger.payer = payer);
        let budget_usd = run.allowance.own().budget_usd();
        let _ = run.recorder.emit(PayerLearned { payer, budget_usd });
    }
}
