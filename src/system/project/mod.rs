//! Finds the project, and names its files.

pub mod backup;
pub mod control;
pub mod lock;
pub mod plan_tree;
pub mod repos;
pub mod settings;
pub mod settings_guard;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::Settings;
use crate::model::text::{digest, one_line};

/// Where a plan may be, in the order they are tried.
pub const PLAN_FILES: [&str; 4] = [
    ".hank/IMPLEMENTATION_PLAN.md",
    ".hank/fix_plan.md",
    "IMPLEMENTATION_PLAN.md",
    "fix_plan.md",
];
const MARKERS: [&str; 6] = [
    ".hankrc",
    ".hank/PROMPT.md",
    ".hank/PROMPT_plan.md",
    PLAN_FILES[0],
    PLAN_FILES[1],
    ".hank/.repos.json",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub root: PathBuf,
    /// The top of the git work tree: `root`, or a folder above it.
    pub work_tree: PathBuf,
    /// This project's folder in the git directory, for what must outlive `rm -rf .hank` and `git clean`.
    pub private_dir: PathBuf,
}

impl Project {
    /// The nearest project at or above `start`, within its git work tree.
    pub fn find(start: &Path) -> Result<Self> {
        Self::find_optional(start)?.with_context(|| {
            format!(
                "no hank project in {} or above it. Run `hank-enable` to set one up, or `hank --goal \"what to build\"`.",
                start.display()
            )
        })
    }

    /// The nearest project, or else the one that the top of the work tree would be once set up.
    pub fn find_or_top(start: &Path) -> Result<Self> {
        match Self::find_optional(start)? {
            Some(project) => Ok(project),
            None => Self::at(&Self::at(start)?.work_tree),
        }
    }

    /// Like [`Self::find`], but a git repository without a project is `None`.
    pub fn find_optional(start: &Path) -> Result<Option<Self>> {
        let here = Self::at(start)?;
        let inside = here
            .root
            .ancestors()
            .take_while(|folder| folder.starts_with(&here.work_tree));
        let git_dir = here.git_dir();
        Ok(inside
            .map(|folder| Self::new(folder, &here.work_tree, git_dir))
            .find(Self::is_enabled))
    }

    /// The project that this folder is, or would be once set up. It must be in a git repository.
    pub fn at(folder: &Path) -> Result<Self> {
        let root = fs_err::canonicalize(folder)?;
        let (work_tree, git_dir) = root
            .ancestors()
            .find_map(|top| Some((top, git_dir_of(top)?)))
            .with_context(|| {
                format!(
                    "{} is not in a git repository. Run `git init` there, or `hank-setup NAME` for a new project.",
                    root.display()
                )
            })?;
        Ok(Self::new(&root, work_tree, &git_dir))
    }

    fn new(root: &Path, work_tree: &Path, git_dir: &Path) -> Self {
        let name = match root.strip_prefix(work_tree) {
            Ok(inner) if inner != Path::new("") => digest(inner.as_os_str().as_encoded_bytes()),
            _ => "root".to_owned(),
        };
        Self {
            root: root.to_owned(),
            work_tree: work_tree.to_owned(),
            private_dir: git_dir.join("hank").join(name),
        }
    }

    fn is_enabled(&self) -> bool {
        // A run that is going on, or crashed, can put back whatever its agent deleted.
        MARKERS.iter().any(|marker| self.root.join(marker).is_file()) || self.guard_marker().exists()
    }

    pub fn git_dir(&self) -> &Path {
        self.private_dir.ancestors().nth(2).unwrap_or(&self.private_dir)
    }

    /// The git directory that all of the repository's worktrees share.
    pub fn common_git_dir(&self) -> PathBuf {
        let link = std::fs::read_to_string(self.git_dir().join("commondir")).unwrap_or_default();
        self.git_dir()
            .join(link.trim())
            .canonicalize()
            .unwrap_or_else(|_| self.git_dir().to_owned())
    }

    /// The folder's name.
    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// What reports call the project: `PROJECT_NAME`, or else the folder's name.
    pub fn title(&self, settings: &Settings) -> String {
        one_line(&settings.project_name.clone().unwrap_or_else(|| self.name()), 200)
    }

    /// A path as the user would type it from the project's root.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    pub fn hankrc(&self) -> PathBuf {
        self.root.join(".hankrc")
    }

    pub fn hank_dir(&self) -> PathBuf {
        self.root.join(".hank")
    }

    pub fn journal(&self) -> PathBuf {
        self.root.join(".hank/audit_log.jsonl")
    }

    pub fn cost_log(&self) -> PathBuf {
        self.root.join(".hank/cost_log.jsonl")
    }

    pub fn status_file(&self) -> PathBuf {
        self.root.join(".hank/status.json")
    }

    pub fn logs_dir(&self) -> PathBuf {
        self.root.join(".hank/logs")
    }

    /// [`Activity`](crate::model::activity::Activity) rows. Started afresh by each run, and when it grows large.
    pub fn live_log(&self) -> PathBuf {
        self.root.join(".hank/logs/live.jsonl")
    }

    pub fn specs_dir(&self) -> PathBuf {
        self.root.join(".hank/specs")
    }

    pub fn repos_file(&self) -> PathBuf {
        self.root.join(".hank/.repos.json")
    }

    /// Exists from the start of a run until it has ended in good order.
    pub fn guard_marker(&self) -> PathBuf {
        self.private_dir.join("guarding")
    }
}

/// Reads `.git` as git does, without the cost of starting it: a folder, or a file that points to one.
pub(super) fn git_dir_of(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    let git_dir = match std::fs::read_to_string(&dot_git) {
        Ok(link) => top.join(link.strip_prefix("gitdir:")?.trim()),
        Err(_) => dot_git,
    };
    git_dir.join("HEAD").exists().then_some(git_dir)
}
