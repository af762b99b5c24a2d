//! Commits hank's own edits, and nothing else that is uncommitted in the same files.

mod reapply;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use self::reapply::reapply;
use super::Git;
use super::head::operation_in_progress;
use crate::model::file_edit::FileEdit;
use crate::system::project::Project;

/// One file's edits, in the order they were made.
struct EditedFile<'a> {
    /// From the top of the work tree.
    path: PathBuf,
    edits: Vec<&'a FileEdit>,
}

/// A version of a file, as a tree or the index lists it.
#[derive(Clone, PartialEq)]
struct Entry {
    mode: String,
    object: String,
}

/// What a commit of the edits changes, as input for `git update-index --index-info`.
#[derive(Default)]
struct Updates {
    commit: Vec<u8>,
    index: Vec<u8>,
    undo_index: Vec<u8>,
}

impl Git {
    /// Commits these edits alone, through the user's hooks. Their other changes stay staged or unstaged as they were.
    /// An untracked file stays out, unless it is new and comes with tracked ones.
    pub fn commit_edits(&self, edits: &[FileEdit], message: &str) -> Result<()> {
        let project = Project::at(&self.dir)?;
        let git = Git::new(&project.work_tree);
        let files = by_file(edits, &project.work_tree);
        if files.is_empty() {
            return Ok(());
        }
        if let Some(operation) = operation_in_progress(&git.dir) {
            bail!("a `git {operation}` is in progress. Finish or abort it.");
        }
        if !git.hold_nothing_else(&files)? {
            return git.commit_apart(&files, message, project.git_dir());
        }
        let commit = git.with_hooks(["commit", "--quiet", "--only", "-m", message, "--"]);
        commit.args(files.iter().map(|file| literal(&file.path))).text()?;
        Ok(())
    }

    /// As [`Self::commit_edits`], on top of the files of `start`, a child of `HEAD` that the index already agrees with.
    pub fn commit_tree_with_edits(&self, start: &str, edits: &[FileEdit], message: &str) -> Result<()> {
        let project = Project::at(&self.dir)?;
        let updates = self.updates_for(&by_file(edits, &project.work_tree), start)?;
        let head = self.run(["rev-parse", &format!("{start}^")])?;
        if !self.commit_updates(&head, start, updates, message, project.git_dir())? {
            bail!("a commit was made meanwhile");
        }
        Ok(())
    }

    /// Whether the edits are all that these files differ by, from `HEAD` and from the index.
    fn hold_nothing_else(&self, files: &[EditedFile]) -> Result<bool> {
        let mut names = Vec::new();
        let mut expected = Vec::new();
        for file in files {
            let [edit] = file.edits[..] else { return Ok(false) };
            for version in ["HEAD:", ":0:"] {
                names.extend([version.as_bytes(), file.path.as_os_str().as_bytes(), b"\n"].concat());
                expected.extend([format!("{}\n", edit.before.len()).as_bytes(), &edit.before, b"\n"].concat());
            }
        }
        let found = self
            .command(["cat-file", "--batch=%(objectsize)"])
            .input(names)
            .bytes()?;
        let mut edits = files.iter().flat_map(|file| &file.edits);
        Ok(found == expected && edits.all(|edit| std::fs::read(&edit.path).is_ok_and(|now| now == edit.after)))
    }

    /// Commits from an index of its own, which holds `HEAD` and the edits.
    fn commit_apart(&self, files: &[EditedFile], message: &str, git_dir: &Path) -> Result<()> {
        let Some(head) = self.resolve("HEAD") else {
            return Ok(());
        };
        let updates = self.updates_for(files, &head)?;
        if updates.commit.is_empty() || self.commit_updates(&head, &head, updates, message, git_dir)? {
            return Ok(());
        }
        self.commit_apart(files, message, git_dir)
    }

    /// Commits the files of `start` with these updates. False, with no commit made, if `HEAD` was no longer `head`.
    fn commit_updates(&self, head: &str, start: &str, updates: Updates, message: &str, git_dir: &Path) -> Result<bool> {
        let scratch = tempfile::tempdir_in(git_dir)?;
        let index = scratch.path().join("index");
        let mut output = OsString::from("--index-output=");
        output.push(&index);
        let read = self.command(["read-tree", "--reset", "--no-recurse-submodules"]);
        read.args([&output]).args([start]).text()?;
        let update = || self.command(["update-index", "--add", "-z", "--index-info"]);
        update().env("GIT_INDEX_FILE", &index).input(updates.commit).text()?;
        // The user's index goes first: were it behind `HEAD`, their next commit would undo this one.
        update().input(updates.index).text()?;
        let commit = self.with_hooks(["commit", "--quiet", "-m", message]);
        if let Err(refusal) = commit.env("GIT_INDEX_FILE", &index).text() {
            update().input(updates.undo_index).text()?;
            return Err(refusal);
        }
        let made = self.run(["log", "-1", "--no-show-signature", "--format=%H %P%n%s"])?;
        if let Some((ids, subject)) = made.split_once('\n')
            && let Some((commit, parent)) = ids.split_once(' ')
            && parent != head
            && message.lines().next() == Some(subject)
        {
            // The user committed meanwhile, and this commit's files are from before that.
            self.run(["update-ref", "HEAD", parent, commit])?;
            return Ok(false);
        }
        Ok(true)
    }

    fn updates_for(&self, files: &[EditedFile], head: &str) -> Result<Updates> {
        let mut updates = Updates::default();
        let mut new_files = Vec::new();
        for file in files {
            let Some(committed) = self.entry(&["ls-tree", head], &file.path)? else {
                new_files.extend(file.edits[0].before.is_empty().then_some(file));
                continue;
            };
            let edited = self.edited(&committed, file)?;
            if edited == committed {
                continue;
            }
            updates.commit.extend(edited.line(&file.path));
            if let Some(staged) = self.entry(&["ls-files", "--stage"], &file.path)? {
                let restaged = if staged == committed {
                    edited
                } else {
                    self.edited(&staged, file)?
                };
                updates.index.extend(restaged.line(&file.path));
                updates.undo_index.extend(staged.line(&file.path));
            }
        }
        if !updates.commit.is_empty() {
            for file in new_files {
                self.add_new(file, &mut updates)?;
            }
        }
        Ok(updates)
    }

    fn add_new(&self, file: &EditedFile, updates: &mut Updates) -> Result<()> {
        let ignored = self
            .command(["check-ignore", "--quiet", "--"])
            .args([&file.path])
            .text();
        if ignored.is_ok() {
            return Ok(());
        }
        let mut entry = Entry {
            mode: "100644".to_owned(),
            object: self.store(file.applied_to(Vec::new()), Some(&file.path))?,
        };
        updates.commit.extend(entry.line(&file.path));
        updates.index.extend(entry.line(&file.path));
        // This mode removes the entry.
        entry.mode = "0".to_owned();
        updates.undo_index.extend(entry.line(&file.path));
        Ok(())
    }

    /// The file's entry in what `ls-tree` or `ls-files --stage` lists.
    fn entry(&self, list: &[&str], path: &Path) -> Result<Option<Entry>> {
        let listed = self.command(list).args(["--"]).args([literal(path)]).text()?;
        let description = listed.split('\t').next().unwrap_or_default();
        Ok(match description.split(' ').collect::<Vec<_>>()[..] {
            [mode, "blob", object] | [mode, object, "0"] => Some(Entry {
                mode: mode.to_owned(),
                object: object.to_owned(),
            }),
            _ => None,
        })
    }

    fn edited(&self, entry: &Entry, file: &EditedFile) -> Result<Entry> {
        let stored = self.command(["cat-file", "blob", &entry.object]).bytes()?;
        let read = self.command(["cat-file", "--filters", "--path"]).args([&file.path]);
        let checked_out = read.args([&entry.object]).bytes()?;
        // git must not convert the line endings of a file that was committed without that.
        let filtered_as = (checked_out != stored).then_some(file.path.as_path());
        Ok(Entry {
            mode: entry.mode.clone(),
            object: self.store(file.applied_to(checked_out), filtered_as)?,
        })
    }

    fn store(&self, content: Vec<u8>, filtered_as: Option<&Path>) -> Result<String> {
        let store = self.command(["hash-object", "-w", "--stdin"]);
        let filters = filtered_as.map(|path| [OsStr::new("--path"), path.as_os_str()]);
        store.args(filters.into_iter().flatten()).input(content).text()
    }
}

impl EditedFile<'_> {
    fn applied_to(&self, mut content: Vec<u8>) -> Vec<u8> {
        for edit in &self.edits {
            content = reapply(&edit.before, &edit.after, &content);
        }
        content
    }
}

impl Entry {
    fn line(&self, path: &Path) -> Vec<u8> {
        let description = format!("{} {}\t", self.mode, self.object);
        [description.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat()
    }
}

/// Follows symbolic links, and leaves out files that are outside the work tree.
fn by_file<'a>(edits: &'a [FileEdit], top: &Path) -> Vec<EditedFile<'a>> {
    let mut files: Vec<EditedFile> = Vec::new();
    for edit in edits.iter().filter(|edit| edit.before != edit.after) {
        let real = edit.path.canonicalize().unwrap_or_else(|_| edit.path.clone());
        let Ok(path) = real.strip_prefix(top) else { continue };
        match files.iter_mut().find(|file| file.path == path) {
            Some(file) => file.edits.push(edit),
            None => files.push(EditedFile {
                path: path.to_owned(),
                edits: vec![edit],
            }),
        }
    }
    files
}

/// Unlike `GIT_LITERAL_PATHSPECS`, this does not reach hooks.
fn literal(path: &Path) -> OsString {
    let mut pathspec = OsString::from(":(literal)");
    pathspec.push(path);
    pathspec
}
