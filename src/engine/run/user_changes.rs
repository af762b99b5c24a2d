//! Saves the user's uncommitted changes before a run, and says afterwards what became of them.

use anyhow::Result;

use crate::engine::context::Context;
use crate::engine::request::Mission;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::state::RunState;
use crate::model::text::listing;
use crate::system::git::saved;

#[derive(Default)]
pub struct UserChanges {
    /// Each file of project content, with its hash.
    files: Vec<(String, u64)>,
    head: Option<String>,
    reference: String,
}

impl UserChanges {
    pub fn save(context: &Context, workspace: &Workspace) -> Result<Self> {
        let Workspace { now, ownership, .. } = workspace;
        let names: Vec<_> = now
            .dirty
            .keys()
            .filter(|name| !ownership.generated.contains(*name))
            .map(String::as_str)
            .collect();
        if names.is_empty() || context.mission == Mission::DryRun {
            return Ok(Self::default());
        }
        let saved = match saved::save(&workspace.git, context.project.git_dir(), now, &names, &context.id) {
            Ok(saved) => saved,
            Err(error) => return Err(error.context("cannot save your uncommitted changes. Commit or stash them")),
        };
        if !saved.too_large.is_empty() {
            let message = format!(
                "Too large to save with your other uncommitted changes: {}",
                listing(&saved.too_large, 5)
            );
            context.recorder.notice(Topic::Warning, message)?;
        }
        // Set-up leaves `.hankrc` uncommitted, for whoever commits first.
        let own = ownership.users.iter().filter(|name| !name.ends_with(".hankrc"));
        let files = own
            .filter_map(|name| Some((name.clone(), now.dirty.get(name)?.hash)))
            .collect();
        Ok(Self {
            files,
            head: now.head.clone(),
            reference: saved.reference,
        })
    }

    pub fn report(&self, context: &Context, workspace: &Workspace) -> Result<()> {
        if self.files.is_empty() {
            return Ok(());
        }
        let (git, now) = (&workspace.git, &workspace.now);
        let before = self.head.clone().map_or_else(|| git.empty_tree(), Ok)?;
        let changed = |head: &String| git.names(["diff", "--name-only", "-z", "--no-renames", &before, head, "--"]);
        let in_commits: std::collections::HashSet<_> =
            now.head.as_ref().map_or(Ok(Vec::new()), changed)?.into_iter().collect();
        let fate = |(name, hash): &(String, u64)| match now.dirty.get(name) {
            Some(file) if file.hash == *hash => None,
            _ if in_commits.contains(name) => Some(0),
            Some(_) => Some(1),
            None => Some(2),
        };
        let fates = [
            "were committed, or overwritten by a commit",
            "were edited further, and are still uncommitted",
            "were lost",
        ];
        for (index, what) in fates.into_iter().enumerate() {
            let names = listing(
                self.files
                    .iter()
                    .filter(|file| fate(file) == Some(index))
                    .map(|(name, _)| name),
                10,
            );
            if !names.is_empty() {
                let restore = how_to_restore(&self.reference);
                context.recorder.notice(
                    Topic::UserChanges,
                    format!("Your own changes to {names} {what}. {restore}"),
                )?;
            }
        }
        Ok(())
    }
}

/// A run that was killed never said what became of them, so the next one says at least where they are.
pub fn recall(context: &Context, workspace: &Workspace, previous: &RunState) -> Result<()> {
    let reference = saved::reference(&previous.run_id);
    if previous.ending.is_some() || previous.run_id.is_empty() || workspace.git.resolve(&reference).is_none() {
        return Ok(());
    }
    let message = format!(
        "The last run was killed. Your uncommitted changes from before it are saved. {}",
        how_to_restore(&reference)
    );
    context.recorder.notice(Topic::UserChanges, message)
}

fn how_to_restore(reference: &str) -> String {
    format!("Get a file back as it was with `git restore --source={reference} -- FILE`.")
}
