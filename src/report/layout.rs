//! Tables, labelled lines, times and large numbers, as every report lays them out in a terminal.

use std::fmt::{self, Display};

use comfy_table::CellAlignment;
use jiff::{Timestamp, tz::TimeZone};

use super::spend::cache_hit_rate;
use crate::model::cost::Tokens;
use crate::model::text::{elapsed, one_line};
use crate::system::console::{BOLD, DIM, paint};

const CELL_LIMIT: usize = 300;

pub struct Table<const COLUMNS: usize>(comfy_table::Table);

impl<const COLUMNS: usize> Table<COLUMNS> {
    /// A heading that starts with `>` aligns its column to the right.
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        let mut table = comfy_table::Table::new();
        table
            .load_style(comfy_table::presets::NOTHING)
            .set_header(headings.map(|text| text.trim_start_matches('>')));
        for (column, heading) in table.column_iter_mut().zip(headings) {
            column.set_padding((0, 2));
            if heading.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Self(table)
    }

    pub fn row(&mut self, cells: [&dyn Display; COLUMNS]) {
        self.0
            .add_row(cells.map(|cell| one_line(&cell.to_string(), CELL_LIMIT)));
    }
}

impl<const COLUMNS: usize> Display for Table<COLUMNS> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = self.0.lines();
        out.write_str(&paint(BOLD, lines.next().unwrap_or_default().trim_end()))?;
        lines.try_for_each(|line| write!(out, "\n{}", line.trim_end()))
    }
}

/// Lines of a label and a value.
#[derive(Default)]
pub struct Facts(Vec<(String, String)>);

impl Facts {
    /// An empty value is left out, and one of several lines keeps them.
    pub fn add(&mut self, label: impl Into<String>, value: impl AsRef<str>) {
        let mut label = label.into();
        for line in value.as_ref().lines().filter(|line| !line.trim().is_empty()) {
            self.0.push((std::mem::take(&mut label), one_line(line, 2000)));
        }
    }
}

impl Display for Facts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = self.0.iter().map(|(label, _)| label.len()).max().unwrap_or_default();
        let line = |(label, value): &(String, String)| format!("  {}  {value}", paint(DIM, format!("{label:width$}")));
        out.write_str(&self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

/// "2026-03-01 22:15:07", in the user's time zone.
pub fn local_time(time: Timestamp) -> String {
    let time = TimeZone::system().to_datetime(time);
    format!("{} {:.0}", time.date(), time.time())
}

/// "22:15:07", in the user's time zone.
pub fn clock_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system())
        .strftime("%H:%M:%S")
        .to_string()
}

/// 0 if `to` is the earlier.
pub fn milliseconds_between(from: Timestamp, to: Timestamp) -> u64 {
    u64::try_from(from.duration_until(to).as_millis()).unwrap_or_default()
}

/// A time between two events, which the journal knows only to the second.
pub fn rough_time(milliseconds: u64) -> String {
    match milliseconds / 1000 {
        0 => "under 1s".to_owned(),
        seconds @ 1..10 => format!("{seconds}s"),
        _ => elapsed(milliseconds),
    }
}

/// "950", "12.3k", "4.1M".
pub fn short_number(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1}M", number as f64 / 1e6),
        _ => format!("{:.1}B", number as f64 / 1e9),
    }
}

/// Empty if there were none.
pub fn tokens_text(tokens: Tokens) -> String {
    let Some(rate) = cache_hit_rate(tokens) else {
        return String::new();
    };
    let Tokens {
        input_tokens,
        output_tokens,
        cache_read_input_tokens,
        cache_creation_input_tokens,
    } = tokens;
    let [input, output, read, written] = [
        input_tokens,
        output_tokens,
        cache_read_input_tokens,
        cache_creation_input_tokens,
    ]
    .map(short_number);
    format!(
        "{input} in, {output} out, {read} cache read, {written} cache write ({:.0}% cache hit rate)",
        rate * 100.0
    )
}
