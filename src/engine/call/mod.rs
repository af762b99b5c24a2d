//! One call of the agent, from choosing its session to recording its cost.

mod account;
mod relay;
mod session;

use std::time::Instant;

use anyhow::{Context, Result};

pub use self::account::{completion, cost_row};
use self::relay::observe;
use self::session::carry_on;
use crate::agent::{Access, Call, Reply};
use crate::engine::allowance::Grant;
use crate::engine::context::Run;
use crate::engine::lane::Lane;
use crate::engine::prompt::{self, Assignment};
use crate::model::cost::Purpose;
use crate::model::event::CallStarted;
use crate::model::state::Session;
use crate::policy::retry::Fault;
use crate::system::records::guarded_log::cannot_record;
use crate::system::records::logs;

pub struct Called {
    pub transcript: Reply,
    pub fault: Option<Fault>,
    /// The CLI's words on the fault.
    pub message: String,
    pub resumed: bool,
}

impl Lane {
    pub fn call(&mut self, run: &Run, assignment: &Assignment, mut grant: Grant) -> Result<Called> {
        let earlier = self.session_to_resume(run)?;
        let (seat, workspace, loop_number) = (&self.seat, self.workspace()?, self.seat.loop_number());
        let mut start = CallStarted {
            call_id: uuid::Uuid::new_v4().to_string(),
            worker: self.number,
            purpose: seat.purpose,
            task: seat.title(),
            issue_number: seat.issue_number(),
            resumed: earlier.is_some(),
            session: earlier.unwrap_or_else(|| Session {
                id: uuid::Uuid::new_v4().to_string(),
                ..Session::default()
            }),
        };
        start.session.named_model = self.named_model(run);
        let prompt = prompt::compose(run, seat, workspace, assignment, &start.session.told)?;
        let (log, log_path) = logs::create(&run.project, logs::CALL_LOG, &format!("loop{loop_number}"))
            .with_context(|| cannot_record(&run.project.logs_dir()))?;
        run.stop.check()?;
        run.recorder.emit_in(loop_number, start.clone())?;

        let began = Instant::now();
        let raw_log = Some(&log).filter(|_| !run.settings.text_logs);
        let call = Call {
            dir: &workspace.root,
            env: &run.child_env(seat.marks(self.number)),
            prompt: &prompt.text,
            session: &start.session,
            resumed: start.resumed,
            model: start.session.named_model.as_deref(),
            effort: run.settings.effort.as_deref(),
            budget_usd: grant.share_usd,
            access: match start.purpose {
                Purpose::DryRun => Access::Read,
                Purpose::Review => Access::Review,
                _ => Access::Work(run.rules()),
            },
            timeout: run.settings.timeout,
            stop: &run.stop,
            raw_log,
        };
        let mut transcript = run
            .agent
            .call(call, &mut |update| observe(run, self.number, &log, update));
        run.sweep(seat.marks(self.number));
        run.agent.clean_up(&workspace.root);
        let (fault, spend, total, log_error) = (
            transcript.fault,
            transcript.spend.take(),
            transcript.total.take(),
            transcript.log_error.take(),
        );
        grant.charge_usd = spend.as_ref().map_or_else(
            || run.allowance.own().estimate(transcript.tokens_seen),
            |spend| spend.cost_usd,
        );
        // A request that is refused outright may be refused for the history in it, and then would be every time.
        let spoilt = fault.is_some_and(Fault::spoils_session) || fault == Some(Fault::Other) && !transcript.replied;
        let session = carry_on(&start, &transcript, total, prompt.told).filter(|_| !spoilt);
        let mut row = cost_row(&run.id, loop_number, &start, spend);
        (row.duration_ms, row.num_turns, row.model) = (
            began.elapsed().as_millis() as u64,
            transcript.turns,
            transcript.model.clone(),
        );
        self.record(run, &row, grant.charge_usd, session, transcript.replied)?;
        if let Some(error) = log_error {
            return Err(error).context(cannot_record(&log_path));
        }
        Ok(Called {
            message: transcript.message.clone(),
            transcript,
            fault,
            resumed: start.resumed,
        })
    }
}
