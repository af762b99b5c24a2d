//! The row of figures: spend, limits and health.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::style::{ACCENT, bar, boxed, fit, pressure, safe, spread, style};
use crate::follow::View;
use crate::model::text::{count, dollars, elapsed};
use crate::report::line::{Tone, circuit_name, circuit_tone};

pub const HEIGHT: u16 = 5;
const SPARKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

type Gauge = fn(&View, usize) -> Vec<Line<'static>>;

pub fn draw(frame: &mut Frame, area: Rect, view: &View) {
    let gauges: [(&str, Gauge); 3] = [("Spend", spend), ("Limits", limits), ("Health", health)];
    let areas = area.layout::<3>(&Layout::horizontal([Constraint::Fill(1); 3]));
    for ((title, rows), area) in gauges.into_iter().zip(areas) {
        let block = boxed(title, false);
        let width = usize::from(block.inner(area).width);
        let rows: Vec<_> = rows(view, width).into_iter().map(|row| fit(row, width)).collect();
        frame.render_widget(Paragraph::new(rows).block(block), area);
    }
}

fn spend(view: &View, width: usize) -> Vec<Line<'static>> {
    let status = &view.status;
    let at_least = if status.unknown_cost_calls > 0 { "≥" } else { "" };
    let about = if status.estimated { "~" } else { "" };
    let mut total = Line::from(format!("{at_least}{about}{}", dollars(status.cost_usd)).bold());
    let gauge = match status.budget_usd {
        Some(budget) => {
            total.push_span(format!(" of {}", dollars(budget)).dim());
            Line::from_iter(bar(status.cost_usd / budget, width, pressure(status.cost_usd / budget)))
        }
        None => "no budget".dim().into(),
    };
    let Some(&last) = view.loop_costs.last() else {
        return vec![total, gauge, "no loop has ended yet".dim().into()];
    };
    let last = Line::from(format!("last {}", dollars(last)).dim());
    let sparks = sparkline(&view.loop_costs, width.saturating_sub(last.width() + 1));
    vec![total, gauge, spread(Span::styled(sparks, ACCENT).into(), last, width)]
}

/// The last values that fit, against the greatest of them.
fn sparkline(values: &[f64], width: usize) -> String {
    let values = &values[values.len().saturating_sub(width)..];
    let most = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    values
        .iter()
        .map(|value| SPARKS[((value / most * 7.0).round() as usize).min(7)])
        .collect()
}

fn limits(view: &View, width: usize) -> Vec<Line<'static>> {
    let status = view.caller();
    let row = |label: &str, figure: String, share: f64| {
        let mut line = Line::from_iter([format!("{label:<8}").dim(), format!("{figure:<7} ").into()]);
        line.extend(bar(share, width.saturating_sub(line.width()), pressure(share)));
        line
    };
    let against = |label, used: u32, limit: Option<u32>| match limit.filter(|&limit| limit > 0) {
        Some(limit) => row(label, format!("{used}/{limit}"), f64::from(used) / f64::from(limit)),
        None => Line::from_iter([format!("{label:<8}").dim(), used.to_string().into()]),
    };
    let usage = [("5-hour", status.usage.five_hour), ("7-day", status.usage.seven_day)].into_iter();
    let usage = usage.filter_map(|(label, share)| Some(row(label, format!("{:.0}%", share? * 100.0), share?)));
    let calls = against("calls/h", status.calls_made_this_hour, Some(status.max_calls_per_hour));
    [calls]
        .into_iter()
        .chain(usage)
        .chain([against("loops", status.loop_count, view.max_loops)])
        .collect()
}

fn health(view: &View, width: usize) -> Vec<Line<'static>> {
    let status = view.caller();
    let circuit = Span::styled(
        format!("● {}", circuit_name(status.circuit)),
        style(circuit_tone(status.circuit)),
    );
    let mut verify = Line::from("verify  ".dim());
    match &status.last_verification {
        None => verify.push_span("not run".dim()),
        // That verification was of work which has left the checkout since.
        Some(last) if !last.passed && status.passes == Some(true) => {
            verify.push_span(Span::styled("✓ passes", style(Tone::Good)));
        }
        Some(last) => {
            let (word, tone) = if last.passed {
                ("✓ passed", Tone::Good)
            } else {
                ("✗ failed", Tone::Bad)
            };
            verify.extend([
                Span::styled(word, style(tone)),
                format!(" {}", elapsed(last.duration_ms)).dim(),
            ]);
            let command = format!(" {}", safe(&last.command)).dim();
            if verify.width() + command.width() <= width {
                verify.push_span(command);
            }
        }
    }
    let commits = Line::from_iter(["made    ".dim(), count(view.status.commits, "commit").into()]);
    vec![Line::from_iter(["breaker ".dim(), circuit]), verify, commits]
}
