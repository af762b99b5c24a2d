//! Runs several repositories in dependency order, each as a run of its own under the hub's budget and call limit.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::channel;

use anyhow::Result;

use super::lifecycle::{Locked, conduct, run_under};
use super::resources::{Hub, Resources};
use crate::engine::failure::ending_of;
use crate::engine::request::{Mission, Request};
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{OrchestrationStarted, RepoBlocked, RepoCompleted, RepoStarted, RunEnded};
use crate::model::repos::Repo;
use crate::model::text::{listing, one_line};
use crate::system::git::Git;
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::project::repos;
use crate::system::records::journal;

/// Reads a repository's own settings, under the flags that were given to the hub.
pub type Configure<'a> = &'a (dyn Fn(&Project) -> Result<Request> + Sync);

/// How a repository ended: with news for its dependants, or with the reason why they cannot start.
type Finished = Result<String, Ending>;

pub fn orchestrate(locked: Locked, request: Request, stop: &Stop, configure: Configure) -> Result<RunEnded> {
    let repos = repos::load(&locked.project)?;
    conduct(locked, request, stop, None, Vec::new(), |hub, _| {
        // The hub makes no call itself, so its hourly window is the sum of its repositories'.
        for (_, project) in &repos {
            hub.budget
                .own()
                .count_earlier_calls(&journal::latest_state(&project.journal())?.carry.calls);
        }
        hub.context.recorder.emit(OrchestrationStarted {
            repo_count: repos.len(),
        })?;
        let finished = run_all(hub, &repos, configure)?;
        Ok(ending(hub, &repos, &finished).into())
    })
}

fn run_all<'a>(
    hub: &Resources,
    repos: &'a [(Repo, Project)],
    configure: Configure,
) -> Result<HashMap<&'a str, Finished>> {
    std::thread::scope(|scope| {
        let (reports, inbox) = channel();
        // Projects in one work tree would take each other's changes for their own, so those run in turn.
        let (mut pending, mut running) = (Vec::from_iter(repos), HashSet::new());
        let mut finished: HashMap<&str, Finished> = HashMap::new();
        loop {
            let is_due = |(repo, project): &&(Repo, Project)| {
                !running.contains(&project.work_tree) && repo.deps.iter().all(|dep| finished.contains_key(dep.as_str()))
            };
            let may_start =
                running.len() < hub.context.settings.workers as usize && hub.context.stop.ending().is_none();
            if let Some(index) = pending.iter().position(is_due).filter(|_| may_start) {
                let (repo, project) = pending.remove(index);
                let upstream = repo
                    .deps
                    .iter()
                    .map(|dep| finished[dep.as_str()].clone().map_err(|ending| (dep, ending)));
                match upstream.collect::<Result<String, _>>() {
                    Err((dep, ending)) => {
                        let reason = format!("it depends on {dep}, which did not complete");
                        hub.context.recorder.emit(RepoBlocked {
                            repo: repo.name.clone(),
                            reason,
                            ..RepoBlocked::default()
                        })?;
                        finished.insert(&repo.name, Err(ending));
                    }
                    Ok(news) => {
                        hub.context.recorder.emit(RepoStarted {
                            repo: repo.name.clone(),
                        })?;
                        running.insert(&project.work_tree);
                        let reports = reports.clone();
                        scope.spawn(move || {
                            let _ = reports.send((repo, project, run_one(hub, repo, project, &news, configure)));
                        });
                    }
                }
            } else if running.is_empty() {
                return Ok(finished);
            } else {
                let (repo, project, (outcome, news)) = inbox.recv()?;
                running.remove(&project.work_tree);
                finished.insert(&repo.name, record(hub, repo, outcome)?.map(|()| news));
            }
        }
    })
}

fn run_one(
    hub: &Resources,
    repo: &Repo,
    project: &Project,
    upstream_news: &str,
    configure: Configure,
) -> (RunEnded, String) {
    let git = Git::new(&project.root);
    let before = git.resolve("HEAD");
    let outcome = Locked::acquire(project.clone()).and_then(|locked| {
        let request = configure(project)?;
        run_under(
            locked,
            request,
            &hub.context.stop,
            Some(Hub {
                resources: hub,
                name: &repo.name,
                upstream_news,
            }),
        )
    });
    let outcome = outcome.unwrap_or_else(|error| ending_of(&error).into());
    // One that was finished by an earlier run still has news for a dependant that was not.
    let range = before
        .filter(|before| git.resolve("HEAD").as_ref() != Some(before))
        .map(|before| format!("{before}..HEAD"));
    let log = git.command(["log", "--no-show-signature", "--format=- %s", "--stat=100,80,10"]);
    let log = log
        .args(range.map_or(["-n10".to_owned(), "HEAD".to_owned()], |range| {
            ["-n40".to_owned(), range]
        }))
        .text();
    let (name, path) = (&repo.name, project.root.display());
    let heading =
        format!("# What changed in {name}\n\nThis repository depends on {name}, at {path}. Its latest commits:");
    (outcome, format!("{heading}\n\n{}\n\n", log.unwrap_or_default()))
}

fn record(hub: &Resources, repo: &Repo, ended: RunEnded) -> Result<Result<(), Ending>> {
    let RunEnded {
        ending,
        loops,
        cost_usd,
        ..
    } = ended;
    let repo = repo.name.clone();
    if ending.exit_code == 0 {
        return hub
            .context
            .recorder
            .emit(RepoCompleted { repo, loops, cost_usd })
            .map(Ok);
    }
    let reason = one_line(&format!("{} ({})", ending.message, ending.exit_reason), 500);
    hub.context.recorder.emit(RepoBlocked {
        repo: repo.clone(),
        reason,
        loops,
        cost_usd,
    })?;
    Ok(Err(Ending {
        message: format!("{repo}: {}", ending.message),
        ..ending
    }))
}

/// The first repository that did not complete gives the run its exit code.
fn ending(hub: &Resources, repos: &[(Repo, Project)], finished: &HashMap<&str, Finished>) -> Ending {
    let names = repos.iter().map(|(repo, _)| repo.name.as_str());
    let unfinished: Vec<_> = names
        .filter(|name| !matches!(finished.get(name), Some(Ok(_))))
        .collect();
    let first_failure = unfinished.iter().find_map(|name| finished.get(name)?.as_ref().err());
    if let Some(ending) = hub
        .context
        .stop
        .ending()
        .or(first_failure)
        .filter(|_| !unfinished.is_empty())
    {
        let message = format!("{}\nNot complete: {}.", ending.message, listing(&unfinished, 10));
        let next = "See `hank --repos`, and `hank --report` in a repository. Then run `hank --orchestrate` again.";
        return Ending {
            message,
            next: next.to_owned(),
            ..ending.clone()
        };
    }
    let (reason, message) = match hub.context.mission {
        Mission::DryRun => (ExitReason::DryRun, "Every repository has had its dry run."),
        Mission::Plan => (ExitReason::PlanWritten, "Every repository has its plan."),
        _ if hub.context.recorder.state(|state| state.loop_count == 0) => {
            (ExitReason::NothingToDo, "Every repository was already complete.")
        }
        _ => (ExitReason::ProjectComplete, "Every repository is complete."),
    };
    Ending::new(reason, message, "See each one's loops and cost with `hank --repos`.")
}
