//! Records what a call cost.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::session;
use crate::agent::Reply;
use crate::engine::context::Context;
use crate::model::cost::CostRow;
use crate::model::event::{CallCompleted, CallStarted};
use crate::model::session::Session;
use crate::model::spend::Spend;
use crate::policy::scheduler::Job;

/// `charged_usd` is what the budget is charged, and `session` the one that the next call may resume.
pub fn record(
    context: &Context,
    job: &Job,
    start: &CallStarted,
    reply: &Reply,
    took: Duration,
    charged_usd: f64,
    session: Option<&Session>,
) -> Result<CostRow> {
    let mut row = CostRow {
        duration_ms: took.as_millis() as u64,
        num_turns: reply.turns,
        model: reply.model.clone(),
        ..cost_row(&context.id, job.work.loop_number, start, reply.spend.clone())
    };
    // Other agents name their sessions themselves, and may count tokens without giving a price.
    if start.session.other_agent.is_some() && !reply.session_id.is_empty() {
        row.session_id.clone_from(&reply.session_id);
        row.tokens = reply.tokens_seen;
    }
    let completed = CallCompleted {
        charged_usd,
        session: session.filter(|_| session::is_projects(context, job)).cloned(),
        ..completion(&row, start.worker)
    };
    // The run's total must have the call even if the cost log cannot.
    let logged = context.recorder.log_cost(&row);
    context.recorder.emit_in(row.loop_number, completed)?;
    logged?;
    if session.is_none() {
        session::record_reset(context, job, "the last one could not go on")?;
    }
    Ok(row)
}

pub fn cost_row(run_id: &str, loop_number: u32, call: &CallStarted, spend: Option<Spend>) -> CostRow {
    let cost_usd = spend.as_ref().map(|spend| spend.cost_usd);
    let spend = spend.unwrap_or_default();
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
        agent: call.agent.clone(),
        models: Some(spend.by_model)
            .filter(|models| models.len() > 1)
            .unwrap_or_default(),
        ..CostRow::default()
    }
}

pub fn completion(row: &CostRow, worker: u32) -> CallCompleted {
    let &CostRow {
        purpose,
        cost_usd,
        tokens,
        duration_ms,
        ..
    } = row;
    let (call_id, charged_usd) = (row.call_id.clone(), cost_usd.unwrap_or_default());
    CallCompleted {
        agent: row.agent.clone(),
        call_id,
        worker,
        purpose,
        cost_usd,
        charged_usd,
        tokens,
        duration_ms,
        session: None,
    }
}
