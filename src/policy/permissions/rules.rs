//! What the settings and the project say that an agent may do.

use std::path::{Path, PathBuf};

use super::paths::{EDIT_TOOLS, file_rule, from_rule, in_rule};
use crate::config::rules::parts;
use crate::policy::commands::{Judge, List, rules_to_run};

pub const ALL_OF_GIT: &str = "Bash(git *)";
/// Claude Code keeps these commands inside the project, except for `chmod`.
const BASIC_RULES: [&str; 11] = [
    "Read",
    "Edit",
    "Write",
    ALL_OF_GIT,
    "Bash(mkdir *)",
    "Bash(touch *)",
    "Bash(cp *)",
    "Bash(mv *)",
    "Bash(rm *)",
    "Bash(chmod +x *)",
    "Bash(hank check *)",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// `None` leaves it to hank's defaults.
    pub allowed_tools: Option<Vec<String>>,
    pub extra_tools: Vec<String>,
    pub detected_tools: Vec<String>,
    pub verify_command: Option<String>,
    /// Files outside the project that the defaults let it edit, such as a plan.
    pub editable_files: Vec<PathBuf>,
    pub in_worktree: bool,
}

impl Rules {
    /// The judge of commands for an agent that works in `root`.
    pub fn judge(&self, root: &Path) -> Judge {
        let users_own = self.users_own();
        Judge {
            root: root.to_owned(),
            list: self.list(),
            commands: contents(&users_own, &["Bash"]),
            edits: contents(&users_own, &EDIT_TOOLS),
            in_worktree: self.in_worktree,
            in_sandbox: false,
        }
    }

    fn list(&self) -> List {
        if self.allowed_tools.is_some() {
            return List::Own;
        }
        let detected = contents(&self.detected_tools, &["Bash"]);
        let programs = detected.iter().filter_map(|rule| rule.strip_suffix(" *"));
        let verify_command = self.verify_command.as_deref().unwrap_or_default();
        List::Default {
            toolchain: programs.map(str::to_owned).collect(),
            verify_command: verify_command.trim().to_owned(),
            verify_rules: rules_to_run(verify_command, &detected),
        }
    }

    /// The rules that the user's settings give, as opposed to the defaults.
    pub fn users_own(&self) -> Vec<String> {
        let mut rules = self.allowed_tools.clone().unwrap_or_default();
        rules.extend_from_slice(&self.extra_tools);
        if self.allowed_tools.is_none() {
            rules.extend(self.editable_files.iter().map(|file| file_rule(file)));
        }
        rules
    }
}

/// The list that stands in for `ALLOWED_TOOLS`, as a user would write it.
pub fn default_rules(detected_tools: &[String], verify_command: Option<&str>) -> Vec<String> {
    let mut rules = BASIC_RULES.map(str::to_owned).to_vec();
    rules.extend_from_slice(detected_tools);
    let missing = rules_to_run(verify_command.unwrap_or_default(), &contents(&rules, &["Bash"]));
    rules.extend(missing.iter().map(|content| format!("Bash({})", in_rule(content))));
    rules
}

/// What the rules for these tools have in their parentheses, with `*` for a bare one.
fn contents(rules: &[String], tools: &[&str]) -> Vec<String> {
    let for_tools = rules
        .iter()
        .map(|rule| parts(rule))
        .filter(|(tool, _)| tools.contains(tool));
    for_tools
        .map(|(_, content)| from_rule(content.unwrap_or("*")))
        .collect()
}
