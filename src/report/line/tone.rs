//! A line of text, and the tone in which it is shown.

use anstyle::Style;
use serde::Serialize;

use crate::model::ending::RunStatus;
use crate::model::text::one_line;
use crate::system::console::{BAD, DIM, GOOD, WARN, paint};

const LINE_LIMIT: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Plain,
    Good,
    Warn,
    Bad,
    Dim,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    pub tone: Tone,
    /// One line without escape codes, timestamp or worker.
    pub text: String,
    /// Bookkeeping, which a run shows only with `--verbose`.
    pub detail: bool,
}

impl Tone {
    pub fn of(status: RunStatus) -> Self {
        match status {
            RunStatus::Idle => Self::Plain,
            RunStatus::Running | RunStatus::Completed => Self::Good,
            RunStatus::Waiting | RunStatus::Paused | RunStatus::Stopped => Self::Warn,
            RunStatus::Halted | RunStatus::Crashed => Self::Bad,
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Good => GOOD,
            Self::Warn => WARN,
            Self::Bad => BAD,
            Self::Dim => DIM,
        }
    }

    pub(super) fn line(self, text: impl AsRef<str>) -> Line {
        Line {
            tone: self,
            text: one_line(text.as_ref(), LINE_LIMIT),
            detail: false,
        }
    }

    pub(super) fn detail(self, text: impl AsRef<str>) -> Line {
        Line {
            detail: true,
            ..self.line(text)
        }
    }
}

impl Line {
    pub fn painted(&self) -> String {
        paint(self.tone.style(), &self.text)
    }
}
