//! The three panes that scroll: the agent's activity, the journal's events, and the plan.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::keys::{Pane, Ui};
use super::style::{ACCENT, bar, boxed, fit, spread, style, wrap};
use crate::follow::plan::{PlanRow, ShownTask};
use crate::follow::{Step, View};
use crate::model::task::TaskState;
use crate::model::text::count;
use crate::report::line::{Tone, joined};
use crate::report::tasks::row::Standing;

const ROOM_FOR_WORDS: usize = 36;

pub fn draw(frame: &mut Frame, area: Rect, pane: Pane, view: &View, ui: &mut Ui, zone: &TimeZone) {
    let mut block = boxed(&pane.to_string(), ui.focus == pane);
    let inner = block.inner(area);
    let width = usize::from(inner.width);
    let height = usize::from(inner.height);
    // Only a pane with room to spare shows long rows whole.
    let roomy = match pane {
        Pane::Plan => {
            view.plan.len() <= height
                && (Rows {
                    width,
                    wrapped: true,
                    zone,
                })
                .plan(view)
                .lines
                .len()
                    <= height
        }
        _ => height >= 12,
    };
    let layout = Rows {
        width,
        wrapped: ui.zoomed || roomy,
        zone,
    };
    let scroll = &mut ui.scroll[pane as usize];
    let held = &mut ui.held[pane as usize];
    *held = (pane != Pane::Plan && *scroll < 0).then(|| held.take().unwrap_or_else(|| view.clone()));
    let view = held.as_ref().unwrap_or(view);
    let (mut rows, nothing) = match pane {
        Pane::Activity => (layout.activity(view), "The agent's steps appear here."),
        Pane::Events => (layout.events(view), "Nothing has happened yet."),
        Pane::Plan => (layout.plan(view), "No tasks to count."),
    };
    if rows.lines.is_empty() {
        rows.lines.push(fit(nothing.dim().into(), width));
    }

    let last_top = rows.lines.len().saturating_sub(height) as isize;
    let home = rows
        .current
        .map_or(last_top, |row| (row.saturating_sub(height / 3) as isize).min(last_top));
    *scroll = (*scroll).clamp(-home, last_top - home);
    let top = home + *scroll;
    if top < last_top {
        block = block.title_bottom(Line::from(format!(" ↓ {} more ", last_top - top)).right_aligned());
    }
    if pane == Pane::Plan {
        block = block.title(progress(view, width).right_aligned());
    }
    if ui.focus == pane {
        ui.page = height as isize;
    }
    frame.render_widget(Paragraph::new(rows.lines.split_off(top as usize)).block(block), area);
}

fn progress(view: &View, width: usize) -> Line<'static> {
    let Some(tasks) = view.status.tasks else {
        return Line::default();
    };
    let total = tasks.done + tasks.open + tasks.blocked;
    let mut line = Line::from(format!(" {}/{total} ", tasks.done).not_dim());
    let cells = width.saturating_sub(line.width() + 8).min(20);
    let [filled, empty] = bar(
        tasks.done as f64 / total.max(1) as f64,
        cells,
        style(Tone::Good).not_dim(),
    );
    line.extend([filled, empty, " ".into()]);
    line
}

/// What the agent did: a tool and its argument, or its own words.
pub fn doing(step: &Step) -> (Span<'static>, Style) {
    match &step.tool {
        Some(tool) => (Span::styled(format!("{tool} "), ACCENT), Style::new()),
        None => (Span::default(), Style::new().italic()),
    }
}

#[derive(Default)]
struct Content {
    lines: Vec<Line<'static>>,
    /// The row to keep in view; the last one if `None`.
    current: Option<usize>,
}

struct Rows<'a> {
    width: usize,
    wrapped: bool,
    zone: &'a TimeZone,
}

impl Rows<'_> {
    /// The text after its lead, cut short or wrapped under itself.
    fn item(&self, mut lead: Line<'static>, text: &str, style: Style) -> Vec<Line<'static>> {
        let indent = lead.width();
        let rows = if self.wrapped {
            wrap(text, self.width.saturating_sub(indent))
        } else {
            vec![text]
        };
        let line = |row: &str| {
            let mut line = std::mem::replace(&mut lead, " ".repeat(indent).into());
            line.push_span(Span::styled(row.to_owned(), style));
            fit(line, self.width)
        };
        rows.into_iter().map(line).collect()
    }

    fn clock(&self, timestamp: Timestamp) -> Span<'static> {
        let form = if self.width < 52 { "%H:%M " } else { "%H:%M:%S " };
        timestamp
            .to_zoned_datetime(self.zone.clone())
            .strftime(form)
            .to_string()
            .dim()
    }

    fn activity(&self, view: &View) -> Content {
        let lines = view.activity.iter().flat_map(|step| {
            let who = if step.who.is_empty() {
                String::new()
            } else {
                format!("{} ", step.who)
            };
            let (tool, style) = doing(step);
            self.item(
                Line::from_iter([self.clock(step.timestamp), who.dim(), tool]),
                &step.text,
                style,
            )
        });
        Content {
            lines: lines.collect(),
            current: None,
        }
    }

    fn events(&self, view: &View) -> Content {
        let events = view.recent.events.iter();
        let lines =
            events.flat_map(|entry| self.item(self.clock(entry.timestamp).into(), &entry.text, style(entry.tone)));
        Content {
            lines: lines.collect(),
            current: None,
        }
    }

    fn plan(&self, view: &View) -> Content {
        let mut content = Content::default();
        for row in &view.plan {
            match row {
                PlanRow::Gap { tasks } => content
                    .lines
                    .push(format!("… {}", count(*tasks, "more task")).dim().into()),
                PlanRow::Phase { title, done, total } => {
                    let figure = if *total > 0 {
                        format!("{done}/{total}")
                    } else {
                        String::new()
                    };
                    content
                        .lines
                        .push(spread(title.clone().bold().into(), figure.dim().into(), self.width));
                }
                PlanRow::Task(task) => {
                    if task.state == TaskState::Open {
                        content.current.get_or_insert(content.lines.len());
                    }
                    let (mark, text) = task_marks(task.standing);
                    let mut lead = Line::from_iter(["  ".repeat(task.depth).into(), mark]);
                    if let Some(word) = task_word(task, self.width) {
                        lead.push_span(Span::styled(format!("{word}: "), text.italic()));
                    }
                    let reason = if self.wrapped { task.reason.as_str() } else { "" };
                    content
                        .lines
                        .extend(self.item(lead, &joined(&task.title, reason), text));
                }
            }
        }
        content
    }
}

fn task_marks(standing: Standing) -> (Span<'static>, Style) {
    let toned = style(standing.tone());
    match standing {
        Standing::Working => (Span::styled("▸ ", ACCENT), ACCENT.bold()),
        Standing::Open => ("○ ".dim(), Style::new()),
        Standing::Landed | Standing::Done => (Span::styled("✓ ", style(Tone::Good)), style(Tone::Dim)),
        Standing::SetAside => (Span::styled("✗ ", toned), toned),
        Standing::Blocked => (Span::styled("! ", toned), toned),
        Standing::Undone => (Span::styled("↶ ", toned), toned),
        Standing::Optional => ("· ".dim(), toned),
    }
}

/// What a mark alone does not say. In a narrow pane the title needs the room.
fn task_word(task: &ShownTask, width: usize) -> Option<String> {
    if width < ROOM_FOR_WORDS {
        None
    } else if task.standing.is_stuck() {
        Some(task.standing.to_string())
    } else {
        task.proof.map(|proof| proof.to_string())
    }
}
