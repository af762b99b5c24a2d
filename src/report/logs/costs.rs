//! Reads the cost log as calls with their own costs: all of it, a period of it, or as it grows.

use std::fs::File;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::call::Call;
use super::cost_series::CostSeries;
use super::field;
use crate::system::files::blocks;
use crate::system::files::lines::{Backwards, Bookmark, open_optional};
use crate::system::project::Project;

/// What [`CostReader::read`] found.
pub enum Found<'a> {
    /// Forget the calls so far: they follow again from the start.
    Restarted,
    Call(&'a Call<'a>),
}

/// Follows the cost log. Each read costs only what was appended since the last.
pub struct CostReader {
    path: PathBuf,
    /// What has yet to be read.
    left: Range<u64>,
    bookmark: Bookmark,
    series: CostSeries,
    damaged: usize,
    /// The last line has no newline and does not parse. It may be half written, so it is read again.
    torn: bool,
}

impl CostReader {
    pub fn new(project: &Project) -> Self {
        Self::of(project.cost_log(), 0..u64::MAX)
    }

    fn of(path: PathBuf, left: Range<u64>) -> Self {
        Self {
            path,
            left,
            bookmark: Bookmark::default(),
            series: CostSeries::default(),
            damaged: 0,
            torn: false,
        }
    }

    /// How many lines have been skipped.
    pub fn damaged(&self) -> usize {
        self.damaged + usize::from(self.torn)
    }

    /// Visits what is new, oldest first.
    pub fn read(&mut self, mut visit: impl FnMut(Found) + Send) -> Result<()> {
        let file = open_optional(&self.path)?;
        let mut stale = self.bookmark.is_lost_in(file.as_ref());
        loop {
            if stale {
                *self = Self::of(self.path.clone(), 0..u64::MAX);
                visit(Found::Restarted);
            }
            let Some(file) = &file else { return Ok(()) };
            let read = self.read_on(file, |call| visit(Found::Call(call)));
            stale = read.with_context(|| format!("cannot read {}", self.path.display()))?;
            if !stale {
                self.bookmark = Bookmark::at(file, self.left.start)?;
                return Ok(());
            }
        }
    }

    /// Returns true if bash Hank has added to a series that was already judged, which may change the verdict.
    fn read_on(&mut self, file: &File, emit: impl FnMut(&Call) + Send) -> std::io::Result<bool> {
        let mut state = (self, emit, None);
        blocks::fold(file, state.0.left.clone(), &mut state, |block, turn| {
            let rows = block.parse(|offset, line| (offset, line, Call::parse(line)));
            turn.take(|(reader, emit, continued)| {
                for (offset, line, call) in rows {
                    reader.torn = call.is_none() && !line.ends_with(b"\n");
                    reader.left.start = if reader.torn {
                        offset
                    } else {
                        offset + line.len() as u64
                    };
                    let Some(call) = call else {
                        reader.damaged += usize::from(!reader.torn);
                        continue;
                    };
                    continued.get_or_insert_with(|| reader.series.is_continued_by(&call));
                    reader.series.push(call, emit);
                }
            });
        })?;
        let (reader, mut emit, continued) = state;
        reader.series.settle(&mut emit);
        Ok(continued == Some(true))
    }

    fn read_once(mut self, mut visit: impl FnMut(&Call) + Send) -> Result<usize> {
        self.read(|found| {
            if let Found::Call(call) = found {
                visit(call);
            }
        })?;
        Ok(self.damaged())
    }
}

/// Visits every call. Returns how many lines were damaged.
pub fn all(project: &Project, visit: impl FnMut(&Call) + Send) -> Result<usize> {
    CostReader::new(project).read_once(visit)
}

/// Visits the calls made in a period, looking for them among the last `most_rows` rows.
pub fn during(
    project: &Project,
    period: RangeInclusive<Timestamp>,
    most_rows: usize,
    visit: impl FnMut(&Call) + Send,
) -> Result<usize> {
    let mut bytes: Option<Range<u64>> = None;
    for line in Backwards::open(&project.cost_log())?.take(most_rows) {
        let (offset, line) = line?;
        match field::timestamp(&line) {
            Some(time) if time < *period.start() => break,
            Some(time) if time > *period.end() => {}
            _ => bytes.get_or_insert(offset..offset + line.len() as u64).start = offset,
        }
    }
    bytes.map_or(Ok(0), |bytes| {
        CostReader::of(project.cost_log(), bytes).read_once(visit)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(number: u32, figure: f64) -> String {
        let rest = r#""timestamp":"2026-03-01T10:00:00+00:00","cost_usd":0,"session_id":"","input_tokens":10"#;
        format!("{{\"loop\":{number},\"total_cost_usd\":{figure},{rest}}}\n")
    }

    #[test]
    fn following_a_log_byte_by_byte_agrees_with_reading_it_whole() {
        let own = r#"{"timestamp":"2026-03-01T11:00:00Z","cost_usd":0.25,"session_id":"s","issue_number":7}"#;
        let text = [&row(1, 1.0), &row(2, 2.0), "{\"torn\n", &row(3, 3.5), own].concat();
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut reader = CostReader::of(file.path().to_owned(), 0..u64::MAX);
        let mut costs = Vec::new();
        let mut follow = |text: &str| {
            std::fs::write(&file, text).unwrap();
            let visit = |found: Found| match found {
                Found::Restarted => costs.clear(),
                Found::Call(call) => costs.extend(call.cost_usd),
            };
            reader.read(visit).unwrap();
            (costs.clone(), reader.damaged())
        };
        let last = (0..=text.len())
            .map(|length| follow(&text[..length]))
            .reduce(|_, last| last);
        assert_eq!(last, Some((vec![1.0, 1.0, 1.5, 0.25], 1)));
        assert_eq!(follow(&row(1, 4.0)), (vec![4.0], 0));
    }
}
