//! Bounded looks at a project's folders and files.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Where a part of a project may start: `backend` or `packages/api`.
const PART_DEPTH: usize = 2;
const MAX_PARTS: usize = 200;
const MAX_ENTRIES: usize = 20_000;
const MAX_READ: u64 = 1024 * 1024;
/// Other people's code, and what builds leave behind.
const NEVER_ENTERED: [&str; 11] = [
    "node_modules",
    "target",
    "vendor",
    "third_party",
    "venv",
    "env",
    "site-packages",
    "__pycache__",
    "dist",
    "build",
    "out",
];
/// A manifest in one of these belongs to a sample or to the project above.
const NEVER_A_PART: [&str; 12] = [
    "example",
    "examples",
    "samples",
    "doc",
    "docs",
    "test",
    "tests",
    "testdata",
    "fixtures",
    "templates",
    "fuzz",
    "e2e",
];

pub struct Folder {
    pub path: PathBuf,
    pub depth: usize,
    /// The names of its files.
    pub files: Vec<String>,
}

impl Folder {
    /// The root, then the folders below it that might each hold a part of the project.
    pub fn survey(root: &Path) -> Vec<Self> {
        let is_part = |name: &str, depth| depth <= PART_DEPTH && !NEVER_A_PART.contains(&name);
        walk(root, is_part).take(MAX_PARTS).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| file == name)
    }

    /// The nearest file of this name, here or in a folder above within the project.
    pub fn inherited(&self, name: &str) -> Option<PathBuf> {
        self.path
            .ancestors()
            .take(self.depth + 1)
            .map(|folder| folder.join(name))
            .find(|path| path.exists())
    }

    pub fn read(&self, name: &str) -> String {
        if self.has(name) {
            read(&self.path.join(name))
        } else {
            String::new()
        }
    }

    /// The files at any depth whose names pass the test, the shallowest first.
    pub fn find(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = PathBuf> {
        walk(&self.path, |_, _| true).flat_map(move |Self { path, files, .. }| {
            files
                .into_iter()
                .filter(move |name| wanted(name))
                .map(move |name| path.join(name))
        })
    }

    /// The command as it is run from the project's root.
    pub fn run(&self, command: &str) -> Option<String> {
        let inner = self
            .path
            .strip_prefix(self.path.ancestors().nth(self.depth)?)
            .ok()?
            .to_str()?;
        if inner.is_empty() {
            return Some(command.to_owned());
        }
        let dot = if inner.starts_with('-') { "./" } else { "" };
        let script = format!("cd {dot}{} && {command}", shlex::try_quote(inner).ok()?);
        // Not a (subshell), which no permission rule would let the agent run.
        Some(format!("sh -c {}", shlex::try_quote(&script).ok()?))
    }
}

/// The start of a file as text. One that cannot be read is empty.
pub fn read(path: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = std::fs::File::open(path).and_then(|file| file.take(MAX_READ).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .to_owned()
}

/// Breadth first, so that what the bound cuts off is what lies deepest. Links to folders are not followed.
fn walk(top: &Path, enter: fn(&str, usize) -> bool) -> impl Iterator<Item = Folder> + use<> {
    let (mut queue, mut seen) = (VecDeque::from([(top.to_owned(), 0)]), 0);
    std::iter::from_fn(move || {
        let (path, depth) = queue.pop_front().filter(|_| seen < MAX_ENTRIES)?;
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in std::fs::read_dir(&path)
            .into_iter()
            .flatten()
            .flatten()
            .take(MAX_ENTRIES)
        {
            seen += 1;
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            if kind.is_file() || kind.is_symlink() && entry.path().is_file() {
                files.push(name);
            } else if kind.is_dir() && !name.starts_with('.') && !NEVER_ENTERED.contains(&name.as_str()) {
                folders.push(name);
            }
        }
        folders.sort();
        queue.extend(
            folders
                .iter()
                .filter(|name| enter(name, depth + 1))
                .map(|name| (path.join(name), depth + 1)),
        );
        Some(Folder { path, depth, files })
    })
}
