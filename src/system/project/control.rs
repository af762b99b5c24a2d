//! Steers a run from outside, through files in the git directory that the run looks at several times a second.

use std::path::PathBuf;

use anyhow::Result;

use crate::model::text::digest;
use crate::system::files::write_atomic;
use crate::system::project::Project;

const MESSAGES: &str = "messages";
const RETRIES: &str = "retries";

#[derive(Clone)]
pub struct Control {
    dir: PathBuf,
}

/// Something sent with `--say`. It stays on disk until it has been delivered.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Message {
    pub text: String,
    path: PathBuf,
}

/// A task that `--retry` named. It stays on disk until a run has opened the task.
#[derive(Clone, PartialEq)]
pub struct RetryRequest {
    pub key: String,
    pub title: String,
    message: Message,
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
        self.post(MESSAGES, text)
    }

    /// Oldest first.
    pub fn messages(&self) -> Vec<Message> {
        self.waiting_in(MESSAGES)
    }

    /// Asks the run that is going on, or else the next, to open the task with this key again.
    pub fn request_retry(&self, key: &str, title: &str) -> Result<()> {
        self.post(RETRIES, &format!("{key}\n{title}"))
    }

    /// Oldest first.
    pub fn retries(&self) -> Vec<RetryRequest> {
        let read = |message: Message| {
            let (key, title) = message.text.split_once('\n')?;
            Some(RetryRequest {
                key: key.to_owned(),
                title: title.to_owned(),
                message,
            })
        };
        self.waiting_in(RETRIES).into_iter().filter_map(read).collect()
    }

    /// Leaves a note for the next prompt of the task with this key, in whichever run that comes.
    pub fn say_to(&self, key: &str, text: &str) -> Result<()> {
        self.post(&notes_folder(key), text)
    }

    /// Oldest first.
    pub fn messages_to(&self, key: &str) -> Vec<Message> {
        self.waiting_in(&notes_folder(key))
    }

    fn post(&self, folder: &str, text: &str) -> Result<()> {
        let now = jiff::Timestamp::now().as_nanosecond();
        let name = format!("{now:020}-{}.txt", std::process::id());
        write_atomic(&self.dir.join(folder).join(name), text)
    }

    fn waiting_in(&self, folder: &str) -> Vec<Message> {
        let entries = std::fs::read_dir(self.dir.join(folder)).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
        paths.sort();
        let read = |path| {
            let text = std::fs::read_to_string(&path).ok()?;
            Some(Message { text, path })
        };
        paths.into_iter().filter_map(read).collect()
    }

    fn raise(&self, flag: &str) -> Result<()> {
        fs_err::create_dir_all(&self.dir)?;
        Ok(fs_err::write(self.dir.join(flag), "")?)
    }

    fn lower(&self, flag: &str) -> bool {
        std::fs::remove_file(self.dir.join(flag)).is_ok()
    }
}

fn notes_folder(key: &str) -> String {
    format!("notes/{}", digest(key))
}

impl RetryRequest {
    pub fn taken_up(&self) {
        self.message.delivered();
    }
}

impl Message {
    /// Call once the model has had it.
    pub fn delivered(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
