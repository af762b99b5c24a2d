//! Lays out the screen, and draws its top: the run's state, what needs attention, and each worker's task.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::keys::{Mode, Pane, Ui};
use super::style::{ACCENT, boxed, fit, safe, seconds, spread, style, wrap};
use super::{footer, gauges, panes};
use crate::follow::{Job, Stage, View, warnings};
use crate::model::ending::RunStatus;
use crate::report::layout::milliseconds_between;
use crate::report::line::Tone;

/// From this width the panes stand side by side.
const WIDE: u16 = 150;
/// Below this width only the focused pane is shown.
const NARROW: u16 = 64;
/// The rows that the list of workers leaves to the panes and to its own border.
const ROOM_FOR_PANES: u16 = 12;

pub fn draw(frame: &mut Frame, view: &View, ui: &mut Ui, now: Timestamp, zone: &TimeZone) {
    let [top, mut body, bottom] = frame.area().layout(&Layout::vertical([Length(1), Fill(1), Length(1)]));
    let width = usize::from(body.width);
    let height = usize::from(body.height);
    frame.render_widget(header(view, width), top);

    let mut alerts = alerts(view, now, width.saturating_sub(2));
    alerts.truncate(height / 3);
    let area = take(&mut body, alerts.len() as u16).inner(Margin::new(1, 0));
    frame.render_widget(Paragraph::new(alerts), area);
    if !ui.zoomed && body.height >= 12 {
        gauges::draw(frame, take(&mut body, gauges::HEIGHT), view);
    }
    if !ui.zoomed && view.status.pid.is_some() {
        let room = usize::from(body.height.saturating_sub(ROOM_FOR_PANES).max(1));
        let rows = jobs(&view.jobs, now, width.saturating_sub(4), room);
        ui.job_rows = ui.job_rows.min(room).max(rows.len());
        let area = take(&mut body, ui.job_rows as u16 + 2);
        frame.render_widget(Paragraph::new(rows).block(boxed("Working on", false)), area);
    }
    for (pane, area) in pane_areas(body, ui) {
        panes::draw(frame, area, pane, view, ui, zone);
    }
    footer::draw(frame, bottom, view, ui);
    match ui.mode {
        Mode::Help => footer::help(frame),
        Mode::Choosing(chosen) => footer::choices(frame, view, chosen),
        _ => {}
    }
}

/// Splits rows off the top.
fn take(area: &mut Rect, rows: u16) -> Rect {
    let [taken, rest] = area.layout(&Layout::vertical([Length(rows), Fill(1)]));
    *area = rest;
    taken
}

fn pane_areas(area: Rect, ui: &Ui) -> Vec<(Pane, Rect)> {
    if ui.zoomed || area.width < NARROW || area.height < 6 {
        return vec![(ui.focus, area)];
    }
    let [first, second, plan] = area.layout(&Layout::horizontal([Fill(1); 3]));
    let [activity, events] = match area.width {
        WIDE.. => [first, second],
        _ => first.union(second).layout(&Layout::vertical([Fill(1); 2])),
    };
    vec![(Pane::Activity, activity), (Pane::Events, events), (Pane::Plan, plan)]
}

fn header(view: &View, width: usize) -> Line<'static> {
    let status = &view.status;
    let name = safe(&status.project_name);
    let mode = if status.dry_run { "dry run" } else { &status.mode };
    let mut left = Line::from_iter([
        " ".into(),
        Span::styled(" hank ", ACCENT.reversed().bold()),
        format!(" {name}").bold(),
    ]);
    left.extend(
        [mode, &status.branch]
            .into_iter()
            .filter(|part| !part.is_empty())
            .map(|part| format!(" · {}", safe(part)).dim()),
    );
    let state = Span::styled(format!("● {}", status.status), style(Tone::of(status.status)).bold());
    let limit = status
        .max_time_ms
        .map(|limit| format!(" of {}", seconds(limit)))
        .unwrap_or_default();
    let figures = format!(
        " · loop {} · {}{limit} ",
        status.loop_count,
        seconds(status.duration_ms)
    );
    spread(left, Line::from_iter([state, figures.into()]), width)
}

fn alerts(view: &View, now: Timestamp, width: usize) -> Vec<Line<'static>> {
    let status = &view.status;
    let wait = view.caller().wait.as_ref().map(|wait| match wait.until {
        Some(until) => format!(
            "Waiting {}: {}",
            seconds(milliseconds_between(now, until) + 999),
            wait.reason
        ),
        None => format!("Waiting: {}", wait.reason),
    });
    let pause = match status.status {
        RunStatus::Paused => Some("Paused. Press p to carry on."),
        _ => view
            .pause_requested
            .then_some("Pausing after this loop. Press p to call that off."),
    };
    let why = status.why();
    let outcome = status.exit_reason.map(|_| status.outcome.as_str());
    let urgent = [
        (Some(why.as_str()), style(Tone::of(status.status)).bold()),
        (outcome, Style::new()),
        (Some(status.next.as_str()), Style::new()),
        (view.problem.as_deref(), style(Tone::Bad)),
        (wait.as_deref(), style(Tone::Warn).bold()),
        (pause, style(Tone::Warn).bold()),
    ];
    let mut lines = Vec::new();
    for (text, style) in urgent
        .into_iter()
        .filter_map(|(text, style)| Some((safe(text?), style)))
    {
        lines.extend(
            wrap(&text, width)
                .into_iter()
                .filter(|row| !row.is_empty())
                .map(|row| Line::styled(row.to_owned(), style)),
        );
    }
    lines.extend(warnings::of(view, &view.loop_costs).into_iter().map(|warning| {
        fit(
            Line::from_iter([
                Span::styled(format!("▲ {}: ", warning.title), style(Tone::Warn)),
                warning.text.into(),
            ]),
            width,
        )
    }));
    lines
}

/// Two rows to a worker if they fit in `room` and one would be crowded, else one, and then a count of those left out.
fn jobs(jobs: &[Job], now: Timestamp, width: usize, room: usize) -> Vec<Line<'static>> {
    let roomy = jobs.len() * 2 <= room && (jobs.len() == 1 || width < 100);
    let shown = if jobs.len() > room {
        room.saturating_sub(1).max(1)
    } else {
        jobs.len()
    };
    let widest = jobs
        .iter()
        .map(|job| job.who.width().max(1) + 1 + job.task.width())
        .max();
    let column = widest.unwrap_or_default().min(width / 2);
    let mut rows = Vec::new();
    for job in &jobs[..shown] {
        let who = Span::styled(
            if job.who.is_empty() {
                "▸ ".to_owned()
            } else {
                format!("{} ", job.who)
            },
            ACCENT,
        );
        let indent = " ".repeat(who.width());
        let mut title = Line::from_iter([who, job.task.clone().bold()]);
        let time = seconds(milliseconds_between(job.since, now));
        let clock = match job.loop_number {
            0 => time.dim(),
            number if job.agent.is_empty() => format!("loop {number} · {time}").dim(),
            number => format!("{} · loop {number} · {time}", job.agent).dim(),
        };
        if roomy {
            let mut step = Line::from(indent);
            step.extend(latest_step(job));
            rows.extend([spread(title, clock.into(), width), fit(step, width)]);
        } else {
            let gap = column.saturating_sub(title.width()) + 2;
            title.extend([" ".repeat(gap).into()].into_iter().chain(latest_step(job)));
            rows.push(spread(title, clock.into(), width));
        }
    }
    if jobs.is_empty() {
        rows.push("Between loops".dim().into());
    } else if shown < jobs.len() {
        rows.push(format!("and {} more", jobs.len() - shown).dim().into());
    }
    rows
}

fn latest_step(job: &Job) -> Vec<Span<'static>> {
    match &job.latest {
        _ if job.stage == Stage::Verifying => vec![Span::styled("Verifying…", style(Tone::Good))],
        _ if job.stage == Stage::WaitingToLand => vec!["Waiting to land…".dim()],
        None => vec!["Thinking…".dim()],
        Some(step) => {
            let (tool, style) = panes::doing(step);
            vec![tool, Span::styled(step.text.clone(), style)]
        }
    }
}
