//! A copy of the work tree in the temporary folder, in which files can be put back as the base had them.
//!
//! It is a clone that borrows the repository's objects, so the repository knows nothing of it and a kill leaves nothing
//! there.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use walkdir::WalkDir;

use super::changes::{Change, Changes};
use super::claim::CopyCommand;
use crate::system::files::scratch_folder::ScratchFolder;
use crate::system::git::Git;
use crate::system::git::ignored::{IgnoredFiles, environment_for, relocate_text};
use crate::system::git::snapshot::stamp;
use crate::system::process::stop::Stop;

/// When one of these changes, what is installed has changed too.
const DEPENDENCY_LISTS: [&str; 6] = [
    "package.json",
    "lock.json",
    "lock.yaml",
    ".lock",
    "pyproject.toml",
    "requirements.txt",
];

/// Made when it is first needed, and brought up to date after that, so that what was built in it stays.
#[derive(Default)]
pub struct ProjectCopy {
    made: Option<Made>,
}

struct Made {
    folder: ScratchFolder,
    source: PathBuf,
    top: PathBuf,
    copied: HashMap<PathBuf, Stamps>,
}

#[derive(PartialEq)]
struct Stamps {
    original: Option<u64>,
    copy: Option<u64>,
}

impl ProjectCopy {
    pub fn discard(&mut self) {
        self.made = None;
    }

    /// Makes it hold the work tree as it is, but the changed files whose names `is_restored` accepts as the base had
    /// them. Gives the way to run `command_line` there.
    pub(super) fn prepare(
        &mut self,
        changes: &Changes,
        is_restored: impl Fn(&str) -> bool,
        command_line: &str,
        stop: &Stop,
    ) -> Result<CopyCommand> {
        let project = &changes.project;
        let reusable = self
            .made
            .take()
            .filter(|made| made.source == project.work_tree && made.has_dependencies());
        let mut made = reusable.map_or_else(|| Made::new(&project.work_tree), Ok)?;
        made.update(changes, stop)?;
        IgnoredFiles::of(project)?.copy_into(&made.top, stop)?;
        made.restore(changes, is_restored)?;

        let top = self.made.insert(made).top.clone();
        let mut variables = environment_for(&project.work_tree, &top);
        // Python would take a file that is swapped within a second for the one that it compiled.
        variables.push(("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
        Ok(CopyCommand {
            line: relocate_text(command_line, &project.work_tree, &top),
            root: top
                .join(project.root.strip_prefix(&project.work_tree)?)
                .components()
                .collect(),
            top,
            variables,
        })
    }
}

impl Made {
    fn new(source: &Path) -> Result<Self> {
        let folder = ScratchFolder::new("copy")?;
        let top = folder
            .path()
            .join("copy")
            .join(source.file_name().unwrap_or(OsStr::new("project")));
        let clone = Git::new(source).command(["clone", "--quiet", "--shared", "--no-checkout", "--template=", "."]);
        clone.args([&top]).bytes()?;
        Git::new(&top).run(["read-tree", "HEAD"])?;
        Ok(Self {
            folder,
            source: source.to_owned(),
            top,
            copied: HashMap::new(),
        })
    }

    fn has_dependencies(&self) -> bool {
        let is_list = |path: &Path| {
            let name = path.to_string_lossy();
            DEPENDENCY_LISTS.iter().any(|end| name.ends_with(end)) && !name.ends_with("Cargo.lock")
        };
        let mut lists = self.copied.iter().filter(|(path, _)| is_list(path));
        lists.all(|(path, stamps)| stamps.original == self.stamps(path).original)
    }

    fn stamps(&self, path: &Path) -> Stamps {
        let stamp_in = |top: &Path| Some(stamp(b"", &top.join(path).symlink_metadata().ok()?));
        Stamps {
            original: stamp_in(&self.source),
            copy: stamp_in(&self.top),
        }
    }

    fn update(&mut self, changes: &Changes, stop: &Stop) -> Result<()> {
        let list = Git::new(&self.source).command(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
        let mut listed: BTreeSet<_> = list.paths()?.into_iter().collect();
        listed.extend(changes.files.keys().cloned());
        let paths: BTreeSet<_> = listed.iter().flat_map(|path| files_at(&self.source, path)).collect();
        let mut earlier = std::mem::take(&mut self.copied);
        let kept: Vec<_> = paths.iter().map(|path| earlier.remove(path)).collect();
        for gone in earlier.keys() {
            self.remove(gone);
        }
        for (path, kept) in paths.into_iter().zip(kept) {
            stop.check()?;
            if kept != Some(self.stamps(&path)) {
                self.remove(&path);
                copy_file(&self.source.join(&path), &self.top.join(&path))?;
            }
            let stamps = self.stamps(&path);
            self.copied.insert(path, stamps);
        }
        self.remove_strays();
        Ok(())
    }

    /// An earlier run of the tests, or an agent that found the copy, may have left files that change the next run.
    fn remove_strays(&self) {
        let folders: BTreeSet<_> = self.copied.keys().flat_map(|path| path.ancestors().skip(1)).collect();
        for folder in folders {
            let entries = std::fs::read_dir(self.top.join(folder)).into_iter().flatten().flatten();
            for path in entries.map(|entry| folder.join(entry.file_name())) {
                if self.source.join(&path).symlink_metadata().is_err() {
                    self.remove(&path);
                }
            }
        }
    }

    fn restore(&mut self, changes: &Changes, is_restored: impl Fn(&str) -> bool) -> Result<()> {
        let mut paths_by_tree: HashMap<&str, BTreeSet<&Path>> = HashMap::new();
        for (path, change) in changes
            .files
            .iter()
            .filter(|(path, _)| is_restored(&changes.name_of(path)))
        {
            self.remove(path);
            if let Change::Edited(tree) = change {
                paths_by_tree.entry(tree).or_default().insert(path);
                // The next update then replaces or removes it.
                let stamps = self.stamps(path);
                self.copied.insert(path.clone(), stamps);
            } else if let Change::Script(text) = change {
                write_script(&self.top.join(path), text)?;
            }
        }
        // The user's repository writes them, so that its filters apply, from an index that is not its own.
        let index = self.folder.path().join("base-index");
        let git = |args: &[&str]| Git::new(&self.source).command(args).env("GIT_INDEX_FILE", &index);
        let prefix = format!("--prefix={}/", self.top.display());
        for (tree, paths) in paths_by_tree {
            git(&["-c", "core.splitIndex=false", "read-tree", tree]).bytes()?;
            let mut present = git(&["ls-files", "-z"]).paths()?;
            present.retain(|path| paths.contains(path.as_path()));
            let names = present.iter().map(|path| [path.as_os_str().as_bytes(), b"\0"].concat());
            git(&["checkout-index", "--force", "-z", "--stdin", &prefix])
                .input(names.flatten().collect::<Vec<_>>())
                .bytes()?;
        }
        Ok(())
    }

    /// Leaves alone what lies beyond a link, which may be the user's.
    fn remove(&self, path: &Path) {
        let full = self.top.join(path);
        if full
            .parent()
            .is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder))
        {
            let _ = std::fs::remove_file(full);
        }
    }
}

/// The file itself if it exists, or the files of a submodule or another repository.
fn files_at(top: &Path, path: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(top.join(path)).follow_root_links(false).into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != ".git").flatten();
    let files = entries.filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink());
    let own = files.filter(|file| {
        file.path()
            .parent()
            .is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it))
    });
    own.filter_map(|file| Some(file.path().strip_prefix(top).ok()?.to_owned()))
        .collect()
}

fn write_script(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = std::fs::File::options()
        .write(true)
        .create_new(true)
        .mode(0o755)
        .open(path)?;
    file.write_all(text.as_bytes())
}

fn copy_file(original: &Path, copy: &Path) -> std::io::Result<()> {
    fs_err::create_dir_all(copy.parent().unwrap_or(copy))?;
    if original.is_symlink() {
        return fs_err::os::unix::fs::symlink(fs_err::read_link(original)?, copy);
    }
    // Creating it first fails if the name is still taken, where copying would write through a link.
    fs_err::File::create_new(copy)?;
    fs_err::copy(original, copy)?;
    // Build tools go by the time, which a clone of the file keeps.
    std::fs::File::open(copy)?.set_modified(SystemTime::now())
}
