//! One call of the agent, from choosing its session to finding what it changed.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context as _, Result};
use jiff::Timestamp;

use super::check_requests::{CheckRequests, OnEdit};
use super::messages::Messages;
use super::prompt::{self, Prompt};
use super::{account, review, session, single};
use crate::agent::{Access, Agents, Call, CostReports, Reply, Update};
use crate::engine::check::scripts;
use crate::engine::console::Display;
use crate::engine::context::{Context, Marks};
use crate::engine::place::{CallChanges, Place};
use crate::engine::record::{Opinion, TaskRecord};
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::activity::Activity;
use crate::model::cost::Purpose;
use crate::model::event::{CallStarted, ErrorDetected, PayerLearned, PermissionDenied};
use crate::model::session::Role;
use crate::model::text::{one_line, plain};
use crate::policy::authorship::AGENT_ACTION;
use crate::policy::budget::{Reservation, SharedBudget};
use crate::policy::failure::signature;
use crate::policy::scheduler::{Attempt, CallOrder, CallReport, Job, LoopError, Site};
use crate::system::records::guarded_log::cannot_record;
use crate::system::records::logs;

const ACTIVITY_LIMIT: usize = 300;

pub struct Caller<'a> {
    pub context: &'a Context,
    pub agents: &'a Agents,
    pub budget: &'a SharedBudget,
    pub display: &'a Display,
    pub messages: Messages<'a>,
    /// What changed in the repositories that this one depends on.
    pub upstream_news: &'a str,
}

impl Caller<'_> {
    pub fn call(&self, services: Services, place: &mut dyn Place, job: &Job, order: CallOrder) -> Result<CallReport> {
        // Planning, and the review of a whole run, have no base and so no record.
        let has_record = matches!(job.purpose, Purpose::Build | Purpose::SecondOpinion)
            || job.purpose == Purpose::Review && job.task.is_some();
        let mut record = if has_record {
            services.records.get(job.key())?
        } else {
            TaskRecord::default()
        };
        place.before_call(&mut record)?;
        let root = &place.workspace()?.root;
        let start = session::start(self.context, job, order.reservation.role, order.session.clone(), root)?;
        let messages = self.messages.for_call(job, &order.in_hand);
        let prompt = if job.purpose.is_review() {
            review::prompt(services, job, &record, place.workspace()?)?
        } else {
            let turn = prompt::Turn {
                job,
                notes: &order.notes,
                messages: &messages,
                upstream_news: self.upstream_news,
            };
            prompt::compose(services, &turn, &mut record, place.workspace()?, &start.session.told)?
        };
        if job.purpose == Purpose::Build {
            begin_building(&mut record, place.workspace()?);
            services.records.save(&record)?;
        }

        let workspace = place.workspace()?;
        let ask = |edited: OnEdit| self.ask(job, &start, prompt, &workspace.root, order.reservation, edited);
        let (reply, mut report) = if job.purpose == Purpose::Build {
            let requests = CheckRequests {
                services,
                job,
                record: &record,
                workspace,
            };
            let (asked, generated) = requests.answer_during(ask)?;
            workspace.note_generated(generated)?;
            asked?
        } else {
            ask(&|_| {})?
        };
        if reply.replied {
            self.messages.delivered(job, &messages)?;
            record.messages.extend(messages.into_iter().map(|message| message.text));
        }
        let changes = place.after_call(job, &reply, &mut record)?;
        services.verifier.forget_missing_dependencies();
        record.calling = false;
        record.changed |= changes.change.content || scripts::any_edited(&record, &place.workspace()?.root);
        record.tree = place.workspace()?.fingerprint;
        record.written.extend(reply.written.iter().cloned());
        add_changes(&mut report, changes, place.workspace()?);
        if has_record {
            services.records.hold(&record);
        }
        self.add_trouble(job, &reply, &mut report)?;
        report.status = reply.status;
        report.closing_prose = reply.closing_prose;
        match job.purpose {
            Purpose::Build => {}
            Purpose::SecondOpinion => review::second_opinion_given(services, job, place.workspace()?, &report, record)?,
            Purpose::Review => review::review_given(services, job, place.workspace()?, &report, order.review_round)?,
            Purpose::Plan | Purpose::Import | Purpose::DryRun => {
                report.ending = single::ending(services, self.display, job, &report)?
            }
        }
        Ok(report)
    }

    /// Runs the agent, and records its cost whatever else happens.
    fn ask(
        &self,
        job: &Job,
        start: &CallStarted,
        prompt: Prompt,
        root: &Path,
        mut reservation: Reservation,
        edited: OnEdit,
    ) -> Result<(Reply, CallReport)> {
        let context = self.context;
        let settings = &context.settings;
        let marks = Marks::of(job);
        let (log, log_path) = logs::create(&context.project, logs::CALL_LOG, &format!("loop{}", marks.loop_number))
            .with_context(|| cannot_record(&context.project.logs_dir()))?;
        let mut env = context.child_env_in(marks, root);
        if job.site == Some(Site::Checkout) {
            env.set.push(("GIT_REFLOG_ACTION".to_owned(), AGENT_ACTION.to_owned()));
        }
        let retry_effort = settings
            .retry_effort
            .as_deref()
            .filter(|_| job.attempt == Attempt::Second);
        context.stop.check()?;
        context.recorder.emit_in(marks.loop_number, start.clone())?;

        let role = reservation.role;
        let agent = self.agents.get(role);
        let was_unpriced = agent.cost_reports() == CostReports::Never;
        let began = Instant::now();
        let call = Call {
            dir: root,
            env: &env,
            prompt: &prompt.text,
            session: &start.session,
            resumed: start.resumed,
            model: start.session.named_model.as_deref(),
            effort: retry_effort
                .or(settings.effort.as_deref())
                .filter(|_| role == Role::Main),
            budget_usd: reservation.share_usd,
            access: match job.purpose {
                Purpose::DryRun => Access::Read,
                Purpose::Review | Purpose::SecondOpinion => Access::Review,
                Purpose::Build | Purpose::Plan | Purpose::Import => Access::Work(context.rules(job.site)),
            },
            timeout: settings.timeout,
            stop: &context.stop,
            raw_log: Some(&log).filter(|_| !settings.text_logs),
        };
        let mut reply = agent.call(call, &mut |update| self.observe(marks.worker, &log, update, edited));
        context.end_leftovers(marks);
        agent.clean_up(root);

        let is_unpriced = agent.cost_reports() == CostReports::Never;
        reservation.charge_usd = match &reply.spend {
            Some(spend) => spend.cost_usd,
            None if is_unpriced || reply.was_turned_away() => 0.0,
            None => self.budget.own().estimate(reply.tokens_seen),
        };
        let session = session::after(start, &reply, prompt.told);
        let row = account::record(
            context,
            job,
            start,
            &reply,
            began.elapsed(),
            reservation.charge_usd,
            session.as_ref(),
        )?;
        if let Some(error) = reply.log_error.take() {
            return Err(error).context(cannot_record(&log_path));
        }
        let report = CallReport {
            role,
            login_advice: agent.login_advice().to_owned(),
            found_unpriced: is_unpriced && !was_unpriced,
            session,
            resumed: start.resumed,
            replied: reply.replied,
            fault: reply.fault,
            cost_usd: row.cost_usd,
            output_tokens: row.tokens.output_tokens,
            findings: reply.findings.take().map(review::shorten),
            ..CallReport::default()
        };
        Ok((reply, report))
    }

    fn add_trouble(&self, job: &Job, reply: &Reply, report: &mut CallReport) -> Result<()> {
        let recorder = &self.context.recorder;
        let number = job.work.loop_number;
        if let Some(category) = reply.fault.and_then(|fault| fault.category()) {
            let error = LoopError {
                message: one_line(&reply.message, 600),
                signature: signature(&reply.message),
            };
            let detected = ErrorDetected {
                category: category.to_string(),
                signature: error.signature.clone(),
                message: one_line(&reply.message, 300),
                number,
                ..ErrorDetected::default()
            };
            recorder.emit_in(number, detected)?;
            report.error = Some(error);
        }
        for denial in &reply.denials {
            let denied = PermissionDenied {
                tool: denial.tool.clone(),
                input: denial.input.clone(),
                rule: denial.rule.clone(),
            };
            recorder.emit_in(number, denied.clone())?;
            report.denials.push(denied);
        }
        Ok(())
    }

    /// Passes on what the agent tells while it works. None of this is worth ending the call for.
    fn observe(&self, worker: u32, mut log: &File, update: Update, edited: OnEdit) {
        let context = self.context;
        match update {
            Update::Act(act) if act.tool.is_some() || !act.text.trim().is_empty() => {
                if let Some(path) = act.edited_file() {
                    edited(path);
                }
                let activity = Activity {
                    timestamp: Timestamp::now(),
                    worker,
                    tool: act.tool.clone(),
                    text: one_line(&act.text, ACTIVITY_LIMIT),
                };
                logs::note_activity(&context.project, &activity);
                self.display.act(worker, &act);
                if context.settings.text_logs {
                    let tool = act.tool.map(|tool| format!("[{tool}] ")).unwrap_or_default();
                    let _ = writeln!(log, "{tool}{}", plain(&act.text));
                }
            }
            Update::Usage(usage) if context.recorder.state(|state| state.usage != usage) => {
                let _ = context.recorder.emit(usage);
            }
            Update::Payer(payer) if context.recorder.state(|state| state.payer != payer) => {
                self.budget.set_payer(payer);
                let budget_usd = self.budget.own().budget_usd();
                let _ = context.recorder.emit(PayerLearned { payer, budget_usd });
            }
            Update::Act(_) | Update::Usage(_) | Update::Payer(_) => {}
        }
    }
}

/// Whatever was accepted or cleared before may not hold for what this call leaves.
fn begin_building(record: &mut TaskRecord, workspace: &Workspace) {
    record.calling = true;
    record.unjudged = true;
    record.claimed = false;
    record.tree = workspace.fingerprint;
    if record.opinion == Opinion::Cleared {
        record.opinion = Opinion::NotAsked;
    }
}

fn add_changes(report: &mut CallReport, changes: CallChanges, workspace: &Workspace) {
    let CallChanges { change, history } = changes;
    report.novel = change.novel;
    report.commits = history.commits;
    let paths = history.paths.into_iter().chain(change.paths);
    report.files = paths.filter(|path| workspace.is_content(path)).collect();
}
