//! Judges an edit tool's write, for an agent that has no permission rules of its own.

use std::path::Path;

use super::allowed::is_plain;
use super::judge::{Judge, List};
use super::machine::{Machine, resolve};
use super::pattern::wildcard;
use super::places::{Place, Places};
use super::ruling::Ruling;

impl Judge {
    /// Unlike a command, an edit has no business in the temporary folder.
    pub fn rule_on_edit(&self, path: &Path, machine: &dyn Machine) -> Ruling {
        let places = Places::new(&self.root, &self.edits, machine);
        let path = resolve(&self.root.join(path), &|link| machine.link_target(link));
        let is_granted = places.is_granted(&path);
        match path.strip_prefix(&places.root).map(Path::to_string_lossy) {
            _ if places.of_write(&path) == Place::Protected => Ruling::deny("the file belongs to hank or git", None),
            _ if is_granted => Ruling::Allow,
            Err(_) => Ruling::deny("the file is outside the project", None),
            Ok(name) if self.list != List::Own || self.edits.iter().any(|rule| covers(rule, &name)) => Ruling::Allow,
            Ok(_) if self.edits.is_empty() => Ruling::deny("no rule allows edits", Some("Edit".to_owned())),
            Ok(name) => Ruling::deny(
                "no rule names the file",
                is_plain(&name).then(|| format!("Edit(./{name})")),
            ),
        }
    }
}

/// As in `.gitignore`, a name without a folder matches at any depth, and a folder covers what is in it.
fn covers(rule: &str, name: &str) -> bool {
    let rule = rule.trim_end_matches('/');
    let pattern = match rule.strip_prefix("./").or(rule.strip_prefix('/')) {
        Some(from_root) => format!("/{from_root}"),
        None if rule.contains('/') => format!("/{rule}"),
        None => format!("*/{rule}"),
    };
    let pattern = pattern.replace("/**/", "/*");
    let name = format!("/{name}");
    wildcard(&pattern, &name) || wildcard(&format!("{pattern}/*"), &name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::commands::NoMachine;

    #[test]
    fn edits_stay_in_the_project_and_within_the_users_rules() {
        let cases = [
            ("*", "src/a.rs", true),
            ("*", "../other/a.rs", false),
            ("*", "/tmp/a.rs", false),
            ("*", ".hankrc", false),
            ("*", "src/../.git/config", false),
            ("src/**", "src/deep/a.rs", true),
            ("src/**", "tests/src/a.rs", false),
            ("src/**/*.rs", "src/a.rs", true),
            ("*.md", "docs/a.md", true),
            ("./docs", "docs/a.md", true),
            ("./docs", "docs2/a.md", false),
            ("//plans/plan.md", "/plans/plan.md", true),
        ];
        for (rule, path, allowed) in cases {
            let judge = Judge {
                root: "/project".into(),
                list: List::Own,
                commands: Vec::new(),
                edits: vec![rule.to_owned()],
                in_worktree: false,
                in_sandbox: false,
            };
            let ruling = judge.rule_on_edit(Path::new(path), &NoMachine);
            assert_eq!(ruling == Ruling::Allow, allowed, "{path} under {rule}");
        }
    }
}
