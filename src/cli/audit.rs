//! `--audit`.

use std::process::ExitCode;

use anyhow::Result;

use super::args::Cli;
use super::here::current_project;
use super::show::{show, since};
use super::usage::usage_error;
use crate::model::event::Event;
use crate::model::text::one_line;
use crate::report::audit::{Audit, DEFAULT_LIMIT, Query};

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let asked = &cli.report;
    let kind = asked.event_type.as_deref().map(str::to_lowercase);
    let query = Query {
        kind: kind.as_deref(),
        run: asked.session.as_deref(),
        since: since(cli)?,
        limit: asked.limit.unwrap_or(DEFAULT_LIMIT),
    };
    let audit = Audit::load(&current_project()?, &query)?;
    // Only now is a type known to be wrong: the journal may hold ones that a later version wrote.
    let kinds: Vec<_> = Event::KINDS
        .iter()
        .copied()
        .filter(|&kind| kind != "checkpoint")
        .collect();
    if let Some(kind) = query
        .kind
        .filter(|kind| audit.entries.is_empty() && !kinds.contains(kind))
    {
        let kind = one_line(kind, 60);
        let kinds = kinds.join(", ");
        return Err(usage_error(format!(
            "there is no event type `{kind}`. The types are {kinds}"
        )));
    }
    show(cli, &audit, audit.damage, || audit.text())
}
