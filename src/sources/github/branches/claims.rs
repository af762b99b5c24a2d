//! Takes, renews and gives up this runner's claims.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::claim_commit::{self, RELEASED, Tip};
use super::origin::{Move, Origin};
use super::work_branch::WorkBranch;
use crate::model::ending::Ending;
use crate::system::process::stop::Stop;

/// Several renewals in a row may fail before a claim expires.
pub const RENEW_EVERY: Duration = Duration::from_secs(5 * 60);
const RENEWAL_TIME_LIMIT: Duration = Duration::from_secs(2 * 60);

#[derive(Clone)]
pub struct BranchClaim {
    pub branch: WorkBranch,
    /// Tells this checkout's claim from anyone else's.
    pub key: String,
}

/// What a push leaves on top of the work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnTop {
    Claim,
    /// The next runner may go on at once.
    Release,
    /// The work alone, for its pull request.
    Nothing,
}

pub struct Claims {
    pub origin: Origin,
    /// By branch. Whoever moves a branch holds the lock meanwhile.
    held: Arc<Mutex<BTreeMap<String, BranchClaim>>>,
    renew_every: Duration,
    renewer: Option<Renewer>,
}

/// A thread of its own, since the source may not be called for hours.
struct Renewer {
    stop: Stop,
    thread: JoinHandle<()>,
}

impl Claims {
    pub fn new(origin: Origin, renew_every: Duration) -> Self {
        Self {
            origin,
            held: Arc::default(),
            renew_every,
            renewer: None,
        }
    }

    /// Puts a claim on top of `start`, which `origin` already has. False if the branch has moved from `tip`.
    pub fn take(&mut self, claim: &BranchClaim, tip: Option<&Tip>, start: &str) -> Result<bool> {
        if !replace_tip(&self.origin, claim, tip, Some(start), OnTop::Claim)? {
            return Ok(false);
        }
        self.held.lock().insert(claim.branch.name.clone(), claim.clone());
        if self.renewer.is_none() {
            self.renewer = Some(self.start_renewing());
        }
        Ok(true)
    }

    /// Pushes `work`, or with `None` deletes the branch. False if the branch is no longer this runner's.
    pub fn push(&mut self, claim: &BranchClaim, work: Option<&str>, on_top: OnTop) -> Result<bool> {
        let mut held = self.held.lock();
        if on_top != OnTop::Claim {
            held.remove(&claim.branch.name);
        }
        let tip = self.origin.tip(&claim.branch.name)?;
        let is_ours = |tip: &Tip| tip.is_held_by(&claim.key) || work == Some(&tip.id);
        let pushed = tip.as_ref().is_none_or(is_ours) && replace_tip(&self.origin, claim, tip.as_ref(), work, on_top)?;
        if !pushed {
            held.remove(&claim.branch.name);
        }
        Ok(pushed)
    }

    /// Releases the branch with the work that `origin` has. A branch without any is deleted.
    pub fn let_go(&mut self, claim: &BranchClaim) -> Result<()> {
        self.held.lock().remove(&claim.branch.name);
        if let Some(tip) = own_tip(&self.origin, claim)? {
            let has_work = !self.origin.git().is_ancestor(&tip.work, &claim.branch.base);
            let work = has_work.then_some(tip.work.as_str());
            replace_tip(&self.origin, claim, Some(&tip), work, OnTop::Release)?;
        }
        Ok(())
    }

    fn start_renewing(&self) -> Renewer {
        let stop = self.origin.stop.child();
        let origin = Origin {
            project: self.origin.project.clone(),
            stop: stop.clone(),
            limit: RENEWAL_TIME_LIMIT,
        };
        let held = self.held.clone();
        let every = self.renew_every;
        let thread = std::thread::spawn(move || {
            while origin.stop.sleep_until(Timestamp::now() + every).is_ok() {
                held.lock().retain(|_, claim| renew(&origin, claim).unwrap_or(true));
            }
        });
        Renewer { stop, thread }
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        if let Some(renewer) = self.renewer.take() {
            renewer.stop.request(Ending::default());
            let _ = renewer.thread.join();
        }
    }
}

fn own_tip(origin: &Origin, claim: &BranchClaim) -> Result<Option<Tip>> {
    let tip = origin.tip(&claim.branch.name)?;
    Ok(tip.filter(|tip| tip.is_held_by(&claim.key)))
}

/// False if the claim has been lost.
fn renew(origin: &Origin, claim: &BranchClaim) -> Result<bool> {
    match own_tip(origin, claim)? {
        Some(tip) => replace_tip(origin, claim, Some(&tip), Some(&tip.work), OnTop::Claim),
        None => Ok(false),
    }
}

fn replace_tip(
    origin: &Origin,
    claim: &BranchClaim,
    tip: Option<&Tip>,
    work: Option<&str>,
    on_top: OnTop,
) -> Result<bool> {
    let git = origin.git();
    let new_tip = match (work, on_top) {
        (Some(work), OnTop::Claim) => Some(claim_commit::create(&git, &claim.branch, work, &claim.key)?),
        (Some(work), OnTop::Release) => Some(claim_commit::create(&git, &claim.branch, work, RELEASED)?),
        _ => work.map(str::to_owned),
    };
    let is_new = |work: &&str| tip.is_none_or(|tip| tip.work != *work) && !git.is_ancestor(work, &claim.branch.base);
    origin.make(&Move {
        branch: &claim.branch.name,
        from: tip.map(|tip| tip.id.as_str()),
        to: new_tip.as_deref(),
        new_work: work.filter(is_new),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::Git;
    use crate::system::git::scratch::Scratch;
    use crate::system::project::Project;

    #[test]
    fn a_claim_is_renewed_unasked_without_the_users_hook_and_its_commits_do_not_pile_up() {
        let scratch = Scratch::with("");
        scratch.sh("git clone -q --bare . ../origin.git; git remote add origin ../origin.git");
        scratch.hook("pre-push", "exit 1");
        let origin = Origin {
            project: Project::at(&scratch.git.dir).unwrap(),
            stop: Stop::default(),
            limit: RENEWAL_TIME_LIMIT,
        };
        let start = origin.fetch("main").unwrap();
        let claim = BranchClaim {
            branch: WorkBranch::for_issue(1, "main"),
            key: "key".into(),
        };
        let mut claims = Claims::new(origin, Duration::from_millis(10));
        assert!(claims.take(&claim, None, &start).unwrap());
        let bare = Git::new(scratch.git.dir.join("../origin.git"));
        let first = bare.resolve("hank/issue-1");
        let renewed = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(20));
            bare.resolve("hank/issue-1") != first
        });
        assert!(renewed && bare.resolve("hank/issue-1^") == Some(start));
        claims.let_go(&claim).unwrap();
        drop(claims);
        assert_eq!(bare.resolve("hank/issue-1"), None);
    }
}
