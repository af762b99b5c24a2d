//! Steers a run from outside, through files in the git directory that the run looks at several times a second.

use std::path::PathBuf;

use anyhow::Result;

use crate::system::files::write_atomic;
use crate::system::project::Project;

#[derive(Clone)]
pub struct Control {
    dir: PathBuf,
}

/// Something sent with `--say` that no prompt has carried yet.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Message {
    pub text: String,
    path: PathBuf,
}

impl Control {
    pub fn of(project: &Project) -> Self {
        Self {
            dir: project.private_dir.clone(),
        }
    }

    /// Addressed to one pid, so that a request which comes too late cannot stop the next run.
    pub fn request_stop(&self, pid: u32) -> Result<()> {
        self.raise(&format!("stop-{pid}"))
    }

    pub fn take_stop_request(&self) -> bool {
        self.lower(&format!("stop-{}", std::process::id()))
    }

    /// The run pauses once its current loops have ended.
    pub fn pause(&self) -> Result<()> {
        self.raise("pause")
    }

    /// Returns whether a pause had been asked for.
    pub fn unpause(&self) -> bool {
        self.lower("pause")
    }

    pub fn pause_requested(&self) -> bool {
        self.dir.join("pause").exists()
    }

    pub fn say(&self, text: &str) -> Result<()> {
        let name = format!(
            "{:020}-{}.txt",
            jiff::Timestamp::now().as_nanosecond(),
            std::process::id()
        );
        write_atomic(&self.dir.join("messages").join(name), text)
    }

    /// Oldest first.
    pub fn messages(&self) -> Vec<Message> {
        let entries = std::fs::read_dir(self.dir.join("messages"))
            .into_iter()
            .flatten()
            .flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
        paths.sort();
        paths
            .into_iter()
            .filter_map(|path| {
                Some(Message {
                    text: std::fs::read_to_string(&path).ok()?,
                    path,
                })
            })
            .collect()
    }

    fn raise(&self, flag: &str) -> Result<()> {
        fs_err::create_dir_all(&self.dir)?;
        Ok(fs_err::write(self.dir.join(flag), "")?)
    }

    fn lower(&self, flag: &str) -> bool {
        std::fs::remove_file(self.dir.join(flag)).is_ok()
    }
}

impl Message {
    /// Call once the model has had it.
    pub fn delivered(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
