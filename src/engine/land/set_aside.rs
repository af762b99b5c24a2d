//! Takes a task's work out of the user's checkout, and leaves everyone else's where it is.
//!
//! All is worked out in trees first, and the work is on its branch before any file changes.

use std::collections::HashSet;

use anyhow::Result;

use super::authorship::Reflog;
use crate::engine::record::TaskRecord;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::event::Topic;
use crate::model::text::{clip, listing, one_line};
use crate::policy::ownership::Actor;
use crate::policy::scheduler::Kept;
use crate::system::git::trees::TreeChange;
use crate::system::git::worktree::{UNFINISHED, submodules};
use crate::system::git::{Draft, Git};

/// Why nothing can be moved.
type Obstacle = String;

/// Where the user's branch goes.
struct Retreat {
    /// `None` is before the first commit.
    head: Option<String>,
    /// Some of the task's commits had to stay, and `head` reverts them.
    reverts: bool,
    /// What anyone else has committed since the task began.
    others_paths: HashSet<String>,
}

/// Gives [`Kept::Stuck`] if the work cannot be moved. Otherwise it is on the task's branch, if there was any.
pub fn set_aside(services: Services, workspace: &mut Workspace, record: &mut TaskRecord) -> Result<Kept> {
    if workspace.now.head == record.base && !record.changed {
        return Ok(Kept::Nowhere);
    }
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
    if let Some(operation) = workspace.unfinished() {
        git.keep(&with_files(
            workspace,
            workspace.now.head.as_deref(),
            &workspace.uncommitted(),
        )?)?;
        git.run([operation, "--abort"])?;
        workspace.look(Actor::Agent)?;
    }
    if workspace.now.branch != record.users_branch {
        let branch = record.users_branch.as_deref().unwrap_or("a detached HEAD");
        return Ok(Err(format!("the checkout has left {branch}")));
    }
    let retreat = match plan_retreat(workspace, record)? {
        Ok(retreat) => retreat,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let head = workspace.now.head.clone();
    let committed = git.tree_changes(
        &git.tree_or_empty(head.as_deref())?,
        &git.tree_or_empty(retreat.head.as_deref())?,
    )?;
    let (undo, users) = file_changes(workspace, record, &retreat, &committed)?;
    let unfinished = [workspace.uncommitted(), users.iter().map(TreeChange::name).collect()].concat();
    keep_on_branch(services, workspace, record, &retreat, &unfinished)?;

    if let Err(error) = change_files(&git, [undo.clone(), users.clone()].concat()) {
        return Ok(Err(one_line(
            &format!("its files could not be put back: {error:#}"),
            300,
        )));
    }
    git.change_index(&[committed, undo.clone()].concat())?;
    git.move_head(head.as_deref(), retreat.head.as_deref(), "hank: set a task aside")?;
    put_back_submodules(&git, &undo);
    let moved: Vec<_> = undo
        .iter()
        .map(TreeChange::name)
        .filter(|name| workspace.ownership.left.contains(name))
        .collect();
    let staying: Vec<_> = workspace
        .uncommitted()
        .into_iter()
        .filter(|name| git.dir.join(name).is_dir())
        .collect();
    workspace.start_afresh()?;
    record.base = retreat.head;
    name_files(services, record, &moved, &users, &staying)?;
    Ok(Ok(()))
}

/// The task's commits are removed, except those that were pushed or lie under someone else's, which are reverted.
fn plan_retreat(workspace: &Workspace, record: &TaskRecord) -> Result<Result<Retreat, Obstacle>> {
    let git = &workspace.git;
    let mut retreat = Retreat {
        head: record.base.clone(),
        reverts: false,
        others_paths: HashSet::new(),
    };
    let Some(head) = &workspace.now.head else {
        return Ok(Ok(retreat));
    };
    let reflog = Reflog::since_start_of(record, git);
    let floor = record
        .base
        .as_ref()
        .and_then(|base| git.run(["merge-base", base, head]).ok());
    // If the base has been rewritten, it comes back only if that was the agent's doing.
    if !reflog.is_all_own(record) {
        retreat.head.clone_from(&floor);
    }
    let range = floor.map_or(head.clone(), |floor| format!("{floor}..{head}"));
    let listed = git.run(["rev-list", "--first-parent", "--reverse", &range, "--"])?;
    let commits: Vec<_> = listed.lines().map(str::to_owned).collect();
    let unpushed = git.run(["rev-list", &range, "--not", "--remotes", "--"])?;
    let are_own = reflog.are_own(&commits, record);
    let must_stay = |index: &usize| !are_own[*index] || !unpushed.contains(&commits[*index]);
    let Some(last) = (0..commits.len()).rfind(must_stay) else {
        return Ok(Ok(retreat));
    };

    let staying = git.tree_or_empty(Some(&commits[last]))?;
    let mut tree = staying.clone();
    for (commit, is_own) in commits.iter().zip(are_own).take(last + 1).rev() {
        let parent = git.tree_or_empty(git.resolve(&format!("{commit}^")).as_deref())?;
        let mut changes = git.tree_changes(commit, &parent)?;
        changes.retain(|change| workspace.is_content(&change.name()));
        if !is_own {
            retreat.others_paths.extend(changes.iter().map(TreeChange::name));
            continue;
        }
        match git.merge_changes(&tree, commit, changes)? {
            Ok(reverted) => tree = reverted,
            Err(paths) => {
                return Ok(Err(format!(
                    "reverting it conflicts with later commits in {}",
                    listing(&paths, 10)
                )));
            }
        }
    }
    retreat.head = Some(commits[last].clone());
    retreat.reverts = tree != staying;
    if retreat.reverts {
        let message = format!("chore: set aside \"{}\"", clip(record.name(), 50));
        retreat.head = Some(git.commit_tree(&tree, retreat.head.as_deref()).input(message).text()?);
    }
    Ok(Ok(retreat))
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

/// git leaves alone a submodule that has uncommitted changes in the way.
fn put_back_submodules(git: &Git, undo: &[TreeChange]) {
    let moved = undo
        .iter()
        .filter(|change| change.is_submodule() && change.to.is_some());
    for change in moved {
        let update = git
            .command(["submodule", "update", "--no-fetch", "--"])
            .args([&change.path]);
        let _ = submodules::keep_commits(git).and_then(|()| update.text());
    }
}

/// hank cannot tell whether the agent or the user wrote a file during a loop, so it says where each has gone.
fn name_files(
    services: Services,
    record: &TaskRecord,
    moved: &[String],
    users: &[TreeChange],
    staying: &[String],
) -> Result<()> {
    let branch = &record.branch;
    let users: Vec<_> = users.iter().map(TreeChange::name).collect();
    for (names, what) in [
        (moved, format!("Uncommitted files were moved to {branch}")),
        (
            &users,
            format!("Your own changes are back as you left them; what a loop made of them is on {branch}"),
        ),
        (
            staying,
            "These repositories inside the project hold work that was set aside".to_owned(),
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
