//! What is asked of an agent, and what it tells while it works.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use crate::model::event::UsageReported;
use crate::model::state::{Payer, Session};
use crate::policy::permissions::Rules;
use crate::system::process::child_env::ChildEnv;
use crate::system::process::stop::Stop;

pub struct Call<'a> {
    pub dir: &'a Path,
    pub env: &'a ChildEnv,
    pub prompt: &'a str,
    /// Its id, chosen beforehand, and its totals so far.
    pub session: &'a Session,
    pub resumed: bool,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// What this one call may spend.
    pub budget_usd: Option<f64>,
    pub access: Access,
    pub timeout: Duration,
    pub stop: &'a Stop,
    /// Where the raw stream is kept.
    pub raw_log: Option<&'a File>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    Work(Rules),
    /// It can only read.
    Read,
    /// It can only read, answers with findings, and takes no instructions from the repository.
    Review,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    Act(Act),
    Usage(UsageReported),
    Payer(Payer),
}

/// Something the agent said or did, for showing.
#[derive(Clone, Debug, PartialEq)]
pub struct Act {
    /// `None` for text.
    pub tool: Option<String>,
    pub text: String,
    pub by_subagent: bool,
}

impl Act {
    /// The file that an edit tool was asked to write.
    pub fn edited_file(&self) -> Option<&Path> {
        matches!(self.tool.as_deref(), Some("Edit" | "MultiEdit" | "Write")).then_some(Path::new(&self.text))
    }
}
