//! Finds out what a call cost, and records it.

use anyhow::Result;
use jiff::Timestamp;

use crate::engine::context::Run;
use crate::engine::lane::{Lane, Seat};
use crate::model::cost::{CostRow, Purpose};
use crate::model::event::{CallCompleted, CallStarted, MessageDelivered};
use crate::model::spend::Spend;
use crate::model::state::Session;
use crate::model::text::one_line;

impl Lane {
    pub(super) fn record(
        &mut self,
        run: &Run,
        row: &CostRow,
        charged_usd: f64,
        session: Option<Session>,
        replied: bool,
    ) -> Result<()> {
        let Seat {
            open_loop,
            messages,
            purpose,
            ..
        } = &mut self.seat;
        if let Some(open) = open_loop {
            open.cost_usd += row.cost_usd.unwrap_or_default();
            open.output_tokens += row.tokens.output_tokens;
        }
        let (reviewing, delivered) = (*purpose == Purpose::Review, std::mem::take(messages));
        let kept = session.clone().filter(|_| self.has_project_session(run));
        let logged = run.recorder.log_cost(row);
        run.recorder.emit_in(
            row.loop_number,
            CallCompleted {
                charged_usd,
                session: kept,
                ..completion(row, self.number)
            },
        )?;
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
            run.recorder.emit_in(
                row.loop_number,
                MessageDelivered {
                    text: one_line(&message.text, 1000),
                },
            )
        })
    }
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
