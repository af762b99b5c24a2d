//! The texts that the hooks add to a conversation.

use std::path::Path;

use anyhow::Result;

use super::call::Call;
use crate::model::phases::Checklist;
use crate::model::plan::body;
use crate::model::task::TaskState;
use crate::system::project::plan_tree::{CHECKLIST, SPEC, shown};

/// Claude Code replaces anything over 10,000 UTF-16 units with a file's path. The rest is for the gaps between parts.
const LIMIT: usize = 9_990;
/// Room that a part keeps however long the others are: enough for its name, a few lines, and where to read on.
const LEAST_ROOM: usize = 600;

/// A file's text under a line that names it.
struct Part {
    text: String,
    file: String,
}

pub fn overview(call: &Call) -> String {
    overview_part(call).cut(LIMIT)
}

/// The overview, and the active phase's spec and checklist.
pub fn recovery(call: &Call) -> Result<String> {
    let Some((id, checklist)) = active_phase(call)? else {
        return Ok(overview(call));
    };
    let Some(folder) = call.tree.phase_dir(id) else {
        return Ok(overview(call));
    };
    let part = |label: &str, name: &str, text: &str| Part::new(call, label, &folder.join(name), text);
    let spec = call
        .tree
        .phase_text(id, SPEC)
        .unwrap_or_else(|error| Some(format!("(Unreadable: {error:#})")));
    let overview = overview_part(call);
    let spec = part(
        "The active phase's spec",
        SPEC,
        spec.as_deref().unwrap_or("(Not written yet.)"),
    );
    let whole = part(
        "Its checklist",
        CHECKLIST,
        checklist.text.as_deref().unwrap_or("(Not written yet.)"),
    );
    if overview.units() + spec.units() + whole.units() <= LIMIT {
        return Ok([overview.text, spec.text, whole.text].join("\n\n"));
    }
    // Ticked items give way first, then the spec. The overview and the open items share the room if they must.
    let open = part("What is open in its checklist", CHECKLIST, &open_items(&checklist));
    let room = LIMIT - spec.units().min(LEAST_ROOM);
    let overview = overview.cut(room.saturating_sub(open.units()).max(room / 2));
    let open = open.cut(room - units(&overview));
    let spec = spec.cut(LIMIT - units(&overview) - units(&open));
    Ok([overview, spec, open].join("\n\n"))
}

pub fn reminder(call: &Call) -> String {
    let overview = &call.overview;
    let unticked = || overview.phases.iter().position(|phase| !phase.standing.ticked);
    let phase = overview
        .current()
        .filter(|&phase| !overview.phases[phase].standing.ticked)
        .or_else(unticked);
    let folder = phase.and_then(|phase| call.tree.phase_dir(&overview.phases[phase].id));
    format!(
        "If this edit finished an item of the plan, tick it in {} and update the count in {}.",
        shown(
            &folder
                .unwrap_or_else(|| call.tree.phases_dir().join("*"))
                .join(CHECKLIST),
            &call.cwd
        ),
        shown(&call.tree.overview_file(), &call.cwd),
    )
}

fn overview_part(call: &Call) -> Part {
    Part::new(
        call,
        "The plan in progress",
        &call.tree.overview_file(),
        &call.overview.text,
    )
}

/// Reads no other checklist when the current phase is unticked, as it nearly always is.
fn active_phase(call: &Call) -> Result<Option<(&str, Checklist)>> {
    let overview = &call.overview;
    let phase = match overview
        .current()
        .filter(|&phase| !overview.phases[phase].standing.ticked)
    {
        None => call.tree.phases(overview.clone())?.active(),
        current => current,
    };
    phase
        .map(|phase| {
            Ok((
                overview.phases[phase].id.as_str(),
                call.tree.checklist(overview, phase)?,
            ))
        })
        .transpose()
}

fn open_items(checklist: &Checklist) -> String {
    let mark = |state| if state == TaskState::Blocked { '!' } else { ' ' };
    checklist
        .unfinished()
        .map(|task| format!("- [{}] {}\n", mark(task.state), task.title))
        .collect()
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

impl Part {
    fn new(call: &Call, label: &str, path: &Path, text: &str) -> Self {
        let file = shown(path, &call.cwd).to_string();
        Self {
            text: format!("{label} ({file}):\n{}", body(text).trim().replace("\r\n", "\n")),
            file,
        }
    }

    fn units(&self) -> usize {
        units(&self.text)
    }

    /// At most `room` UTF-16 units, ending with a whole line where that wastes little.
    fn cut(self, room: usize) -> String {
        if self.units() <= room {
            return self.text;
        }
        let note = Some(format!("\n(Cut here. Read {} for the rest.)", self.file)).filter(|note| units(note) <= room);
        let note = note.unwrap_or_default();
        let mut used = units(&note);
        let overflow = self.text.char_indices().find(|(_, c)| {
            used += c.len_utf16();
            used > room
        });
        let kept = &self.text[..overflow.map_or(0, |(at, _)| at)];
        let whole_lines = kept
            .rfind('\n')
            .filter(|end| kept.len() - end < 200)
            .unwrap_or(kept.len());
        format!("{}{note}", &kept[..whole_lines])
    }
}
