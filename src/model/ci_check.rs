//! A check on a commit, whether it came to GitHub as a check run or as a commit status.

use serde::Deserialize;

const ACTIONS_APP: &str = "github-actions";
/// The most lines of a log that an excerpt holds.
const LOG_LINES: usize = 80;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CiCheck {
    /// A later check has a higher one.
    pub id: u64,
    pub name: String,
    pub kind: CiKind,
    pub state: CiState,
    /// What it says of itself.
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CiKind {
    /// A job of GitHub Actions, which has a log and may have annotations.
    #[default]
    Job,
    /// Another app's check run, which may have annotations.
    AppRun,
    Status,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CiState {
    #[default]
    Running,
    Passed,
    Failed,
    /// Skipped, cancelled or waiting for a person: it says nothing about the code.
    Inconclusive,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CheckRun {
    id: u64,
    name: String,
    /// `None` until it has ended.
    conclusion: Option<String>,
    output: Option<CheckOutput>,
    app: Option<App>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct CheckOutput {
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct App {
    slug: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CommitStatus {
    id: u64,
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

/// A place in the code that a check run points at.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Annotation {
    pub path: String,
    pub start_line: u64,
    pub message: Option<String>,
}

impl From<CheckRun> for CiCheck {
    fn from(run: CheckRun) -> Self {
        let output = run.output.unwrap_or_default();
        Self {
            id: run.id,
            name: run.name,
            kind: match run.app.and_then(|app| app.slug).as_deref() {
                None | Some(ACTIONS_APP) => CiKind::Job,
                Some(_) => CiKind::AppRun,
            },
            state: match run.conclusion.as_deref() {
                None => CiState::Running,
                Some("success") => CiState::Passed,
                Some("failure" | "timed_out") => CiState::Failed,
                Some(_) => CiState::Inconclusive,
            },
            output: as_lines([output.title, output.summary, output.text]),
        }
    }
}

impl From<CommitStatus> for CiCheck {
    fn from(status: CommitStatus) -> Self {
        Self {
            id: status.id,
            name: status.context,
            kind: CiKind::Status,
            state: match status.state.as_str() {
                "success" => CiState::Passed,
                "failure" | "error" => CiState::Failed,
                _ => CiState::Running,
            },
            output: as_lines([status.description, status.target_url]),
        }
    }
}

fn as_lines(texts: impl IntoIterator<Item = Option<String>>) -> String {
    texts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// The lines of an Actions log that lead up to its last error, without their times. What follows is clean-up.
pub fn log_excerpt(log: &str) -> Vec<&str> {
    let mut lines: Vec<_> = log.lines().map(without_time).collect();
    if let Some(last_error) = lines.iter().rposition(|line| line.starts_with("##[error]")) {
        lines.truncate(last_error + 1);
    }
    lines.retain(|line| !line.trim().is_empty());
    lines.split_off(lines.len().saturating_sub(LOG_LINES))
}

fn without_time(line: &str) -> &str {
    match line.trim_start_matches('\u{feff}').split_once(' ') {
        Some((time, rest)) if time.parse::<jiff::Timestamp>().is_ok() => rest,
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_or_a_time_out_is_a_failed_check() {
        for (conclusion, state) in [
            ("null", CiState::Running),
            (r#""success""#, CiState::Passed),
            (r#""failure""#, CiState::Failed),
            (r#""timed_out""#, CiState::Failed),
            (r#""cancelled""#, CiState::Inconclusive),
            (r#""action_required""#, CiState::Inconclusive),
        ] {
            let json =
                format!(r#"{{"name": "ci", "conclusion": {conclusion}, "app": null, "output": {{"text": null}}}}"#);
            let run: CheckRun = serde_json::from_str(&json).unwrap();
            assert_eq!(CiCheck::from(run).state, state, "{conclusion}");
        }
    }

    #[test]
    fn an_excerpt_ends_at_the_last_error() {
        let lines = ["setting up"; 500].into_iter();
        let lines = lines.chain(["FAILED a test", "", "##[error]Exit code 1.", "Post job cleanup."]);
        let log: String = lines
            .map(|line| format!("2026-05-01T10:00:00.1234567Z {line}\r\n"))
            .collect();
        let excerpt = log_excerpt(&log);
        assert_eq!(excerpt.len(), LOG_LINES);
        assert!(excerpt.ends_with(&["setting up", "FAILED a test", "##[error]Exit code 1."]));
    }
}
