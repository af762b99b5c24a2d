//! Reads the journal in either direction, parsing only the lines that a report wants.

use std::ops::{ControlFlow, Range};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::field::{self, Field};
use crate::model::record::{Envelope, Record};
use crate::system::files::blocks;
use crate::system::files::lines::{Backwards, open_optional};
use crate::system::project::Project;

pub const WHOLE: Range<u64> = 0..u64::MAX;

/// What can be told of a line without parsing it.
pub struct Glance<'a> {
    pub offset: u64,
    pub timestamp: Timestamp,
    pub kind: &'a str,
    pub line: &'a [u8],
}

impl<'a> Glance<'a> {
    /// `None` for a torn or damaged line.
    fn of(offset: u64, line: &'a [u8]) -> Option<Self> {
        static KIND: Field = Field::new("\"event_type\"");
        let line = super::trimmed(line);
        let kind = std::str::from_utf8(KIND.word(line)?).ok()?;
        let whole = line.starts_with(b"{") && line.ends_with(b"}");
        whole.then_some(Self {
            offset,
            timestamp: field::timestamp(line)?,
            kind,
            line,
        })
    }

    pub fn envelope(&self) -> Option<Envelope<'a>> {
        serde_json::from_str(std::str::from_utf8(self.line).ok()?).ok()
    }

    pub fn record(&self) -> Option<Record> {
        self.envelope().map(Envelope::into_record)
    }

    pub fn ends_loop_without_progress(&self) -> bool {
        static PROGRESS: Field = Field::new("\"progress\"");
        self.kind == "loop_complete"
            && PROGRESS
                .value(self.line)
                .is_some_and(|value| value.starts_with(b"false"))
    }
}

/// Visits the events in `range` in order, each with what `parse` made of it. `parse` runs on several threads, and
/// gives `None` for a damaged line. Returns how many lines were damaged.
pub fn forwards<T>(
    project: &Project,
    range: Range<u64>,
    parse: impl Fn(&Glance) -> Option<T> + Sync,
    visit: impl FnMut(&Glance, T) + Send,
) -> Result<usize> {
    let Some(file) = open_optional(&project.journal())? else {
        return Ok(0);
    };
    let mut state = (visit, 0);
    blocks::fold(&file, range, &mut state, |block, turn| {
        let glances = block.lines().map(|(offset, line)| Glance::of(offset, line));
        let shown = glances.filter(|glance| glance.as_ref().is_none_or(is_shown));
        let parsed: Vec<_> = shown
            .map(|glance| glance.and_then(|glance| Some((parse(&glance)?, glance))))
            .collect();
        turn.take(|(visit, damaged)| {
            for line in parsed {
                match line {
                    Some((made, glance)) => visit(&glance, made),
                    None => *damaged += 1,
                }
            }
        });
    })
    .with_context(|| cannot_read(project))?;
    Ok(state.1)
}

/// Like [`forwards`], with the record of each event that is `wanted`.
pub fn records(
    project: &Project,
    range: Range<u64>,
    wanted: impl Fn(&Glance) -> bool + Sync,
    visit: impl FnMut(&Glance, Option<Box<Record>>) + Send,
) -> Result<usize> {
    let parse = |glance: &Glance| {
        if wanted(glance) {
            glance.record().map(Box::new).map(Some)
        } else {
            Some(None)
        }
    };
    forwards(project, range, parse, visit)
}

/// Visits the events last first, until `visit` breaks. It gives `None` for a damaged line. Returns how many were.
pub fn backwards(project: &Project, mut visit: impl FnMut(&Glance) -> Option<ControlFlow<()>>) -> Result<usize> {
    let mut damaged = 0;
    for line in Backwards::open(&project.journal())? {
        let (offset, line) = line.with_context(|| cannot_read(project))?;
        let visit_shown = |glance| if is_shown(&glance) { visit(&glance) } else { GO_ON };
        match Glance::of(offset, &line).and_then(visit_shown) {
            Some(ControlFlow::Break(())) => break,
            Some(ControlFlow::Continue(())) => {}
            None => damaged += 1,
        }
    }
    Ok(damaged)
}

/// The answers of a visitor of [`backwards`].
pub const GO_ON: Option<ControlFlow<()>> = Some(ControlFlow::Continue(()));
pub const STOP: Option<ControlFlow<()>> = Some(ControlFlow::Break(()));

/// A checkpoint only repeats what came before it.
fn is_shown(glance: &Glance) -> bool {
    glance.kind != "checkpoint"
}

fn cannot_read(project: &Project) -> String {
    format!("cannot read {}", project.journal().display())
}
