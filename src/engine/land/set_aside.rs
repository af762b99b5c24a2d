//! Takes a task's work out of the user's checkout, and leaves everyone else's where it is.
//!
//! All is worked out in trees first, and the work is on its branch before any file changes.

use anyhow::Result;

use super::repositories;
use super::retreat::{self, Obstacle, Retreat};
use super::test_setup;
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::text::{clip, listing, one_line};
use crate::policy::authorship::AGENT_ACTION;
use crate::policy::ownership::Actor;
use crate::policy::scheduler::Kept;
use crate::system::git::trees::TreeChange;
use crate::system::git::worktree::UNFINISHED;
use crate::system::git::{Draft, Git};

/// Gives [`Kept::Stuck`] if the work cannot be moved. Otherwise it is on the task's branch, if there was any.
pub fn set_aside(services: Services, workspace: &mut Workspace, record: &mut TaskRecord) -> Result<Kept> {
    let is_at_base = workspace.now.head == record.base && workspace.now.branch == record.users_branch;
    if is_at_base && !record.changed {
        return Ok(Kept::Nowhere);
    }
    services.context.wait_for_locks()?;
    // Should hank be killed halfway, what differs from `HEAD` must count as the task's, and not as the user's.
    record.calling = true;
    services.records.save(record)?;
    let moved = move_out(services, workspace, record);
    record.calling = false;
    match moved? {
        Ok(()) => Ok(Kept::Nowhere),
        Err(obstacle) => Ok(Kept::Stuck(obstacle)),
    }
}

fn move_out(services: Services, workspace: &mut Workspace, record: &mut TaskRecord) -> Result<Result<(), Obstacle>> {
    let git = workspace.git.clone();
    abort_operation(services, workspace)?;
    let users_tip = match retreat::users_tip(workspace, record)? {
        Ok(tip) => tip,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let retreat = match retreat::plan(workspace, record)? {
        Ok(retreat) => retreat,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let head = workspace.now.head.clone();
    let committed = git.tree_changes(
        &git.tree_or_empty(head.as_deref())?,
        &git.tree_or_empty(retreat.head.as_deref())?,
    )?;
    let (undo, users) = file_changes(workspace, record, &retreat, &committed)?;
    // Not only the agent's: the user may have edited one of its files during a verification.
    let mut moved: Vec<_> = undo.iter().map(TreeChange::name).collect();
    moved.retain(|name| workspace.now.dirty.contains_key(name) && !git.dir.join(name).is_dir());
    let mut unfinished = [workspace.uncommitted(), moved.clone()].concat();
    unfinished.extend(users.iter().map(TreeChange::name));
    keep_on_branch(services, workspace, record, &retreat, &unfinished)?;

    if let Err(error) = change_files(&git, [undo.clone(), users.clone()].concat()) {
        return Ok(Err(one_line(
            &format!("its files could not be put back: {error:#}"),
            300,
        )));
    }
    git.change_index(&[committed, undo.clone()].concat())?;
    if let Some(branch) = &record.users_branch
        && workspace.now.branch != record.users_branch
    {
        git.run(["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")])?;
    }
    git.move_head(users_tip.as_deref(), retreat.head.as_deref(), "hank: set a task aside")?;
    put_back_index(workspace, record, &retreat)?;
    repositories::set_aside(services, workspace, &record.branch, &undo)?;
    test_setup::put_back(services.context, workspace, record)?;
    workspace.start_afresh()?;
    record.base = retreat.head;
    name_files(services, record, &moved, &users)?;
    Ok(Ok(()))
}

/// For a merge or a rebase that the agent left halfway.
fn abort_operation(services: Services, workspace: &mut Workspace) -> Result<()> {
    let Some(operation) = workspace.unfinished() else {
        return Ok(());
    };
    let git = &workspace.git;
    let names: Vec<_> = workspace.now.dirty.keys().cloned().collect();
    let kept = git.keep(&with_files(workspace, workspace.now.head.as_deref(), &names)?)?;
    let abort = git
        .command([operation, "--abort"])
        .env("GIT_REFLOG_ACTION", AGENT_ACTION);
    // git will not abort a merge whose files have been edited since. Setting aside puts those back too.
    if abort.text().is_err() {
        git.run([operation, "--quit"])?;
    }
    workspace.look(Actor::Agent)?;
    let message = format!("The agent left a `git {operation}` halfway, and hank ended it. Its files are in {kept}.");
    services.context.recorder.notice(Topic::Warning, message)
}

/// Nothing that the agent staged stays staged, and whatever the user had staged is again.
fn put_back_index(workspace: &Workspace, record: &TaskRecord, retreat: &Retreat) -> Result<()> {
    let git = &workspace.git;
    let head = git.tree_or_empty(retreat.head.as_deref())?;
    let left = workspace.ownership.left.iter();
    let left: Vec<_> = left
        .filter_map(|name| Some(workspace.now.dirty.get(name)?.path.clone()))
        .collect();
    git.stage_from(&head, &left)?;
    let Some(staged) = &record.users.staged else {
        return Ok(());
    };
    let index = Draft::of_index(git)?.tree().unwrap_or(head);
    let mut changes = git.tree_changes(&index, &staged.tree)?;
    changes.retain(|change| staged.names.contains(&change.name()) && !retreat.others_paths.contains(&change.name()));
    git.change_index(&changes)
}

/// What must change on disk: the task's files, and apart from them the user's that were touched during its loops.
fn file_changes(
    workspace: &Workspace,
    record: &TaskRecord,
    retreat: &Retreat,
    committed: &[TreeChange],
) -> Result<(Vec<TreeChange>, Vec<TreeChange>)> {
    let git = &workspace.git;
    let was_users = |name: &String| record.users.saved.contains(name) && !retreat.others_paths.contains(name);
    let is_users = |name: &String| {
        was_users(name) || record.users.unsaved.contains(name) || workspace.ownership.users.contains(name)
    };
    let mut names = workspace.uncommitted();
    names.extend(committed.iter().map(TreeChange::name).filter(|name| !is_users(name)));
    names.extend(record.users.saved.iter().filter(|name| was_users(name)).cloned());
    let disk = with_files(workspace, workspace.now.head.as_deref(), &names)?;

    let mut undo = git.tree_changes(&disk, &git.tree_or_empty(retreat.head.as_deref())?)?;
    undo.retain(|change| workspace.is_content(&change.name()) && !is_users(&change.name()));
    let mut users = git.tree_changes(&disk, &git.tree_or_empty(record.users.tree.as_deref())?)?;
    users.retain(|change| was_users(&change.name()));
    Ok((undo, users))
}

/// A commit on `parent` of those of the files that are uncommitted, as they are on disk.
fn with_files(workspace: &Workspace, parent: Option<&str>, names: &[String]) -> Result<String> {
    let git = &workspace.git;
    let draft = Draft::of_commit(git, &git.tree_or_empty(parent)?)?;
    draft.take(
        &names
            .iter()
            .filter_map(|name| workspace.now.dirty.get(name))
            .collect::<Vec<_>>(),
    )?;
    draft.commit(UNFINISHED, parent)
}

fn keep_on_branch(
    services: Services,
    workspace: &Workspace,
    record: &TaskRecord,
    retreat: &Retreat,
    unfinished: &[String],
) -> Result<()> {
    let git = &workspace.git;
    let mut tip = workspace.now.head.clone();
    let committed = git.tree_or_empty(tip.as_deref())?;
    if retreat.reverts {
        let message = format!("chore: take up \"{}\" again", clip(record.name(), 50));
        tip = Some(
            git.commit_tree(&committed, retreat.head.as_deref())
                .input(message)
                .text()?,
        );
    }
    let with_unfinished = with_files(workspace, tip.as_deref(), unfinished)?;
    if git.tree_or_empty(Some(&with_unfinished))? != committed {
        tip = Some(with_unfinished);
    }
    let Some(tip) = tip else { return Ok(()) };
    let range = retreat
        .head
        .as_ref()
        .map_or(tip.clone(), |head| format!("{head}..{tip}"));
    let touched = git.names([
        "log",
        "--no-show-signature",
        "--format=",
        "--name-only",
        "-z",
        "-m",
        &range,
        "--",
    ])?;
    if touched.iter().any(|name| workspace.is_content(name)) {
        services.branches.set(&record.branch, &tip)?;
    }
    Ok(())
}

/// A file that git ignores stays, though the agent committed it. The ignore rules that count are those of the base.
fn change_files(git: &Git, changes: Vec<TreeChange>) -> Result<()> {
    let (rules, mut others): (Vec<_>, Vec<_>) = changes
        .into_iter()
        .partition(|change| change.path.ends_with(".gitignore"));
    git.change_files(&rules)?;
    let removed = others.iter().filter(|change| change.to.is_none());
    let ignored = git.ignored(removed.map(|change| change.path.as_path()))?;
    others.retain(|change| !ignored.contains(&change.path) && !change.is_submodule());
    git.change_files(&others)
}

/// hank cannot tell whether the agent or the user wrote a file during a loop, so it says where each has gone.
fn name_files(services: Services, record: &TaskRecord, moved: &[String], users: &[TreeChange]) -> Result<()> {
    let branch = &record.branch;
    let users: Vec<_> = users.iter().map(TreeChange::name).collect();
    for (names, what) in [
        (moved, format!("Uncommitted files were moved to {branch}")),
        (
            &users,
            format!("Your own changes are back as you left them; what a loop made of them is on {branch}"),
        ),
    ] {
        if !names.is_empty() {
            services
                .context
                .recorder
                .notice(Topic::Warning, format!("{what}: {}", listing(names, 10)))?;
        }
    }
    Ok(())
}
