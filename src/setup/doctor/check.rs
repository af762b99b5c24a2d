//! One line of the doctor's findings.

use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// A run would start, but perhaps not do what was meant.
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    pub fix: Option<String>,
}

impl Check {
    /// hank's messages say what is wrong and then what to do, so the first sentence is the detail and the rest the fix.
    fn new(name: &'static str, status: Health, message: &str) -> Self {
        match message.split_once(". ").filter(|_| status != Health::Ok) {
            Some((detail, fix)) => Self {
                name,
                status,
                detail: format!("{detail}."),
                fix: Some(fix.to_owned()),
            },
            None => Self {
                name,
                status,
                detail: message.to_owned(),
                fix: None,
            },
        }
    }

    pub(super) fn ok(name: &'static str, detail: &str) -> Self {
        Self::new(name, Health::Ok, detail)
    }

    pub(super) fn warning(name: &'static str, message: &str) -> Self {
        Self::new(name, Health::Warning, message)
    }

    pub(super) fn problem(name: &'static str, message: impl std::fmt::Display) -> Self {
        Self::new(name, Health::Problem, &format!("{message:#}"))
    }

    pub(super) fn of(name: &'static str, finding: Result<String>) -> Self {
        finding.map_or_else(|error| Self::problem(name, error), |detail| Self::ok(name, &detail))
    }
}
