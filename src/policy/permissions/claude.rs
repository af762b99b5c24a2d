//! The rules as Claude Code takes them.

use std::path::Path;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::git_rules;
use super::paths::{confined, edit_rule};
use super::rules::{ALL_OF_GIT, Rules, default_rules};
use crate::config::rules::parts;
use crate::policy::commands::{Judge, List, PROTECTED};

/// These need no permission, and keep the agent alive after its answer or move its work elsewhere.
const REMOVED_TOOLS: [&str; 5] = ["ScheduleWakeup", "Monitor", "CronCreate", "EnterWorktree", "Workflow"];

#[derive(Clone, Debug, PartialEq)]
pub struct Permissions {
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub judge: Judge,
}

impl Rules {
    /// For an agent that works in `root`.
    pub fn permissions(&self, root: &Path) -> Permissions {
        let users_own = self.users_own();
        let mut rules = Vec::new();
        if self.allowed_tools.is_none() {
            rules = default_rules(&self.detected_tools, self.verify_command.as_deref());
            rules.retain(|rule| rule != ALL_OF_GIT);
            rules.extend(git_rules::everyday());
        }
        let allow: IndexSet<_> = rules
            .iter()
            .chain(&users_own)
            .map(|rule| confined(rule, root))
            .collect();

        let judge = self.judge(root);
        let mut deny = git_rules::denials(&judge);
        for path in PROTECTED {
            let is_folder = path.ends_with("logs");
            deny.push(edit_rule(
                root,
                &format!("{path}{}", if is_folder { "/**" } else { "" }),
            ));
        }
        let is_named = |tool: &&str| users_own.iter().any(|rule| parts(rule).0 == *tool);
        deny.extend(
            REMOVED_TOOLS
                .into_iter()
                .filter(|tool| !is_named(tool))
                .map(str::to_owned),
        );
        Permissions {
            allow: allow.into_iter().collect(),
            deny,
            judge,
        }
    }
}

impl Permissions {
    /// Whether hank's judge has a say in each command. A user's own list is for Claude Code alone to match.
    pub fn uses_judge(&self) -> bool {
        self.judge.list != List::Own && !self.judge.allows_everything()
    }

    /// The mode and the rules, but for those in [`Self::settings_json`]. A prompt must not follow these arguments.
    pub fn cli_args(&self) -> Vec<String> {
        // A mode is always given, or the project's own Claude settings could choose a wider one.
        let mode = if self.judge.list == List::Own {
            "dontAsk"
        } else {
            "acceptEdits"
        };
        let mut args = vec!["--permission-mode".to_owned(), mode.to_owned()];
        for (flag, rules) in [("--allowedTools", &self.allow), ("--disallowedTools", &self.deny)] {
            let rules: Vec<_> = rules.iter().filter(|rule| !needs_json(rule)).cloned().collect();
            if !rules.is_empty() {
                args.push(flag.to_owned());
                args.extend(rules);
            }
        }
        args
    }

    /// For `--settings`: the rules that would not survive as arguments. Usually `{}`.
    pub fn settings_json(&self) -> Value {
        let allow: Vec<_> = self.allow.iter().filter(|rule| needs_json(rule)).collect();
        let deny: Vec<_> = self.deny.iter().filter(|rule| needs_json(rule)).collect();
        if allow.is_empty() && deny.is_empty() {
            return json!({});
        }
        json!({"permissions": {"allow": allow, "deny": deny}})
    }

    /// Whether a rule is there for GitHub's `gh`, which then needs its token.
    pub fn names_gh(&self) -> bool {
        let is_gh = |content: &str| content.split([' ', ':', '*']).next() == Some("gh");
        self.allow
            .iter()
            .any(|rule| matches!(parts(rule), ("Bash", Some(content)) if is_gh(content)))
    }
}

/// Claude Code splits an argument at the first space or comma after any closing parenthesis.
fn needs_json(rule: &str) -> bool {
    parts(rule).1.is_some_and(|content| content.contains(['(', ')']))
}
