//! The monitor's look. Only the terminal's own colours are used, on its own background, so any theme reads well.

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::text::{elapsed, one_line};
use crate::report::line::Tone;

pub const ACCENT: Style = Style::new().fg(Color::Cyan);

pub fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => Style::new().green(),
        Tone::Warn => Style::new().yellow(),
        Tone::Bad => Style::new().red(),
        Tone::Dim => Style::new().dim(),
    }
}

/// Text from the journal, made safe to draw.
pub fn safe(text: &str) -> String {
    one_line(text, 600)
}

/// Whole seconds, as a clock that is redrawn once a second should show them.
pub fn seconds(milliseconds: u64) -> String {
    if milliseconds < 10_000 {
        format!("{}s", milliseconds / 1000)
    } else {
        elapsed(milliseconds)
    }
}

pub fn boxed(title: &str, focused: bool) -> Block<'static> {
    let (border, name) = if focused {
        (ACCENT, ACCENT)
    } else {
        (Style::new().dim(), Style::new().not_dim())
    };
    let title = Span::styled(format!(" {title} "), name.bold());
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .padding(Padding::horizontal(1))
        .title(title)
}

/// A bar that shows its share by shape as well as by colour.
pub fn bar(share: f64, width: usize, filled: Style) -> [Span<'static>; 2] {
    let cells = ((share.clamp(0.0, 1.0) * width as f64).round() as usize)
        .max(usize::from(share > 0.0))
        .min(width);
    [Span::styled("━".repeat(cells), filled), "─".repeat(width - cells).dim()]
}

/// The colour of a share of a limit.
pub fn pressure(share: f64) -> Style {
    match share {
        1.0.. => style(Tone::Bad),
        0.8.. => style(Tone::Warn),
        _ => ACCENT,
    }
}

/// Cuts a line to a width in cells, ending it in an ellipsis if it was longer.
pub fn fit(line: Line<'static>, width: usize) -> Line<'static> {
    if line.width() <= width {
        return line;
    }
    let mut spans = Vec::new();
    let mut room = width.saturating_sub(1);
    for span in line.spans {
        let (kept, rest) = split_at_width(&span.content, room);
        room = room.saturating_sub(kept.width());
        spans.push(Span::styled(
            format!("{kept}{}", if rest.is_empty() { "" } else { "…" }),
            span.style,
        ));
        if !rest.is_empty() {
            break;
        }
    }
    Line::from(spans)
}

/// `left` at the start and `right` at the end. It is `left` that gives way.
pub fn spread(left: Line<'static>, right: Line<'static>, width: usize) -> Line<'static> {
    let mut line = fit(left, width.saturating_sub(right.width() + 1));
    line.push_span(" ".repeat(width.saturating_sub(line.width() + right.width())));
    line.extend(right);
    line
}

/// Breaks text into rows of a width in cells, at spaces where it can.
pub fn wrap(mut text: &str, width: usize) -> Vec<&str> {
    let mut rows = Vec::new();
    loop {
        let (row, rest) = split_at_width(text, width.max(2));
        if rest.is_empty() || row.is_empty() {
            rows.push(text);
            return rows;
        }
        let end = if rest.starts_with(' ') {
            row.len()
        } else {
            row.rfind(' ').filter(|&at| at > 0).unwrap_or(row.len())
        };
        rows.push(&text[..end]);
        text = text[end..].trim_start();
    }
}

fn split_at_width(text: &str, width: usize) -> (&str, &str) {
    let mut used = 0;
    let overflows = |letter: char| {
        // A variation selector widens the symbol before it.
        used += if letter == '\u{fe0f}' {
            1
        } else {
            letter.width().unwrap_or_default()
        };
        used > width
    };
    text.split_at(text.find(overflows).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_measured_in_cells() {
        assert_eq!(fit(Line::from_iter(["ab ", "日本語です"]), 9).to_string(), "ab 日本…");
        assert_eq!(spread("日本語です".into(), "1s".into(), 10).to_string(), "日本語… 1s");
        assert_eq!(
            wrap("one two 日本語です three", 7),
            ["one two", "日本語", "です", "three"]
        );
    }
}
