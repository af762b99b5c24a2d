//! Brings work that waits on a task's branch into the user's checkout, on top of whatever has landed since.

use std::collections::BTreeSet;

use anyhow::Result;

use super::repositories;
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::text::{listing, one_line};
use crate::policy::authorship::AGENT_ACTION;
use crate::policy::ownership::Actor;
use crate::system::git::trees::TreeChange;
use crate::system::git::worktree::is_unfinished;

/// The branch's commits, made again on the user's branch.
struct Replay {
    head: Option<String>,
    /// With the unfinished work too, which is not committed.
    tree: String,
    /// Files whose changes were left out, because the user has uncommitted ones there.
    left_out: BTreeSet<String>,
}

/// Does nothing if the task has no branch. Returns notes for the first prompt.
pub fn bring_back(
    services: Services,
    workspace: &mut Workspace,
    earlier: Option<TaskRecord>,
    record: &mut TaskRecord,
) -> Result<Vec<String>> {
    let branches = services.branches;
    let Some(tip) = branches.tip(&record.branch) else {
        return Ok(Vec::new());
    };
    let base = earlier.as_ref().and_then(|earlier| earlier.base.as_deref());
    let fork = branches.fork_point("HEAD", &record.branch, base);
    let was_claimed =
        earlier.as_ref().is_some_and(|earlier| earlier.claimed) || branches.is_offered(&record.branch, &tip);
    services.context.wait_for_locks()?;
    // Should hank be killed halfway, what differs from `HEAD` must count as the task's, and not as the user's.
    record.calling = true;
    record.plan = services.tasks.latest().texts;
    services.records.save(record)?;
    let brought = replay(workspace, fork.as_deref(), &tip)?.and_then(|replay| match check_out(workspace, &replay) {
        Ok(changes) => Ok((changes, replay.left_out)),
        Err(error) => Err(one_line(&format!("{error:#}"), 300)),
    });
    record.calling = false;
    let (changes, left_out) = match brought {
        Ok(brought) => brought,
        Err(why) => {
            let branch = &record.branch;
            let note = format!(
                "Earlier work on the task is on the branch `{branch}`. It no longer applies ({why}), so read it and do the task afresh."
            );
            return Ok(vec![note]);
        }
    };
    repositories::bring_back(services, &workspace.git, &record.branch, &tip, &changes)?;
    workspace.look(Actor::Agent)?;
    record.changed = true;
    record.claimed = was_claimed && left_out.is_empty();
    record.unjudged = record.claimed;
    let mut notes =
        vec!["An earlier run began this task, and its work is here. Read `git log`, and go on from there.".to_owned()];
    notes.extend(earlier.and_then(|earlier| record.inherit(earlier)));
    services.records.save(record)?;
    let kept = branches.retire(&record.branch)?.unwrap_or_default();
    if !left_out.is_empty() {
        let names = listing(&left_out, 10);
        notes.push(format!(
            "Its changes to {names} were left out, as the user has uncommitted ones there. They are in {kept}."
        ));
    }
    Ok(notes)
}

/// The error says why the work does not apply. Ticks and notes stay behind: the checkout has its own.
fn replay(workspace: &Workspace, fork: Option<&str>, tip: &str) -> Result<Result<Replay, String>> {
    let git = &workspace.git;
    let mut replay = Replay {
        head: workspace.now.head.clone(),
        tree: git.tree_or_empty(workspace.now.head.as_deref())?,
        left_out: BTreeSet::new(),
    };
    let range = fork.map_or(tip.to_owned(), |fork| format!("{fork}..{tip}"));
    let format = "--format=%H%x01%P%x01%an%x01%ae%x01%aI%x01%s%x01%B";
    let log = git.run([
        "log",
        "-z",
        "--no-show-signature",
        "--first-parent",
        "--reverse",
        format,
        &range,
        "--",
    ])?;
    for entry in log.split_terminator('\0') {
        let [commit, parents, name, email, date, subject, message] = entry.splitn(7, '\x01').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let parent = git.tree_or_empty(parents.split_whitespace().next())?;
        let mut changes = git.tree_changes(&parent, commit)?;
        changes.retain(|change| {
            let name = change.name();
            let is_users = workspace.ownership.users.contains(&name);
            let is_ignored = change.from.is_none()
                && git.dir.join(&change.path).is_file()
                && !workspace.now.dirty.contains_key(&name)
                && git
                    .ignored([change.path.as_path()])
                    .is_ok_and(|found| !found.is_empty());
            if is_users && !name.ends_with(".hankrc") {
                replay.left_out.insert(name.clone());
            }
            workspace.is_content(&name) && !is_users && !is_ignored
        });
        let tree = match git.merge_changes(&replay.tree, &parent, changes)? {
            Ok(tree) => tree,
            Err(paths) => return Ok(Err(format!("it conflicts in {}", listing(&paths, 10)))),
        };
        if tree != replay.tree && !is_unfinished(subject) {
            let commit = git.commit_tree(&tree, replay.head.as_deref()).input(message);
            let commit = commit.env("GIT_AUTHOR_NAME", name).env("GIT_AUTHOR_EMAIL", email);
            replay.head = Some(commit.env("GIT_AUTHOR_DATE", date).text()?);
        }
        replay.tree = tree;
    }
    Ok(Ok(replay))
}

/// Returns what changed on disk.
fn check_out(workspace: &Workspace, replay: &Replay) -> Result<Vec<TreeChange>> {
    let git = &workspace.git;
    let head = workspace.now.head.as_deref();
    let before = git.tree_or_empty(head)?;
    let changes = git.tree_changes(&before, &replay.tree)?;
    git.change_files(&changes)?;
    git.change_index(&git.tree_changes(&before, &git.tree_or_empty(replay.head.as_deref())?)?)?;
    let reason = format!("{AGENT_ACTION}: take up earlier work");
    git.move_head(head, replay.head.as_deref(), &reason)?;
    Ok(changes)
}
