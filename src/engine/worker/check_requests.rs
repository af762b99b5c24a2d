//! Answers `hank check` while a builder is at work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::SystemTime;

use anyhow::{Result, anyhow};

use crate::agent::Written;
use crate::engine::check::AgentCheck;
use crate::engine::context::{Context, Marks};
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::ending::{Ending, ExitReason};
use crate::policy::scheduler::Job;
use crate::proof::mailbox::{LOOK_EVERY, Mailbox};
use crate::sources::Closing;
use crate::system::commands;
use crate::system::process::stop::Stop;

/// How the agent can run `hank check`. `None` if its permissions do not let it.
pub fn command(context: &Context, job: &Job) -> Option<String> {
    let env = context.child_env(Marks::of(job));
    let root = &context.project.root;
    let own = std::env::current_exe().ok()?.canonicalize().ok()?;
    let on_path = which::which_in("hank", env.get("PATH"), root);
    let line = if on_path.is_ok_and(|found| found.canonicalize().is_ok_and(|found| found == own)) {
        "hank check".to_owned()
    } else {
        format!("{} check", shlex::try_quote(own.to_str()?).ok()?)
    };
    match commands::refusal(&context.rules(job.site), root, root, &line, &env) {
        Some(_) => None,
        None => Some(line),
    }
}

pub struct CheckRequests<'a> {
    pub services: Services<'a>,
    pub job: &'a Job,
    pub record: &'a TaskRecord,
    pub workspace: &'a Workspace,
}

/// Is told of each file that the agent's edit tools write.
pub type OnEdit<'a> = &'a dyn Fn(&Path);

impl CheckRequests<'_> {
    /// `call` runs the agent. A check that is still running when it returns is ended. Also gives the untracked files
    /// that the verify command created.
    pub fn answer_during<T>(&self, call: impl FnOnce(OnEdit) -> T) -> Result<(T, BTreeSet<String>)> {
        let mailbox = Mailbox::open(&self.workspace.root);
        let stop = self.services.context.stop.child();
        let (tell, edits) = mpsc::channel();
        std::thread::scope(|scope| {
            let server = scope.spawn(|| self.serve(&mailbox, edits, &stop));
            let result = call(&move |path| drop(tell.send(path.to_owned())));
            stop.request(Ending::new(ExitReason::Interrupted, "The call has ended.", ""));
            let generated = server.join().map_err(|_| anyhow!("`hank check` failed unexpectedly"))?;
            Ok((result, generated))
        })
    }

    /// Goes on until `edits` is closed.
    fn serve(&self, mailbox: &Mailbox, edits: Receiver<PathBuf>, stop: &Stop) -> BTreeSet<String> {
        let began = SystemTime::now();
        let mut written = Written::default();
        let mut check = None;
        loop {
            match edits.recv_timeout(LOOK_EVERY) {
                Ok(path) => {
                    let _ = self.services.records.note_written(&self.record.key, &path);
                    written.attempted(&path);
                }
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    if let Some(request) = mailbox.next_request() {
                        let check = check.get_or_insert_with(|| self.new_check(stop));
                        if !self.record.in_checkout && self.services.tasks.closing != Closing::PullRequest {
                            check.follow_base(self.services.branches);
                        }
                        mailbox.answer(&request, check.run(&written.confirmed(&self.workspace.root, began)));
                    }
                }
            }
        }
        let mut generated = check.map(AgentCheck::finish).unwrap_or_default();
        // The agent may have gone on working while the suite ran.
        for path in written.confirmed(&self.workspace.root, began) {
            generated.remove(&self.workspace.name_of(&path).unwrap_or_default());
        }
        generated
    }

    fn new_check<'b>(&'b self, stop: &'b Stop) -> AgentCheck<'b> {
        let marks = Marks::of(self.job);
        let workspace = self.workspace.second_view();
        AgentCheck::new(self.services.verifier, self.record.clone(), workspace, marks, stop)
    }
}
