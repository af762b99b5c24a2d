//! One call of the agent, from choosing its session to recording its cost.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::json;

use super::allowance::Grant;
use super::context::{self, Run};
use super::lane::{Lane, Seat};
use super::prompt::{self, Assignment};
use crate::model::activity::Activity;
use crate::model::cost::{CostRow, Purpose};
use crate::model::event::{CallCompleted, CallStarted, MessageDelivered, PayerLearned, SessionReset};
use crate::model::spend::Spend;
use crate::model::state::{Payer, Session};
use crate::model::text::{one_line, plain};
use crate::model::transcript::{Act, Transcript};
use crate::policy::retry::{Fault, later};
use crate::system::claude::{self, Reply};
use crate::system::guarded_log::cannot_record;
use crate::system::project::Project;
use crate::system::sandbox::{self, placeholders};
use crate::system::{logs, process};

/// No permission rule, hook or MCP server in any of the user's settings can add to this.
const READ_ONLY: [&str; 7] = [
    "--tools",
    "Read,Glob,Grep",
    "--allowedTools",
    "Read,Glob,Grep",
    "--strict-mcp-config",
    "--permission-mode",
    "dontAsk",
];
const FINDINGS_SCHEMA: &str =
    r#"{"type":"object","properties":{"findings":{"type":"array","items":{"type":"string"}}},"required":["findings"]}"#;
const ACTIVITY_LIMIT: usize = 300;

pub struct Called {
    pub transcript: Transcript,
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
            session: earlier.unwrap_or_else(|| Session { id: uuid::Uuid::new_v4().to_string(), ..Session::default() }),
        };
        start.session.named_model = self.named_model(run);
        let prompt = prompt::compose(run, seat, workspace, assignment, &start.session.told)?;
        let command = self.command(run, &start, grant.share_usd)?;
        let (log, log_path) = logs::create(&run.project, logs::CALL_LOG, &format!("loop{loop_number}"))
            .with_context(|| cannot_record(&run.project.logs_dir()))?;
        run.stop.check()?;
        run.recorder.emit_in(loop_number, start.clone())?;

        let began = Instant::now();
        let raw_log = Some(&log).filter(|_| !run.settings.text_logs);
        let call = claude::Call {
            command,
            prompt: &prompt.text,
            timeout: run.settings.timeout,
            stop: Some(&run.stop),
            raw_log,
        };
        let reply = claude::call(call, |transcript, acts| observe(run, self.number, &log, transcript, acts));
        run.sweep(seat.marks(self.number));
        if run.switches.sandbox {
            placeholders::sweep(&workspace.root);
            if self.worktree.is_none() {
                placeholders::sweep_git_dir(&run.project);
            }
        }
        // A CLI that cannot be started is one more way of not starting.
        let reply = reply.unwrap_or_else(|error| Reply { last_words: format!("{error:#}"), ..Reply::default() });
        let Reply { transcript, cut, last_words, log_error } = reply;
        let fault = Fault::of(&transcript, cut);

        let (spend, total) = self.find_cost(run, &start, &transcript)?;
        grant.charge_usd =
            spend.as_ref().map_or_else(|| run.allowance.own().estimate(transcript.tokens_seen), |spend| spend.cost_usd);
        // A request that is refused outright may be refused for the history in it, and then would be every time.
        let spoilt = fault.is_some_and(Fault::spoils_session) || fault == Some(Fault::Other) && !transcript.replied;
        let session = carry_on(&start, &transcript, total, prompt.told).filter(|_| !spoilt);
        let mut row = cost_row(&run.id, loop_number, &start, spend);
        (row.duration_ms, row.num_turns, row.model) =
            (began.elapsed().as_millis() as u64, transcript.turns, transcript.model.clone());
        self.record(run, &row, grant.charge_usd, session, transcript.replied)?;
        if let Some(error) = log_error {
            return Err(error).context(cannot_record(&log_path));
        }
        let message =
            transcript.failure.as_ref().map(|failure| failure.message.clone()).filter(|message| !message.is_empty());
        Ok(Called { message: message.unwrap_or(last_words), transcript, fault, resumed: start.resumed })
    }

    /// Whether this seat's session is the one that outlives the run.
    pub fn has_project_session(&self, run: &Run) -> bool {
        self.worktree.is_none() && self.seat.purpose == Purpose::Build && run.settings.session_continuity
    }

    fn session_to_resume(&mut self, run: &Run) -> Result<Option<Session>> {
        let Some(session) = self.seat.session.clone().filter(|_| self.seat.purpose != Purpose::Review) else {
            return Ok(None);
        };
        let reason = if later(session.last_used, run.settings.session_expiry) <= Timestamp::now() {
            "the last one expired"
        } else if session.context_tokens > run.settings.session_max_tokens && run.settings.session_max_tokens > 0 {
            "the last one's context was full"
        } else if session.named_model.is_some() && self.named_model(run).is_none() {
            "the last one was on another model"
        } else {
            return Ok(Some(session));
        };
        self.drop_session(run, reason).map(|()| None)
    }

    fn named_model(&self, run: &Run) -> Option<String> {
        let planning = matches!(self.seat.purpose, Purpose::Plan | Purpose::Import);
        run.settings.plan_model.clone().filter(|_| planning).or(run.settings.model.clone())
    }

    pub fn drop_session(&mut self, run: &Run, reason: &str) -> Result<()> {
        self.seat.session = None;
        if self.has_project_session(run) && run.recorder.state(|state| state.carry.session.is_some()) {
            run.recorder.emit(SessionReset { reason: reason.to_owned() })?;
        }
        Ok(())
    }

    fn bare_command(&self, run: &Run) -> Result<Command> {
        let mut command = claude::command(&run.settings.claude_command, &self.workspace()?.root);
        run.furnish(&mut command, self.seat.marks(self.number));
        Ok(command)
    }

    fn command(&self, run: &Run, start: &CallStarted, share_usd: Option<f64>) -> Result<Command> {
        let (mut command, settings) = (self.bare_command(run)?, &run.settings);
        command.args([if start.resumed { "--resume" } else { "--session-id" }, &start.session.id]);
        let schema = (start.purpose == Purpose::Review).then(|| FINDINGS_SCHEMA.to_owned());
        let budget = share_usd.map(|dollars| dollars.to_string());
        for (flag, value) in [
            ("--model", self.named_model(run)),
            ("--effort", settings.effort.clone()),
            ("--max-budget-usd", budget),
            ("--json-schema", schema),
        ] {
            command.args(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        if settings.teams {
            command.env("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
        }
        if matches!(start.purpose, Purpose::DryRun | Purpose::Review) {
            command.args(READ_ONLY).args(["--settings", &json!({"disableAllHooks": true}).to_string()]);
        } else {
            permit(&mut command, run, &self.workspace()?.root)?;
        }
        Ok(command)
    }

    /// The call's own spend, and its session's running total. The CLI is asked if the stream ended without them.
    fn find_cost(
        &self,
        run: &Run,
        start: &CallStarted,
        transcript: &Transcript,
    ) -> Result<(Option<Spend>, Option<Spend>)> {
        if let Some(spend) = transcript.spend(&start.session) {
            return Ok((Some(spend), transcript.total.clone()));
        }
        if !transcript.started && !transcript.replied {
            return Ok((Some(Spend::default()), None));
        }
        let command = self.bare_command(run)?;
        let total = (!process::in_a_hurry()).then(|| claude::saved_total(command, &start.session.id)).flatten();
        // A total that has not moved since the last result, although the model replied, was saved too early.
        let last_known = transcript.total.as_ref().map_or(start.session.total_cost_usd, |total| total.cost_usd);
        let total =
            total.filter(|total| total.cost_usd > last_known || !transcript.replied && total.cost_usd == last_known);
        Ok((total.as_ref().map(|total| total.since(&start.session)), total))
    }

    fn record(
        &mut self,
        run: &Run,
        row: &CostRow,
        charged_usd: f64,
        session: Option<Session>,
        replied: bool,
    ) -> Result<()> {
        let Seat { open_loop, messages, purpose, .. } = &mut self.seat;
        if let Some(open) = open_loop {
            open.cost_usd += row.cost_usd.unwrap_or_default();
            open.output_tokens += row.tokens.output_tokens;
        }
        let (reviewing, delivered) = (*purpose == Purpose::Review, std::mem::take(messages));
        let kept = session.clone().filter(|_| self.has_project_session(run));
        let logged = run.recorder.log_cost(row);
        run.recorder
            .emit_in(row.loop_number, CallCompleted { charged_usd, session: kept, ..completion(row, self.number) })?;
        logged?;
        match session {
            _ if reviewing => {}
            Some(session) => self.seat.session = Some(session),
            None => self.drop_session(run, "the last one could not go on")?,
        }
        if !replied || reviewing {
            self.seat.messages = delivered;
            return Ok(());
        }
        delivered.into_iter().try_for_each(|message| {
            message.delivered();
            run.recorder.emit_in(row.loop_number, MessageDelivered { text: one_line(&message.text, 1000) })
        })
    }
}

fn permit(command: &mut Command, run: &Run, root: &Path) -> Result<()> {
    let mut permissions = run.permissions(root);
    let mut settings = permissions.settings_json();
    if run.switches.sandbox {
        permissions.allow.push(sandbox::ANY_COMMAND.to_owned());
        let confinement = sandbox::settings(&run.project, &Project::at(root)?)?;
        confinement.as_object().into_iter().flatten().for_each(|(name, value)| settings[name] = value.clone());
    }
    command.args(["--settings", &settings.to_string()]).args(permissions.cli_args());
    Ok(())
}

/// The session after a call. One in which the model never answered is not worth resuming.
fn carry_on(start: &CallStarted, transcript: &Transcript, total: Option<Spend>, told: Vec<String>) -> Option<Session> {
    let mut session = Session { last_used: Timestamp::now(), ..start.session.clone() };
    if let Some(total) = total {
        (session.total_cost_usd, session.total_tokens) = (total.cost_usd, total.tokens);
    }
    if !transcript.session_id.is_empty() {
        session.id.clone_from(&transcript.session_id);
    }
    if transcript.replied {
        // Compaction may have dropped what it was told.
        session.told = if transcript.compacted { Vec::new() } else { told };
        session.context_tokens = transcript.context_tokens;
    }
    (start.resumed || transcript.replied).then_some(session)
}

pub fn cost_row(run_id: &str, loop_number: u32, call: &CallStarted, spend: Option<Spend>) -> CostRow {
    let (cost_usd, spend) = (spend.as_ref().map(|spend| spend.cost_usd), spend.unwrap_or_default());
    CostRow {
        timestamp: Timestamp::now(),
        loop_number,
        cost_usd,
        total_cost_usd: cost_usd,
        tokens: spend.tokens,
        session_id: call.session.id.clone(),
        issue_number: call.issue_number.clone(),
        model: spend.by_model.keys().next().cloned().unwrap_or_default(),
        run_id: run_id.to_owned(),
        call_id: call.call_id.clone(),
        task: call.task.clone(),
        purpose: call.purpose,
        models: Some(spend.by_model).filter(|models| models.len() > 1).unwrap_or_default(),
        ..CostRow::default()
    }
}

pub fn completion(row: &CostRow, worker: u32) -> CallCompleted {
    let &CostRow { purpose, cost_usd, tokens, duration_ms, .. } = row;
    let (call_id, charged_usd) = (row.call_id.clone(), cost_usd.unwrap_or_default());
    CallCompleted { call_id, worker, purpose, cost_usd, charged_usd, tokens, duration_ms, session: None }
}

/// Passes on what the stream tells while the call goes on. None of it is worth ending the call for.
fn observe(run: &Run, worker: u32, mut log: &File, transcript: &Transcript, acts: Vec<Act>) {
    for act in acts.iter().filter(|act| act.tool.is_some() || !act.text.trim().is_empty()) {
        let text = one_line(&act.text, ACTIVITY_LIMIT);
        logs::note_activity(
            &run.project,
            &Activity { timestamp: Timestamp::now(), worker, tool: act.tool.clone(), text },
        );
        run.display.act(worker, act);
        if run.settings.text_logs {
            let tool = act.tool.as_ref().map(|tool| format!("[{tool}] ")).unwrap_or_default();
            let _ = writeln!(log, "{tool}{}", plain(&act.text));
        }
    }
    let (known_payer, known_usage) = run.recorder.state(|state| (state.payer, state.usage.clone()));
    if let Some(usage) = transcript.usage.clone().filter(|usage| *usage != known_usage) {
        let _ = run.recorder.emit(usage);
    }
    let payer = match transcript.api_key_source.as_deref() {
        None => return,
        Some(_) if known_payer == Payer::ApiKey => return,
        Some("none") if context::payer(&run.settings) != Payer::ApiKey => Payer::Subscription,
        Some(_) => Payer::ApiKey,
    };
    if payer != known_payer {
        run.allowance.update_all(|ledger| ledger.payer = payer);
        let budget_usd = run.allowance.own().budget_usd();
        let _ = run.recorder.emit(PayerLearned { payer, budget_usd });
    }
}
