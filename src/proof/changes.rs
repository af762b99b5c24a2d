//! Lists how a work tree differs from the state that a task started in.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use super::hidden::hidden_configuration;
use crate::model::test_results::TestResults;
use crate::policy::doubts::roles::{Role, role_of};
use crate::system::files::MIB;
use crate::system::git::Git;
use crate::system::git::snapshot::Snapshot;
use crate::system::project::Project;

/// A larger file is data, and is not read. It is put back for the base's tests all the same.
pub const LARGEST_TEXT: usize = 2 * MIB as usize;

pub struct Changes {
    pub project: Project,
    /// By path from the top of the work tree. A few may have been changed back.
    pub files: BTreeMap<PathBuf, Change>,
}

#[derive(PartialEq)]
pub enum Change {
    /// Or deleted. With the commit or tree that has the file as it was, if it was there.
    Edited(String),
    /// A script that git may not track, with the text that it had.
    Script(String),
    Added,
    Untracked,
}

impl Changes {
    /// This starts one git process, which need not look at the files: `now` has done that.
    pub fn since(project: &Project, base: &str, now: &Snapshot) -> Result<Self> {
        let staged = Git::new(&project.work_tree).staged_since(base)?;
        Self::with_staged(project, base, &staged, now)
    }

    /// `staged` is from [`Git::staged_since`].
    pub fn with_staged(project: &Project, base: &str, staged: &[PathBuf], now: &Snapshot) -> Result<Self> {
        let edited = || Change::Edited(base.to_owned());
        let mut files = BTreeMap::new();
        for [status, path] in staged.as_chunks().0 {
            let change = if status == Path::new("A") {
                Change::Added
            } else {
                edited()
            };
            files.insert(path.clone(), change);
        }
        for file in now
            .dirty
            .values()
            .filter(|file| !project.work_tree.join(&file.path).join(".git").exists())
        {
            let change = if file.untracked { Change::Untracked } else { edited() };
            files.entry(file.path.clone()).or_insert(change);
        }
        let mut changes = Self {
            project: project.clone(),
            files,
        };
        changes.add_ignored_configuration()?;
        Ok(changes)
    }

    /// Configuration takes effect even if the task has told git to ignore it.
    fn add_ignored_configuration(&mut self) -> Result<()> {
        if !self.files.keys().any(|path| path.ends_with(".gitignore")) {
            return Ok(());
        }
        let list = Git::new(&self.project.work_tree).command(["ls-files", "-z", "--others", "--ignored"]);
        for path in list.args(["--exclude-standard", "--directory"]).paths()? {
            if role_of(&self.name_of(&path)) == Role::Configuration {
                self.files.entry(path).or_insert(Change::Untracked);
            }
        }
        Ok(())
    }

    /// The same for configuration that was hidden without a trace in git, and written after `since`.
    pub fn add_hidden_configuration(&mut self, since: Timestamp, tests: Option<&TestResults>, now: &Snapshot) {
        for path in hidden_configuration(&self.project, tests, now, |file| changed_at(file) > since) {
            self.files.entry(path).or_insert(Change::Untracked);
        }
    }

    /// The user had uncommitted changes in `paths`, so the task found those as `tree` has them.
    pub fn start_from_users(&mut self, paths: &BTreeSet<String>, tree: &str) {
        let edits = paths.iter().map(|path| (path.into(), Change::Edited(tree.to_owned())));
        self.files.extend(edits);
    }

    /// `scripts` has their texts at the base, by their names from the project's root.
    pub fn start_from_scripts(&mut self, scripts: &BTreeMap<String, String>) {
        for (name, text) in scripts {
            if let Ok(path) = self.project.root.join(name).strip_prefix(&self.project.work_tree)
                && !path.components().any(|part| part == Component::ParentDir)
            {
                self.files.insert(path.to_owned(), Change::Script(text.clone()));
            }
        }
    }

    pub fn leave_out(&mut self, paths: &BTreeSet<String>) {
        for path in paths {
            self.files.remove(Path::new(path));
        }
    }

    /// A path from the top, as it is from the project's root.
    pub fn name_of(&self, path: &Path) -> String {
        let full = self.project.work_tree.join(path);
        let (up, inner) = (self.project.root.ancestors().enumerate())
            .find_map(|(up, above)| Some((up, full.strip_prefix(above).ok()?)))
            .unwrap_or((0, path));
        format!("{}{}", "../".repeat(up), inner.display())
    }

    /// The text of a file that is named from the project's root.
    pub fn read(&self, name: &str) -> Option<String> {
        let path = self.project.root.join(name);
        let metadata = path
            .metadata()
            .ok()
            .filter(|found| found.is_file() && found.len() <= LARGEST_TEXT as u64);
        let bytes = metadata.and_then(|_| std::fs::read(path).ok())?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Unlike the time of modification, no program can set this back.
fn changed_at(file: &Metadata) -> Timestamp {
    Timestamp::new(file.ctime(), file.ctime_nsec() as i32).unwrap_or_default()
}
