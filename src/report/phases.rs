//! A phased plan's progress, for `hank plan status`.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::model::phases::Phases;
use crate::model::phases::overview::Status;
use crate::model::text::{count, one_line};
use crate::system::console::{ACCENT, BOLD, DIM, GOOD, WARN, paint};

const BAR_WIDTH: usize = 20;

pub fn json(plan: &Phases) -> Value {
    let active = plan.active();
    let describe = |phase: usize| {
        let (done, total) = plan.checklists[phase].count();
        json!({
            "id": plan.id(phase),
            "title": plan.overview.phases[phase].title,
            "status": status(plan, phase, active),
            "done": done,
            "total": total,
            "open": plan.checklists[phase].unfinished().map(|task| &task.title).collect::<Vec<_>>(),
        })
    };
    let (done, total) = totals(plan);
    json!({
        "title": plan.overview.title(),
        "current_phase": plan.overview.current().map_or(plan.overview.current_name(), |phase| plan.id(phase)),
        "complete": plan.is_finished(),
        "done": done,
        "total": total,
        "blockers": plan.overview.blockers(),
        "phases": plan.all().map(describe).collect::<Vec<_>>(),
    })
}

pub fn text(plan: &Phases) -> String {
    let active = plan.active();
    let ids: Vec<_> = plan.all().map(|phase| one_line(plan.id(phase), 40)).collect();
    let width = ids.iter().map(|id| id.width()).max().unwrap_or(0);
    let mut lines = vec![paint(BOLD, one_line(plan.overview.title(), 100)), String::new()];
    for (phase, id) in ids.iter().enumerate() {
        let (status, (done, total)) = (status(plan, phase, active), plan.checklists[phase].count());
        let (mark, style) = match status {
            Status::Complete => ('✓', GOOD),
            Status::InProgress => ('▶', ACCENT),
            Status::Pending => (' ', DIM),
        };
        let filled = if status == Status::Complete {
            BAR_WIDTH
        } else {
            done * BAR_WIDTH / total.max(1)
        };
        let bar = paint(style, "█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled));
        let (padding, figures) = (" ".repeat(width - id.width()), format!("{done}/{total}"));
        let title = one_line(&plan.overview.phases[phase].title, 60);
        lines.push(
            format!("{} {id}{padding}  {bar} {figures:>5}  {title}", paint(style, mark))
                .trim_end()
                .to_owned(),
        );
    }
    let (done, total) = totals(plan);
    let complete = plan.all().filter(|&phase| plan.is_complete(phase)).count();
    lines.push(format!(
        "\n{complete} of {} complete, {done} of {} done.",
        count(ids.len(), "phase"),
        count(total, "item")
    ));
    let next = active.and_then(|phase| plan.checklists[phase].unfinished().next());
    lines.extend(next.map(|task| format!("Next: {}", one_line(&task.title, 100))));
    let blockers = plan.overview.blockers().into_iter();
    lines.extend(blockers.map(|blocker| format!("{} {}", paint(WARN, "Blocker:"), one_line(blocker, 200))));
    lines.join("\n")
}

/// Judged by the checklists, whatever the overview's line says.
fn status(plan: &Phases, phase: usize, active: Option<usize>) -> Status {
    match plan.is_complete(phase) {
        true => Status::Complete,
        false if active == Some(phase) => Status::InProgress,
        false => Status::Pending,
    }
}

fn totals(plan: &Phases) -> (usize, usize) {
    plan.checklists
        .iter()
        .map(|checklist| checklist.count())
        .fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1))
}
