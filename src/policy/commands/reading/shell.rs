//! One state that the shell may be in.

use std::collections::BTreeMap;
use std::path::Path;

use crate::policy::commands::machine::UNKNOWN;

/// The variable that holds `$1`, `$2` and so on.
pub const ARGUMENTS: &str = "@";
/// Longer text counts as unknown, so that a loop which doubles it cannot fill the memory.
pub const LONGEST_VALUE: usize = 16 * 1024;

#[derive(Clone, Debug, Default)]
pub struct Shell {
    pub folder: String,
    /// Where `popd` goes back to.
    pub pushed: Vec<String>,
    /// Those that the line has set. Each is an array, most often of one.
    pub variables: BTreeMap<String, Vec<String>>,
    /// Something such as `source` may have set any variable.
    pub has_unseen_variables: bool,
    /// The last command was a `cd` that failed. Every other command is taken to succeed.
    pub failed: bool,
    pub input: String,
    pub output: String,
}

impl Shell {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_string_lossy().into_owned(),
            input: UNKNOWN.to_owned(),
            ..Self::default()
        }
    }

    /// A copy whose changes stay its own, and that has printed nothing yet.
    pub fn subshell(&self) -> Self {
        Self {
            output: String::new(),
            ..self.clone()
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), vec![value.into()]);
    }

    pub fn print(&mut self, text: &str) {
        self.output.push_str(text);
        if self.output.len() > LONGEST_VALUE {
            self.output = UNKNOWN.to_owned();
        }
    }

    /// A path from the root, unless it or the folder is unknown.
    pub fn absolute(&self, path: &str) -> String {
        if path.starts_with('/') || path.starts_with(UNKNOWN) {
            return path.to_owned();
        }
        format!("{}/{path}", self.folder)
    }

    fn behaves_like(&self, other: &Self) -> bool {
        self.folder == other.folder
            && self.failed == other.failed
            && self.pushed == other.pushed
            && self.variables == other.variables
    }
}

/// Joins the shells that would do the same from here on.
pub fn distinct(shells: Vec<Shell>) -> Vec<Shell> {
    let mut kept: Vec<Shell> = Vec::new();
    for shell in shells {
        let Some(same) = kept.iter_mut().find(|kept| kept.behaves_like(&shell)) else {
            kept.push(shell);
            continue;
        };
        same.has_unseen_variables |= shell.has_unseen_variables;
        if same.output != shell.output {
            same.output = UNKNOWN.to_owned();
        }
    }
    kept
}

/// What was printed, if every branch agrees.
pub fn output_of(shells: &[Shell]) -> String {
    match shells.split_first() {
        Some((first, others)) if others.iter().all(|other| other.output == first.output) => first.output.clone(),
        _ => UNKNOWN.to_owned(),
    }
}
