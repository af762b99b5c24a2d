//! Answers the command judge's questions about this machine.

use std::path::{Path, PathBuf};

use crate::policy::commands::{Machine, Refusal};
use crate::policy::permissions::Rules;
use crate::system::git::Git;
use crate::system::process::child_env::ChildEnv;

/// As a child with this environment finds it.
pub struct ThisMachine<'a>(pub &'a ChildEnv);

impl Machine for ThisMachine<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        self.0.get(name)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        path.read_link().ok()
    }

    fn git_alias(&self, folder: &Path, name: &str) -> Option<String> {
        Git::new(folder).run(["config", "--get", &format!("alias.{name}")]).ok()
    }
}

/// Why an agent that works in `root` may not run a command line in `folder`, or `None` if it may.
pub fn refusal(rules: &Rules, root: &Path, folder: &Path, line: &str, env: &ChildEnv) -> Option<Refusal> {
    rules.judge(root).rule_on(line, folder, &ThisMachine(env)).refusal()
}
