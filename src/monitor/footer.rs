//! The bottom row, with the keys or the question in hand, and the help page.

use ratatui::Frame;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, List, ListState, Paragraph};

use super::keys::{Draft, Mode, Ui};
use super::style::{ACCENT, boxed, fit, safe, spread, style};
use crate::follow::View;
use crate::report::line::{Tone, joined};

const HELP: [(&str, &str); 11] = [
    ("q", "Leave. The run goes on: `hank --monitor` comes back"),
    ("p", "Pause after the current loop, or carry on"),
    ("s", "Stop the run. Its work and its cost are kept"),
    ("m", "Say something to the agent, in its next prompt"),
    ("r", "Retry a task that is set aside, blocked or undone"),
    ("Tab ← →", "Choose a pane"),
    ("↑ ↓ j k", "Scroll it"),
    ("PgUp PgDn", "Scroll it by a page; Home and End go all the way"),
    ("z Enter", "Fill the screen with it, and show long rows whole"),
    ("Esc", "Go back to following the run"),
    ("?", "This help. Any key closes it"),
];

pub fn draw(frame: &mut Frame, area: Rect, view: &View, ui: &Ui) {
    let width = usize::from(area.width);
    let line = match &ui.mode {
        Mode::Typing(draft) => return typing(frame, area, draft),
        Mode::Choosing(_) => keys(&[("↑↓", "choose"), ("Enter", "retry it"), ("Esc", "cancel")]),
        Mode::ConfirmingStop => {
            let mut line = Line::from(Span::styled(" Stop the run? ", style(Tone::Warn).bold()));
            line.extend(keys(&[("y", "stop it"), ("n", "let it run")]));
            line
        }
        _ if !ui.notice.is_empty() => spread(
            format!(" {}", safe(&ui.notice)).bold().into(),
            keys(&[("q", "quit"), ("?", "help")]),
            width,
        ),
        _ => offered(view, ui, width),
    };
    frame.render_widget(fit(line, width), area);
}

/// As many keys as fit. The first and the last lead to all the others.
fn offered(view: &View, ui: &Ui, width: usize) -> Line<'static> {
    let pause = if view.pause_requested { "unpause" } else { "pause" };
    let steering = [("p", pause), ("s", "stop"), ("m", "say")]
        .into_iter()
        .filter(|_| view.status.pid.is_some());
    let retrying = (!view.stuck.is_empty()).then_some(("r", "retry"));
    let looking = [
        ("↑↓", "scroll"),
        ("Tab", "pane"),
        ("z", if ui.zoomed { "back" } else { "zoom" }),
        ("?", "help"),
    ];
    let mut all: Vec<_> = [("q", "quit")]
        .into_iter()
        .chain(steering)
        .chain(retrying)
        .chain(looking)
        .collect();
    while all.len() > 2 && keys(&all).width() > width {
        all.remove(all.len() - 2);
    }
    keys(&all)
}

fn keys(keys: &[(&str, &str)]) -> Line<'static> {
    keys.iter()
        .flat_map(|(key, effect)| {
            [
                Span::styled(format!(" {key}"), ACCENT.bold()),
                format!(" {effect} ").dim(),
            ]
        })
        .collect()
}

fn typing(frame: &mut Frame, area: Rect, draft: &Draft) {
    let text = &draft.text;
    let (label, effect) = if draft.retry.is_some() {
        (" Note, if any: ", "retry")
    } else {
        (" Say: ", "send")
    };
    let prompt = Span::styled(label, ACCENT.bold());
    let hint = keys(&[("Enter", effect), ("Esc", "cancel")]);
    let room = usize::from(area.width).saturating_sub(prompt.width() + hint.width() + 1);
    // The end is what the user is typing, so it is the start that gives way.
    let mut end: Vec<_> = text
        .chars()
        .rev()
        .take(room)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    let as_span = |end: &[char]| Span::raw(String::from_iter(end.iter().rev()));
    while as_span(&end).width() > room {
        end.pop();
    }
    let line = Line::from_iter([prompt, as_span(&end)]);
    frame.set_cursor_position((area.x + (line.width() as u16).min(area.width.saturating_sub(1)), area.y));
    frame.render_widget(spread(line, hint, area.width.into()), area);
}

/// The tasks that can be retried, over the middle of the screen.
pub fn choices(frame: &mut Frame, view: &View, chosen: usize) {
    let height = Constraint::Length(view.stuck.len() as u16 + 2);
    let area = frame
        .area()
        .inner(Margin::new(0, 1))
        .centered(Constraint::Length(76), height);
    let block = boxed("Retry which task?", true);
    let width = usize::from(block.inner(area).width);
    let rows = view.stuck.iter().map(|task| {
        let state = Span::styled(format!("{:<10}", task.standing), style(task.standing.tone()));
        fit(
            Line::from_iter([state, joined(&task.title, &task.reason).into()]),
            width,
        )
    });
    let list = List::new(rows).block(block).highlight_style(ACCENT.reversed());
    frame.render_widget(Clear, area);
    frame.render_stateful_widget(list, area, &mut ListState::default().with_selected(Some(chosen)));
}

pub fn help(frame: &mut Frame) {
    let row = |(key, effect): (&str, &'static str)| {
        Line::from_iter([Span::styled(format!("{key:<11}"), ACCENT.bold()), effect.into()])
    };
    let area = frame
        .area()
        .centered(Constraint::Length(68), Constraint::Length(HELP.len() as u16 + 2));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(HELP.map(row).to_vec()).block(boxed("Help", true)), area);
}
