//! Prepares a GitHub repository to be the project's queue.

use anyhow::{Context, Result};

use crate::policy::issue_queue::{LABELS, QUEUED};
use crate::sources::github::queue::{Queue, explain};
use crate::system::console;
use crate::system::git::Git;
use crate::system::github::{Access, Client, RetryingClient};
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::project::settings;

/// Whether the project has a repository on GitHub and a token for it. Makes no request.
pub fn available(project: &Project) -> bool {
    access(project).is_ok()
}

/// Creates the labels, and returns the trusted issues that carry `label`, as task titles.
pub fn enable(project: &Project, label: Option<&str>) -> Result<Vec<String>> {
    let label = label.unwrap_or(QUEUED);
    let client = Client::new(access(project)?, Stop::default())?;
    let mut queue = Queue::new(RetryingClient::new(client, |reason, until| {
        console::say(format_args!("Waiting until {until:.0}: {reason}."));
        Ok(Stop::default().sleep_until(until)?)
    }));
    queue.connect(project)?;
    // What is remembered between runs is about the label `hank` alone.
    if label != QUEUED {
        queue.saved.never_save();
    }
    queue
        .github
        .attempt(create_labels)
        .context("cannot create hank's labels, which takes write access")?;
    let found = queue.read(label, usize::MAX, |_| false)?;
    for (_, message) in explain(&found.skipped, label) {
        console::warn(message);
    }
    Ok(found
        .ready
        .iter()
        .map(|issue| format!("[#{}] {}", issue.number, issue.headline()))
        .collect())
}

fn access(project: &Project) -> Result<Access> {
    // The API's address never comes from `.hankrc`, which may be missing or about to be replaced.
    let settings = settings::load_with(&project.root, "", &[])?.settings;
    Access::find(&Git::new(&project.root), settings.github_api_url.as_deref())
}

/// Labels that exist, in whatever letter case, keep their colours.
fn create_labels(client: &mut Client) -> Result<()> {
    let existing = client.labels()?;
    let mut missing = LABELS
        .iter()
        .filter(|(name, ..)| !existing.iter().any(|label| label.name.eq_ignore_ascii_case(name)));
    missing.try_for_each(|(name, color, description)| client.create_label(name, color, description))
}
