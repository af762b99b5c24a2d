//! Weighs what a command line would do against the rules of a run.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::effect::{Effect, Run};
use super::hazard::Hazard;
use super::machine::{Machine, NoMachine, UNKNOWN};
use super::pattern::rule_matches;
use super::places::{Place, Places};
use super::ruling::Ruling;
use super::{allowed, reading};
use crate::model::text::one_line;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    /// The folder that the agent works in.
    pub root: PathBuf,
    pub list: List,
    /// The contents of the user's `Bash(...)` rules, with `*` for a bare `Bash`.
    pub commands: Vec<String>,
    /// The contents of the user's `Edit(...)` rules.
    pub edits: Vec<String>,
    /// A worker shares the stash with the others.
    pub in_worktree: bool,
    /// The sandbox lets any program run and confines what it writes, so only hazards are left to judge.
    pub in_sandbox: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum List {
    Default {
        /// The programs that were detected.
        toolchain: Vec<String>,
        /// The user chose it, so the agent may run it and each of its parts.
        verify_command: String,
        verify_rules: Vec<String>,
    },
    /// `ALLOWED_TOOLS` is set.
    Own,
}

impl Judge {
    /// `folder` is where the command starts.
    pub fn rule_on(&self, line: &str, folder: &Path, machine: &dyn Machine) -> Ruling {
        if self.allows_everything() {
            return Ruling::Allow;
        }
        let is_verify_command =
            matches!(&self.list, List::Default { verify_command, .. } if verify_command == line.trim());
        let places = Places::new(&self.root, &self.edits, machine);
        let mut named = self.commands.clone();
        let mut ruling = Ruling::Allow;
        for effect in reading::effects(line, folder, machine) {
            ruling = ruling.and(match effect {
                Effect::Hazard(hazard, command) => self.hazard(hazard, &command),
                _ if self.in_sandbox || is_verify_command => Ruling::Allow,
                Effect::Run(run) => self.program(&run, &mut named, &places, machine),
                Effect::Write(path) => write(&path, places.of_write(&path)),
                Effect::Remove(path) => removal(&path, places.of_removal(&path)),
                Effect::ChangeRepository(folder) => write(&folder, places.of_repository(&folder)),
                Effect::Unreadable(reason) => Ruling::unknown(reason, None),
                Effect::Construct => Ruling::Allow,
            });
        }
        ruling
    }

    pub fn allows_everything(&self) -> bool {
        self.commands.iter().any(|rule| rule == "*")
    }

    /// Whether rules could make Claude Code run the line. With a user's own list, its matching decides alone.
    pub fn rules_can_allow(&self, line: &str) -> bool {
        self.list != List::Own || !reading::effects(line, &self.root, &NoMachine).contains(&Effect::Construct)
    }

    fn hazard(&self, hazard: Hazard, command: &str) -> Ruling {
        let mut naming = self.commands.iter().filter(|rule| hazard.is_named_by(rule));
        let is_allowed = match hazard {
            Hazard::Stash | Hazard::GlobalConfig | Hazard::Publish if self.list == List::Own => true,
            Hazard::Stash if !self.in_worktree => true,
            // A rule for one branch allows no other push.
            Hazard::Push if self.list != List::Own => {
                naming.any(|rule| rule_matches(rule, command) || !rule.starts_with("git push"))
            }
            _ => naming.next().is_some(),
        };
        if is_allowed {
            return Ruling::Allow;
        }
        let start: Vec<_> = command.split(' ').take(2).collect();
        let rule = format!("{} *", start.join(" "));
        let is_suggested =
            matches!(hazard, Hazard::Push | Hazard::Stash | Hazard::Publish) && hazard.is_named_by(&rule);
        Ruling::deny(hazard.reason(), is_suggested.then(|| format!("Bash({rule})")))
    }

    /// A rule that is suggested joins `named`, since it also covers what the program runs.
    fn program(&self, run: &Run, named: &mut Vec<String>, places: &Places, machine: &dyn Machine) -> Ruling {
        let rule = match &self.list {
            List::Own if allowed::is_on_list(run, named) => return Ruling::Allow,
            List::Own => allowed::rule_on_list(run),
            List::Default {
                toolchain,
                verify_rules,
                ..
            } => {
                if allowed::by_default(run, toolchain, &places.root, machine)
                    || allowed::is_named(run, named)
                    || allowed::is_named(run, verify_rules)
                {
                    return Ruling::Allow;
                }
                allowed::rule_beside_default(run)
            }
        };
        named.extend(rule.clone());
        let reason = match &run.words[0] {
            program if program.contains(UNKNOWN) => "the name of a program in it cannot be worked out".to_owned(),
            program => format!("`{}` is not among the allowed programs", one_line(program, 80)),
        };
        Ruling::unknown(reason, rule.map(|rule| format!("Bash({rule})")))
    }
}

fn write(path: &Path, place: Place) -> Ruling {
    let shown = one_line(&path.to_string_lossy(), 200);
    match place {
        // Only what it visibly writes counts.
        Place::Open | Place::Unknown => Ruling::Allow,
        Place::Protected => Ruling::deny(format!("it writes {shown}, which belongs to hank or git"), None),
        Place::Outside => {
            let is_suggested = path.to_str().is_some_and(allowed::is_plain)
                && path.to_str() == Some(&shown)
                && path.iter().count() > 2;
            let rule = is_suggested.then(|| format!("Edit(/{shown})"));
            Ruling::deny(format!("it writes {shown}, which is outside the project"), rule)
        }
    }
}

fn removal(path: &Path, place: Place) -> Ruling {
    let shown = one_line(&path.to_string_lossy(), 200);
    match place {
        Place::Open => Ruling::Allow,
        Place::Unknown => Ruling::unknown(
            "it removes a path that cannot be worked out; write the path in full",
            None,
        ),
        Place::Protected => Ruling::deny(
            format!("it removes {shown}, with files that belong to hank or git"),
            None,
        ),
        Place::Outside => Ruling::deny(format!("it removes {shown}, which is outside the project"), None),
    }
}

/// The contents of the `Bash(...)` rules for each part of a line that `rules` lack.
pub fn rules_to_run(line: &str, rules: &[String]) -> Vec<String> {
    let mut all = rules.to_vec();
    for effect in reading::effects(line, Path::new("/"), &NoMachine) {
        if let Effect::Run(run) = effect
            && !allowed::is_on_list(&run, &all)
        {
            all.extend(allowed::rule_as_typed(&run));
        }
    }
    all.split_off(rules.len())
}
