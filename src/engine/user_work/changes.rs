//! The user's uncommitted changes: those from before the run, and those that they make between its calls.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context as _, Result};

use crate::engine::context::Context;
use crate::engine::request::Mission;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::state::RunState;
use crate::model::text::listing;
use crate::system::files::MIB;
use crate::system::git::saved;

/// A file that turned up during verification may be the user's, but a larger one is a tool's.
const LARGEST_GENERATED: u64 = MIB;

pub struct UserChanges<'a> {
    context: &'a Context,
    head: Option<String>,
    /// The hash of each uncommitted file as it was saved, or as an agent left it.
    known: HashMap<String, u64>,
    /// The hashes of the user's project content, as it was saved at the start, and as it was saved since.
    at_start: BTreeMap<String, u64>,
    later: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Committed,
    Edited,
    Stashed,
    Lost,
}

impl<'a> UserChanges<'a> {
    pub fn save(context: &'a Context, workspace: &Workspace) -> Result<Self> {
        let Workspace { now, ownership, .. } = workspace;
        let mut this = Self {
            context,
            head: now.head.clone(),
            known: HashMap::new(),
            at_start: BTreeMap::new(),
            later: BTreeMap::new(),
        };
        let mut names: Vec<_> = now.dirty.keys().map(String::as_str).collect();
        names.retain(|name| !ownership.generated.contains(*name));
        if names.is_empty() || context.mission == Mission::DryRun {
            return Ok(this);
        }
        let too_large = saved::save(&workspace.git, now, &names, &context.id)
            .context("cannot save your uncommitted changes. Commit or stash them")?;
        if !too_large.is_empty() {
            let message = format!(
                "Too large to save with your other uncommitted changes: {}",
                listing(&too_large, 5)
            );
            context.recorder.notice(Topic::Warning, message)?;
        }
        for name in names {
            let hash = now.dirty[name].hash;
            this.known.insert(name.to_owned(), hash);
            // Set-up leaves `.hankrc` uncommitted, for whoever commits first.
            if ownership.users.contains(name) && !name.ends_with(".hankrc") {
                this.at_start.insert(name.to_owned(), hash);
            }
        }
        Ok(this)
    }

    /// Saves whatever has changed while no agent was at work. hank cannot tell the user's hand from the verify command's.
    pub fn save_new(&mut self, workspace: &Workspace) -> Result<()> {
        let mut names = Vec::new();
        for (name, file) in &workspace.now.dirty {
            let is_new = file.hash != 0 && self.known.get(name) != Some(&file.hash) && workspace.is_content(name);
            if is_new && !is_tools_output(workspace, name) {
                names.push(name.as_str());
            }
        }
        if names.is_empty() || self.context.mission == Mission::DryRun {
            return Ok(());
        }
        saved::save_later(&workspace.git, &workspace.now, &names, &self.context.id)
            .context("cannot save your uncommitted changes. Commit or stash them")?;
        for name in names {
            let file = &workspace.now.dirty[name];
            self.known.insert(name.to_owned(), file.hash);
            self.at_start.remove(name);
            if !workspace.ownership.left.contains(name) {
                self.later.insert(name.to_owned(), file.hash);
            }
        }
        Ok(())
    }

    pub fn note_agents(&mut self, workspace: &Workspace) {
        let files = workspace.now.dirty.iter();
        self.known = files.map(|(name, file)| (name.clone(), file.hash)).collect();
    }

    pub fn report(&self, workspace: &Workspace) -> Result<()> {
        let context = self.context;
        let reference = saved::reference(&context.id);
        for (fate, names) in self.fates(workspace, &self.at_start, &reference)? {
            let restore = saved::how_to_restore(&reference);
            let what = match fate {
                Fate::Committed => format!("were committed, or overwritten by a commit. {restore}"),
                Fate::Edited => format!("were edited further, and are still uncommitted. {restore}"),
                Fate::Stashed => "were stashed. Get them back with `git stash pop`.".to_owned(),
                Fate::Lost => format!("were lost. {restore}"),
            };
            let message = format!("Your own changes to {} {what}", listing(names, 10));
            context.recorder.notice(Topic::UserChanges, message)?;
        }

        let reference = saved::later_reference(&context.id);
        let mut fates = self.fates(workspace, &self.later, &reference)?;
        let gone = fates.remove(&Fate::Lost).unwrap_or_default();
        if gone.is_empty() {
            return Ok(());
        }
        let message = format!(
            "These changed while no agent was at work, so they may be yours, and were later deleted or overwritten: {}. {}",
            listing(gone, 10),
            saved::how_to_restore(&reference)
        );
        context.recorder.notice(Topic::UserChanges, message)
    }

    /// Those of the files that are no longer as `reference` has them.
    fn fates<'b>(
        &self,
        workspace: &Workspace,
        files: &'b BTreeMap<String, u64>,
        reference: &str,
    ) -> Result<BTreeMap<Fate, Vec<&'b String>>> {
        let Workspace { git, now, .. } = workspace;
        let mut changed: Vec<_> = files.keys().collect();
        changed.retain(|&name| now.dirty.get(name).is_none_or(|file| file.hash != files[name]));
        let mut fates = BTreeMap::<_, Vec<_>>::new();
        if changed.is_empty() {
            return Ok(fates);
        }
        let before = git.tree_or_empty(self.head.as_deref())?;
        let after = git.tree_or_empty(now.head.as_deref())?;
        let committed: HashSet<_> = git.tree_changes(&before, &after)?.iter().map(|it| it.name()).collect();
        let stashed = saved::stashed(git, reference, &changed)?;
        for name in changed {
            let fate = if stashed.contains(name) {
                Fate::Stashed
            } else if committed.contains(name) {
                Fate::Committed
            } else if now.dirty.contains_key(name) {
                Fate::Edited
            } else {
                Fate::Lost
            };
            fates.entry(fate).or_default().push(name);
        }
        Ok(fates)
    }
}

fn is_tools_output(workspace: &Workspace, name: &str) -> bool {
    let is_large = |found: std::fs::Metadata| found.len() > LARGEST_GENERATED;
    workspace.ownership.generated.contains(name) && workspace.git.dir.join(name).symlink_metadata().is_ok_and(is_large)
}

/// A run that was killed never said what became of them, so the next one says at least where they are.
pub fn recall(context: &Context, workspace: &Workspace, previous: &RunState) -> Result<()> {
    if previous.ending.is_some() || previous.run_id.is_empty() {
        return Ok(());
    }
    let saved = [
        ("before", saved::reference(&previous.run_id)),
        ("during", saved::later_reference(&previous.run_id)),
    ];
    for (when, reference) in saved {
        if workspace.git.resolve(&reference).is_some() {
            let message = format!(
                "The last run was killed. Your uncommitted changes from {when} it are saved. {}",
                saved::how_to_restore(&reference)
            );
            context.recorder.notice(Topic::UserChanges, message)?;
        }
    }
    Ok(())
}
