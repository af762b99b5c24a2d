//! Lists how a work tree differs from a commit, and reads the files that have a part in the tests.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::test_results::TestResults;
use crate::policy::doubts::ChangedFile;
use crate::policy::doubts::manifests::with_base_settings;
use crate::policy::doubts::roles::{Role, configures_go_package, role_of};
use crate::policy::doubts::scripts::scripts_of;
use crate::policy::ownership::is_bookkeeping;
use crate::system::files::{MIB, read_text};
use crate::system::git::Git;
use crate::system::project::Project;

/// A larger file is data. It is put back for the base's tests all the same.
const LARGEST_TEXT: u64 = 2 * MIB;
const SUBMODULE_MODE: &str = "160000";

pub struct Changes {
    pub project: Project,
    /// A commit.
    pub base: String,
    pub files: Vec<Change>,
}

pub struct Change {
    /// From the top of the work tree.
    pub path: PathBuf,
    pub kind: ChangeKind,
}

#[derive(PartialEq)]
pub enum ChangeKind {
    /// With the object that the base has.
    ChangedOrDeleted(String),
    Added,
    Untracked,
}

impl Changes {
    /// `untracked` is from the top of the work tree. This starts one git process.
    pub fn since(project: &Project, base: &str, untracked: Vec<PathBuf>) -> Result<Self> {
        let diff = Git::new(&project.work_tree).command(["diff", "--raw", "-z", "--no-renames", "--no-abbrev"]);
        let listed = diff.args(["--ignore-submodules", base, "--"]).bytes()?;
        let mut fields = listed.split(|&byte| byte == 0);
        let mut files = Vec::new();
        while let (Some(description), Some(path)) = (fields.next(), fields.next()) {
            let description = String::from_utf8_lossy(description);
            let kind = match description.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] {
                [SUBMODULE_MODE, ..] => continue,
                [_, _, object, _, status] if status != "A" => ChangeKind::ChangedOrDeleted(object.to_owned()),
                _ => ChangeKind::Added,
            };
            let path = OsStr::from_bytes(path).into();
            files.push(Change { path, kind });
        }
        let mut changes = Self {
            project: project.clone(),
            base: base.to_owned(),
            files,
        };
        changes.add_untracked(untracked)?;
        Ok(changes)
    }

    fn add_untracked(&mut self, mut untracked: Vec<PathBuf>) -> Result<()> {
        // Configuration takes effect even if the task has told git to ignore it.
        if self.files.iter().any(|file| file.path.ends_with(".gitignore")) {
            let list = Git::new(&self.project.work_tree).command(["ls-files", "-z", "--others", "--ignored"]);
            let ignored = list.args(["--exclude-standard", "--directory"]).paths()?;
            untracked.extend(
                ignored
                    .into_iter()
                    .filter(|path| role_of(&self.name_of(path)) == Role::Configuration),
            );
        }
        let listed: std::collections::HashSet<_> = self.files.iter().map(|file| file.path.clone()).collect();
        for path in untracked.into_iter().filter(|path| !listed.contains(path)) {
            let kind = ChangeKind::Untracked;
            self.files.push(Change { path, kind });
        }
        Ok(())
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
        path.is_file().then(|| read_text(&path, LARGEST_TEXT).ok()?)?
    }

    /// The changed files that have a part in the tests. With none, this starts no process.
    pub(super) fn of_tests(&self, command: Option<&str>, base: Option<&TestResults>) -> Result<Vec<ChangedFile>> {
        let Some(command) = command else { return Ok(Vec::new()) };
        let scripts = scripts_of(command, |name| self.read(name));
        let mut files = Vec::new();
        let mut objects = Vec::new();
        for change in &self.files {
            let name = self.name_of(&change.path);
            let is_reported = base.is_some_and(|results| results.has_file(&name));
            let role = match role_of(&name) {
                Role::Other | Role::InlineTests if scripts.contains(&name) => Role::Configuration,
                _ if (is_bookkeeping(&name) || is_another_projects(&name)) && !scripts.contains(&name) => continue,
                Role::Other if is_reported && name.ends_with(".py") => Role::InlineTests,
                Role::Other if is_reported => Role::Test,
                Role::Other => continue,
                role => role,
            };
            let Some(file) = self.changed_file(change, name, role) else {
                continue;
            };
            if let ChangeKind::ChangedOrDeleted(object) = &change.kind {
                objects.push((files.len(), object.as_str()));
            }
            files.push(file);
        }
        let texts = self.read_objects(objects.iter().map(|(_, object)| *object).collect())?;
        for ((index, _), text) in objects.into_iter().zip(texts) {
            files[index].before = Some(text);
        }
        files.retain(|file| file.role != Role::Manifest || with_base_settings(file).is_some());
        Ok(files)
    }

    /// Without its text at the base. `None` for source code that has no tests.
    fn changed_file(&self, change: &Change, name: String, mut role: Role) -> Option<ChangedFile> {
        let exists = self.project.work_tree.join(&change.path).symlink_metadata().is_ok();
        let after = exists.then(|| self.read(&name).unwrap_or_default());
        let text = after.as_deref().unwrap_or_default();
        if role == Role::InlineTests && exists && !["test", "assert", ">>>"].iter().any(|mark| text.contains(mark)) {
            return None;
        }
        if configures_go_package(&name, text) && !matches!(change.kind, ChangeKind::ChangedOrDeleted(_)) {
            role = Role::Configuration;
        }
        Some(ChangedFile {
            name,
            role,
            before: None,
            after,
        })
    }

    fn read_objects(&self, objects: Vec<&str>) -> Result<Vec<String>> {
        if objects.is_empty() {
            return Ok(Vec::new());
        }
        let batch = Git::new(&self.project.work_tree).command(["cat-file", "--batch=%(objectsize)"]);
        let output = batch.input(objects.join("\n")).bytes()?;
        let mut texts = Vec::new();
        let mut rest = &output[..];
        while let Some(end) = memchr::memchr(b'\n', rest) {
            let size: usize = String::from_utf8_lossy(&rest[..end]).parse()?;
            let content = rest.get(end + 1..end + 1 + size).unwrap_or_default();
            texts.push(String::from_utf8_lossy(content).into_owned());
            rest = rest.get(end + size + 2..).unwrap_or_default();
        }
        Ok(texts)
    }
}

/// A file in a folder above the project may configure its tests. One in a folder beside it does not.
fn is_another_projects(name: &str) -> bool {
    name.starts_with("../") && name.trim_start_matches("../").contains('/')
}
