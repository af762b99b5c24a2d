//! Chooses the files that a copy of the project needs. Build output, caches and data stay behind.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::system::git::Git;
use crate::system::git::exclude::is_record;
use crate::system::project::Project;

/// Names more files, in the syntax of `.gitignore`.
const INCLUDE_FILE: &str = ".worktreeinclude";

const NAMES: [&str; 25] = [
    ".bundle",
    ".cargo",
    ".direnv",
    ".npmrc",
    ".nvmrc",
    ".python-version",
    ".tool-versions",
    ".yarn",
    ".yarnrc.yml",
    "Cargo.lock",
    "Gemfile.lock",
    "Pods",
    "__pypackages__",
    "_version.py",
    "bower_components",
    "composer.lock",
    "deps",
    "go.work",
    "go.work.sum",
    "package-lock.json",
    "pnpm-lock.yaml",
    "poetry.lock",
    "uv.lock",
    "vendor",
    "yarn.lock",
];
const HOOK_FILES: [&str; 4] = [
    ".husky",
    ".pre-commit-config.yaml",
    "lefthook-local.yml",
    "lefthook.yml",
];
const PREFIXES: [&str; 2] = [".env", ".pnp."];
/// What an editable install leaves among the sources.
const SUFFIXES: [&str; 2] = [".egg-info", ".so"];

pub fn select(project: &Project) -> Result<Vec<PathBuf>> {
    let git = Git::new(&project.work_tree);
    let status = git.command(["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"]);
    let status = status.args(["--ignored=matching", "--untracked-files=all"]).bytes()?;
    let hooks = hooks_folder(&git);
    let mut selected = BTreeSet::new();
    let mut untracked = HashSet::new();
    for entry in status.split(|&byte| byte == 0) {
        let Some((mark @ (b"!! " | b"?? "), name)) = entry.split_at_checked(3) else {
            continue;
        };
        let path: PathBuf = Path::new(OsStr::from_bytes(name)).components().collect();
        // These count even where nobody has told git to ignore them.
        let installed = path.ancestors().filter(|above| holds_packages(&git.dir, above)).last();
        if let Some(folder) = installed {
            selected.insert(folder.to_owned());
        }
        let is_hook = HOOK_FILES.iter().any(|name| path.starts_with(name))
            || hooks.as_ref().is_some_and(|hooks| path.starts_with(hooks));
        if is_hook || mark == b"!! " && path.iter().any(is_needed) {
            selected.insert(path.clone());
        }
        untracked.insert(path);
    }
    let named = included(project)?.into_iter().chain(hooks);
    selected.extend(named.filter(|path| path.ancestors().any(|above| untracked.contains(above))));
    selected.retain(|path| !is_record(&path.to_string_lossy()));
    // A folder sorts just before what is in it.
    let mut selected: Vec<_> = selected.into_iter().collect();
    selected.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(selected)
}

/// Where the hooks are, if each work tree has its own.
fn hooks_folder(git: &Git) -> Option<PathBuf> {
    let setting = git.hooks_folder().ok()?;
    let folder: PathBuf = setting.iter().filter(|part| *part != ".").collect();
    let is_inside = folder.is_relative() && folder.iter().all(|part| part != ".." && part != ".git");
    (is_inside && folder != Path::new("")).then_some(folder)
}

/// Whether this is `node_modules` or a virtual environment.
pub fn holds_packages(top: &Path, path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name == "node_modules" || top.join(path).join("pyvenv.cfg").exists())
}

fn is_needed(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    NAMES.contains(&&*name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

fn included(project: &Project) -> Result<Vec<PathBuf>> {
    let folders = [&project.work_tree, &project.root];
    if !folders.iter().any(|folder| folder.join(INCLUDE_FILE).is_file()) {
        return Ok(Vec::new());
    }
    let list = Git::new(&project.work_tree).command(["ls-files", "-z", "--others", "--ignored"]);
    list.args([format!("--exclude-per-directory={INCLUDE_FILE}")]).paths()
}
