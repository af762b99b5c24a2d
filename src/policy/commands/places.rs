//! Where a command may write and remove.

use std::path::{Path, PathBuf};

use super::arguments::is_listed;
use super::machine::{Machine, UNKNOWN, resolve, work_tree};
use super::pattern::wildcard;

/// hank's own, from the project's root. No command may change them.
pub const PROTECTED: [&str; 5] = [
    ".hankrc",
    ".hank/cost_log.jsonl",
    ".hank/audit_log.jsonl",
    ".hank/status.json",
    ".hank/logs",
];

#[derive(Debug, PartialEq)]
pub enum Place {
    Open,
    Protected,
    Outside,
    Unknown,
}

pub struct Places<'a> {
    machine: &'a dyn Machine,
    pub root: PathBuf,
    home: Option<PathBuf>,
    temporary: Vec<PathBuf>,
    /// Patterns from the user's `Edit` rules.
    granted: Vec<String>,
}

impl<'a> Places<'a> {
    /// `edit_rules` are the contents of `Edit(...)` rules.
    pub fn new(root: &Path, edit_rules: &[String], machine: &'a dyn Machine) -> Self {
        let real = |path: &str| resolve(Path::new(path), &|link| machine.link_target(link));
        let folder = |name: &str| {
            machine
                .variable(name)
                .map(|path| real(&path))
                .filter(|path| path.parent().is_some() && path.is_absolute())
        };
        let home = folder("HOME");
        let granted = edit_rules
            .iter()
            .filter_map(|rule| match (rule.strip_prefix("//"), rule.strip_prefix("~/")) {
                (Some(path), _) => Some(Path::new("/").join(path)),
                (_, Some(path)) => Some(home.as_ref()?.join(path)),
                _ => rule.starts_with("..").then(|| root.join(rule)),
            });
        Self {
            machine,
            root: real(&root.to_string_lossy()),
            temporary: folder("TMPDIR").into_iter().chain([real("/tmp")]).collect(),
            granted: granted
                .map(|path| real(&path.to_string_lossy()).to_string_lossy().into_owned())
                .collect(),
            home,
        }
    }

    pub fn of_write(&self, path: &Path) -> Place {
        if !path.is_absolute() {
            return Place::Unknown;
        }
        if let Ok(inner) = path.strip_prefix(&self.root) {
            let is_protected = PROTECTED.iter().chain(&[".git"]).any(|file| inner.starts_with(file));
            return if is_protected { Place::Protected } else { Place::Open };
        }
        let is_temporary = self.temporary.iter().any(|folder| path.starts_with(folder));
        let is_at_home = self.home.iter().any(|home| may_start_with(path, home));
        if is_temporary && !is_at_home || self.is_granted(path) {
            Place::Open
        } else {
            Place::Outside
        }
    }

    /// A removal takes all that is below it too.
    pub fn of_removal(&self, path: &Path) -> Place {
        let place = self.of_write(path);
        if place != Place::Open {
            return place;
        }
        if path.to_string_lossy().contains(UNKNOWN) {
            return Place::Unknown;
        }
        if let Ok(inner) = path.strip_prefix(&self.root) {
            let holds_protected =
                PROTECTED.iter().any(|file| Path::new(file).starts_with(inner)) || is_every_dot_file(inner);
            return if holds_protected { Place::Protected } else { Place::Open };
        }
        let mut kept = self.temporary.iter().chain(&self.home).chain([&self.root]);
        let empties_temporary = self.temporary.iter().any(|folder| path == folder.join("*"));
        if empties_temporary || kept.any(|folder| may_start_with(folder, path)) {
            Place::Outside
        } else {
            Place::Open
        }
    }

    /// The project may be one folder of a larger repository.
    pub fn of_repository(&self, folder: &Path) -> Place {
        let own = work_tree(&self.root, self.machine);
        if own.is_some() && own == work_tree(folder, self.machine) {
            return Place::Open;
        }
        self.of_write(folder)
    }

    pub fn is_granted(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        let covers = |pattern: &String| wildcard(pattern, &path) || pattern.strip_suffix("/**") == Some(&path);
        self.granted.iter().any(covers)
    }
}

/// A bare `*` leaves out `.git` and `.hank`. These do not.
fn is_every_dot_file(pattern: &Path) -> bool {
    is_listed(".* .[!.]* .[^.]* .??*", &pattern.to_string_lossy())
}

/// As `Path::starts_with`, where either path may hold wildcards.
fn may_start_with(path: &Path, start: &Path) -> bool {
    let may_be = |pattern: &str, name: &str| match pattern.split_once(['*', '?', '[', '\u{FFFD}']) {
        Some((fixed, _)) => name.starts_with(fixed),
        None => pattern == name,
    };
    let mut parts = path.iter().map(|part| part.to_string_lossy());
    start.iter().map(|part| part.to_string_lossy()).all(|wanted| {
        parts
            .next()
            .is_some_and(|part| may_be(&part, &wanted) || may_be(&wanted, &part))
    })
}
