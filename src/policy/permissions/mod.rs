//! What the agent may do, as Claude Code's permission rules. They prevent accidents; the sandbox is the boundary.

mod advice;
mod git;
mod rules;
mod shell;

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

pub use self::advice::{missing_rules, rule_for};
pub use self::rules::Rules;
use crate::config::rules::parts;

/// Claude Code keeps these commands inside the project, except for `chmod`.
const BASIC_RULES: [&str; 10] = [
    "Read",
    "Edit",
    "Write",
    "Bash(git *)",
    "Bash(mkdir *)",
    "Bash(touch *)",
    "Bash(cp *)",
    "Bash(mv *)",
    "Bash(rm *)",
    "Bash(chmod +x *)",
];
const EDIT_TOOLS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
const PROTECTED_FILES: [&str; 5] = [
    ".hankrc",
    ".hank/cost_log.jsonl",
    ".hank/audit_log.jsonl",
    ".hank/status.json",
    ".hank/logs/**",
];
/// These need no permission, and keep the agent alive after its answer or move its work elsewhere.
const REMOVED_TOOLS: [&str; 5] = ["ScheduleWakeup", "Monitor", "CronCreate", "EnterWorktree", "Workflow"];

#[derive(Clone, Debug, PartialEq)]
pub struct Permissions {
    /// For `--permission-mode`.
    pub mode: &'static str,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
}

/// The list that stands in for `ALLOWED_TOOLS`, as a user would write it.
pub fn default_rules(detected_tools: &[String], verify_command: Option<&str>) -> Vec<String> {
    let mut rules: Vec<_> = BASIC_RULES
        .iter()
        .map(|&rule| rule.to_owned())
        .chain(detected_tools.to_vec())
        .collect();
    for words in shell::simple_commands(verify_command.unwrap_or_default()) {
        if !advice::is_covered(&words, &rules) {
            rules.push(format!("Bash({} *)", escape(&words.join(" "), "\\()")));
        }
    }
    rules
}

impl Permissions {
    /// `root` is the folder that the agent works in.
    pub fn new(
        root: &Path,
        user_list: Option<&[String]>,
        extra: &[String],
        detected_tools: &[String],
        verify_command: Option<&str>,
    ) -> Self {
        let users_own = [user_list.unwrap_or_default(), extra].concat();
        let defaults = if user_list.is_none() {
            default_rules(detected_tools, verify_command)
        } else {
            Vec::new()
        };
        let mut seen = HashSet::new();
        let rules = defaults.iter().chain(&users_own).map(|rule| confined(rule, root));
        let allow = rules.filter(|rule| seen.insert(rule.clone())).collect();

        let is_named = |tool: &str| users_own.iter().any(|rule| parts(rule).0 == tool);
        let mut deny = git::denials(&users_own);
        deny.extend(PROTECTED_FILES.map(|file| edit_rule(root, file)));
        deny.extend(
            REMOVED_TOOLS
                .into_iter()
                .filter(|tool| !is_named(tool))
                .map(str::to_owned),
        );
        // A mode is always given, or the project's own Claude settings could choose a wider one.
        Self {
            mode: if user_list.is_none() { "acceptEdits" } else { "dontAsk" },
            allow,
            deny,
        }
    }

    /// The mode and the rules, but for those in [`Self::settings_json`]. A prompt must not follow these arguments.
    pub fn cli_args(&self) -> Vec<String> {
        let mut args = vec!["--permission-mode".to_owned(), self.mode.to_owned()];
        for (flag, rules) in [("--allowedTools", &self.allow), ("--disallowedTools", &self.deny)] {
            let mut rules = rules.iter().filter(|rule| !needs_json(rule)).cloned().peekable();
            args.extend(rules.peek().map(|_| flag.to_owned()));
            args.extend(rules);
        }
        args
    }

    /// For `--settings`: the rules that would not survive as arguments. Usually `{}`.
    pub fn settings_json(&self) -> Value {
        let [allow, deny] =
            [&self.allow, &self.deny].map(|rules| rules.iter().filter(|rule| needs_json(rule)).collect::<Vec<_>>());
        if allow.is_empty() && deny.is_empty() {
            json!({})
        } else {
            json!({"permissions": {"allow": allow, "deny": deny}})
        }
    }

    /// Whether a rule is there for GitHub's `gh`, which then needs its token.
    pub fn names_gh(&self) -> bool {
        let is_gh = |content: &str| content.split([' ', ':', '*']).next() == Some("gh");
        self.allow
            .iter()
            .any(|rule| matches!(parts(rule), ("Bash", Some(content)) if is_gh(content)))
    }
}

/// Bare `Write` would reach outside the project, `Write(path)` does nothing, and `./` moves with the agent's `cd`.
fn confined(rule: &str, root: &Path) -> String {
    match parts(rule) {
        (tool, _) if !EDIT_TOOLS.contains(&tool) => rule.to_owned(),
        (_, None | Some("*")) => edit_rule(root, "**"),
        (_, Some(path)) if path.starts_with(['/', '~']) || path.starts_with("..") => format!("Edit({path})"),
        (_, Some(path)) if path.trim_end_matches('/').contains('/') => edit_rule(root, path.trim_start_matches("./")),
        // As in .gitignore, a name without a folder matches at any depth.
        (_, Some(name)) => edit_rule(root, &format!("**/{name}")),
    }
}

/// Allows edits to the one file at this absolute path.
pub fn file_rule(path: &Path) -> String {
    format!("Edit(/{})", literal(path))
}

fn edit_rule(root: &Path, pattern: &str) -> String {
    format!("Edit(/{}/{pattern})", literal(root))
}

/// The path is a .gitignore pattern inside a rule, so it is escaped for each. An escaped `?` would match nothing.
fn literal(path: &Path) -> String {
    escape(&escape(&path.to_string_lossy(), "\\[]*"), "\\()")
}

fn escape(text: &str, special: &str) -> String {
    text.chars()
        .flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

/// Claude Code splits an argument at the first space or comma after any closing parenthesis.
fn needs_json(rule: &str) -> bool {
    parts(rule).1.is_some_and(|content| content.contains(['(', ')']))
}

#[cfg(test)]
mod tests;
