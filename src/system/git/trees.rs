//! Builds trees and commits without touching the user's index, and moves chosen files from one tree to another.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::index::{path_list, readable};
use super::snapshot::Snapshot;
use super::{Draft, Git, Invocation};

/// A file as a tree lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeEntry {
    mode: String,
    object: String,
}

/// One file's difference between two trees. `None` is a file that is not there.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeChange {
    pub path: PathBuf,
    pub from: Option<TreeEntry>,
    pub to: Option<TreeEntry>,
}

impl TreeChange {
    pub fn name(&self) -> String {
        readable(self.path.as_os_str().as_bytes()).into_owned()
    }

    pub fn is_submodule(&self) -> bool {
        self.from.iter().chain(&self.to).any(|entry| entry.mode == "160000")
    }

    fn reversed(&self) -> Self {
        Self {
            path: self.path.clone(),
            from: self.to.clone(),
            to: self.from.clone(),
        }
    }
}

impl Draft<'_> {
    pub fn apply(&self, changes: &[TreeChange]) -> Result<()> {
        self.command(&SET_ENTRIES).input(index_info(changes)).text().map(drop)
    }
}

const SET_ENTRIES: [&str; 5] = ["update-index", "--add", "--replace", "-z", "--index-info"];

impl Git {
    /// The tree of a commit, or the empty one before the first.
    pub fn tree_or_empty(&self, commit: Option<&str>) -> Result<String> {
        match commit {
            Some(commit) => self.run(["rev-parse", &format!("{commit}^{{tree}}")]),
            None => self.empty_tree(),
        }
    }

    /// Those of the paths that the ignore rules match, whether or not they are tracked.
    pub fn ignored<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<HashSet<PathBuf>> {
        let check = self.command(["check-ignore", "--no-index", "-z", "--stdin"]);
        let listed = check.input(path_list(paths)).output()?.stdout;
        let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    pub fn tree_with(&self, start: &str, changes: &[TreeChange]) -> Result<String> {
        let draft = Draft::of_commit(self, start)?;
        draft.apply(changes)?;
        draft.tree()
    }

    pub fn tree_changes(&self, from: &str, to: &str) -> Result<Vec<TreeChange>> {
        let listed = self
            .command(["diff-tree", "-r", "-z", "--no-renames", from, to, "--"])
            .bytes()?;
        let mut fields = listed.split(|&byte| byte == 0);
        let mut changes = Vec::new();
        while let (Some(description), Some(path)) = (fields.next(), fields.next()) {
            let description = String::from_utf8_lossy(description);
            let words: Vec<_> = description.trim_start_matches(':').split(' ').collect();
            let [from_mode, to_mode, from_object, to_object, _] = words[..] else {
                continue;
            };
            let entry = |mode: &str, object: &str| {
                let (mode, object) = (mode.to_owned(), object.to_owned());
                (mode != "000000").then_some(TreeEntry { mode, object })
            };
            changes.push(TreeChange {
                path: OsStr::from_bytes(path).into(),
                from: entry(from_mode, from_object),
                to: entry(to_mode, to_object),
            });
        }
        Ok(changes)
    }

    /// Makes on `tree` the `changes` that were made to `base`. The error lists the files in which they conflict.
    pub fn merge_changes(
        &self,
        tree: &str,
        base: &str,
        changes: Vec<TreeChange>,
    ) -> Result<Result<String, Vec<String>>> {
        let since = self.tree_changes(base, tree)?;
        let ours: HashMap<_, _> = since.iter().map(|change| (&change.path, &change.to)).collect();
        // A new file must not take the place of a folder that has gained files since, nor the other way round.
        let present = since.iter().filter(|change| change.to.is_some());
        let files: HashSet<_> = present.map(|change| change.path.as_path()).collect();
        let folders: HashSet<_> = files.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        let mut merged = Vec::new();
        let mut conflicts = Vec::new();
        for mut change in changes {
            let is_under_a_file = change.path.ancestors().skip(1).any(|above| files.contains(above));
            if change.to.is_some() && (is_under_a_file || folders.contains(change.path.as_path())) {
                conflicts.push(change.name());
            }
            if let Some(&ours) = ours.get(&change.path).filter(|&&ours| *ours != change.to) {
                match (ours, &change.from, &change.to) {
                    (Some(ours), Some(base), Some(theirs)) => match self.merge_entries(ours, base, theirs) {
                        Ok(entry) => change.to = Some(entry),
                        Err(_) => conflicts.push(change.name()),
                    },
                    _ => conflicts.push(change.name()),
                }
            }
            merged.push(change);
        }
        if !conflicts.is_empty() {
            return Ok(Err(conflicts));
        }
        self.tree_with(tree, &merged).map(Ok)
    }

    fn merge_entries(&self, ours: &TreeEntry, base: &TreeEntry, theirs: &TreeEntry) -> Result<TreeEntry> {
        let folder = tempfile::tempdir()?;
        let mut merge = self.command(["merge-file", "--quiet", "--stdout"]);
        for (name, entry) in [("ours", ours), ("base", base), ("theirs", theirs)] {
            let file = folder.path().join(name);
            fs_err::write(&file, self.command(["cat-file", "blob", &entry.object]).bytes()?)?;
            merge = merge.args([file]);
        }
        let store = self.command(["hash-object", "-w", "--no-filters", "--stdin"]);
        Ok(TreeEntry {
            mode: if theirs.mode == base.mode {
                &ours.mode
            } else {
                &theirs.mode
            }
            .clone(),
            object: store.input(merge.bytes()?).text()?,
        })
    }

    /// Makes the changes on disk. git refuses them all if any file is not as a change expects.
    pub fn change_files(&self, changes: &[TreeChange]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let after = Draft::empty(self)?;
        after.apply(changes)?;
        let before = Draft::empty(self)?;
        before.apply(&changes.iter().map(TreeChange::reversed).collect::<Vec<_>>())?;
        before.command(&["update-index", "-q", "--refresh"]).output()?;
        let switch = [
            "read-tree",
            "-m",
            "-u",
            "--no-recurse-submodules",
            "--no-sparse-checkout",
            &before.tree()?,
            &after.tree()?,
        ];
        before.command(&switch).text().map(drop)
    }

    /// Makes the changes in the user's index, and leaves the rest of it alone.
    pub fn change_index(&self, changes: &[TreeChange]) -> Result<()> {
        self.command(SET_ENTRIES).input(index_info(changes)).text()?;
        self.command(["update-index", "-q", "--refresh"]).output().map(drop)
    }

    /// A tree of the index's entries for these files, as `snapshot` has them.
    pub fn staged_tree(&self, snapshot: &Snapshot, names: &BTreeSet<String>) -> Result<String> {
        let draft = Draft::empty(self)?;
        draft.command(&SET_ENTRIES).input(snapshot.staged(names)).text()?;
        draft.tree()
    }

    /// Gives these paths the entries that `tree` has for them, in the user's index.
    pub fn stage_from(&self, tree: &str, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let reset = self.literal([
            "reset",
            "--quiet",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
            tree,
            "--",
        ]);
        reset
            .input(path_list(paths.iter().map(PathBuf::as_path)))
            .text()
            .map(drop)
    }

    /// For work that the user's hooks have seen already, or will. It is signed if their own commits are.
    pub fn commit_tree(&self, tree: &str, parent: Option<&str>) -> Invocation {
        let signs = self
            .run(["config", "--type=bool", "commit.gpgSign"])
            .is_ok_and(|value| value == "true");
        let commit = self.command(["commit-tree", tree]).args(signs.then_some("-S"));
        commit.args(parent.into_iter().flat_map(|parent| ["-p", parent]))
    }

    /// Moves the branch that is checked out, unless someone else just has. `None` is before the first commit.
    pub fn move_head(&self, from: Option<&str>, to: Option<&str>, reason: &str) -> Result<()> {
        let update = self.command(["update-ref", "-m", reason]);
        match to {
            _ if from == to => Ok(()),
            Some(to) => update.args(["HEAD", to, from.unwrap_or_default()]).text().map(drop),
            None => update.args(["-d", "HEAD"]).args(from).text().map(drop),
        }
    }
}

fn index_info(changes: &[TreeChange]) -> Vec<u8> {
    let mut lines = Vec::new();
    for change in changes {
        // Mode 0 removes the entry, and wants any id of the right length.
        let (mode, entry) = match (&change.to, &change.from) {
            (Some(entry), _) => (entry.mode.as_str(), entry),
            (None, Some(entry)) => ("0", entry),
            (None, None) => continue,
        };
        lines.extend(format!("{mode} {}\t", entry.object).bytes());
        lines.extend(change.path.as_os_str().as_bytes());
        lines.push(0);
    }
    lines
}
