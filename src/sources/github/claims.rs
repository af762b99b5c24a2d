//! Takes, keeps alive and gives up this runner's claims on issues' branches.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::lease::{LIFETIME, Origin, RELEASED, Tip, branch};
use crate::model::ending::Ending;
use crate::system::git::Git;
use crate::system::process::stop::Stop;

/// Several renewals in a row may fail before a claim expires.
pub const RENEW_EVERY: Duration = Duration::from_secs(5 * 60);
const TIME_LIMIT: Duration = Duration::from_secs(10 * 60);
const HURRIED_TIME_LIMIT: Duration = Duration::from_secs(15);

/// The key of each claim, by issue. Whoever moves a branch holds the lock meanwhile.
type Held = Arc<Mutex<BTreeMap<u64, String>>>;

pub struct Claims {
    origin: Origin,
    run: Stop,
    held: Held,
    renew_every: Duration,
    heartbeat: Option<(Stop, JoinHandle<()>)>,
}

/// What to leave at the tip of a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seal {
    Claimed,
    /// The next runner may go on at once.
    Released,
    /// The work alone, for its pull request.
    Bare,
}

impl Claims {
    pub fn new(git: Git, stop: Stop, renew_every: Duration) -> Self {
        let origin = Origin {
            git,
            stop: stop.clone(),
            limit: TIME_LIMIT,
        };
        Self {
            origin,
            run: stop,
            held: Held::default(),
            renew_every,
            heartbeat: None,
        }
    }

    /// While on, commands get only a moment, and run even if the run has been stopped.
    pub fn hurry(&mut self, on: bool) {
        (self.origin.stop, self.origin.limit) = if on {
            (Stop::default(), HURRIED_TIME_LIMIT)
        } else {
            (self.run.clone(), TIME_LIMIT)
        };
    }

    pub fn tip(&self, number: u64) -> Result<Option<Tip>> {
        self.origin.tip(number)
    }

    /// Claims the issue unless its branch has moved from `tip`, and gives the commit to go on from.
    pub fn take(&mut self, number: u64, tip: Option<Tip>, base: &str, key: &str) -> Result<Option<String>> {
        let base = self.origin.fetch(base)?;
        let pushed_work = tip
            .as_ref()
            .map(|tip| tip.work.clone())
            .filter(|work| !self.origin.git.is_ancestor(work, &base));
        let start = pushed_work.unwrap_or(base);
        let claim = self.origin.claim_commit(number, &start, key)?;
        if !self
            .origin
            .swap(number, tip.as_ref().map(|tip| tip.id.as_str()), Some(&claim))?
        {
            return Ok(None);
        }
        self.held.lock().insert(number, key.to_owned());
        self.start_heartbeat();
        Ok(Some(start))
    }

    /// Pushes `work`, or with `None` deletes the branch. False if the branch is no longer this runner's.
    pub fn push(&mut self, number: u64, key: &str, work: Option<&str>, seal: Seal) -> Result<bool> {
        let mut held = self.held.lock();
        if seal != Seal::Claimed {
            held.remove(&number);
        }
        let tip = self.origin.tip(number)?;
        let is_ours = tip
            .as_ref()
            .is_none_or(|tip| tip.is_held_by(key) || work == Some(&tip.id));
        let new = match (work, seal) {
            (Some(work), Seal::Claimed) => Some(self.origin.claim_commit(number, work, key)?),
            (Some(work), Seal::Released) => Some(self.origin.claim_commit(number, work, RELEASED)?),
            _ => work.map(str::to_owned),
        };
        let pushed = is_ours
            && self
                .origin
                .swap(number, tip.as_ref().map(|tip| tip.id.as_str()), new.as_deref())?;
        if !pushed {
            held.remove(&number);
        }
        Ok(pushed)
    }

    /// A branch that ends in an old commit would look abandoned without a claim on top.
    pub fn needs_claim(&self, work: &str) -> Result<bool> {
        Ok(Tip::read(&self.origin.git, work)?.is_older_than(LIFETIME / 2))
    }

    /// Points the local branch at `start`, unless it is already further on. Commits that `start` would displace are
    /// put on another branch, whose name is returned.
    pub fn prepare_branch(&self, number: u64, start: &str, base: &str) -> Result<Option<String>> {
        let (git, name) = (&self.origin.git, branch(number));
        let mut spare = None;
        if let Some(local) = self.local_work(number).filter(|local| !git.is_ancestor(local, start)) {
            if git.is_ancestor(start, &local) || self.is_in_base(start, base) {
                return Ok(None);
            }
            let name = spare.insert(format!("{name}-kept-{local:.8}"));
            git.run(["branch", "--force", "--no-track", name, &local])?;
        }
        if self.local_work(number).as_deref() != Some(start) {
            git.run(["branch", "--force", "--no-track", &name, start])?;
        }
        Ok(spare)
    }

    pub fn local_work(&self, number: u64) -> Option<String> {
        self.origin.git.resolve(&format!("refs/heads/{}", branch(number)))
    }

    pub fn is_in_base(&self, commit: &str, base: &str) -> bool {
        self.origin
            .git
            .is_ancestor(commit, &format!("refs/remotes/origin/{base}"))
    }

    /// Deletes the local branch if it is still at `pushed`, and checked out nowhere.
    pub fn tidy(&self, number: u64, pushed: &str) {
        if self.local_work(number).as_deref() == Some(pushed) {
            let _ = self.origin.git.run(["branch", "--delete", "--force", &branch(number)]);
        }
    }

    /// A thread of its own, since the dispatcher may not call for hours.
    fn start_heartbeat(&mut self) {
        self.heartbeat.get_or_insert_with(|| {
            let stop = self.run.child();
            let origin = Origin {
                git: self.origin.git.clone(),
                stop: stop.clone(),
                limit: self.renew_every.max(HURRIED_TIME_LIMIT),
            };
            let (held, every) = (self.held.clone(), self.renew_every);
            let beat = move || {
                while origin.stop.sleep_until(Timestamp::now() + every).is_ok() {
                    held.lock()
                        .retain(|&number, key| renew(&origin, number, key).unwrap_or(true));
                }
            };
            (stop, std::thread::spawn(beat))
        });
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.heartbeat.take() {
            stop.request(Ending::default());
            let _ = thread.join();
        }
    }
}

/// False if the claim has been lost.
fn renew(origin: &Origin, number: u64, key: &str) -> Result<bool> {
    let Some(tip) = origin.tip(number)?.filter(|tip| tip.is_held_by(key)) else {
        return Ok(false);
    };
    origin.swap(
        number,
        Some(&tip.id),
        Some(&origin.claim_commit(number, &tip.work, key)?),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_renewed_unasked_and_its_commits_do_not_pile_up() {
        let folder = tempfile::tempdir().unwrap();
        let git = Git::new(folder.path());
        for command in [
            "init -q -b main",
            "config user.name Test",
            "config user.email test@example.com",
            "config core.hooksPath none",
            "commit -q --no-gpg-sign --allow-empty -m start",
            "clone -q --bare . origin.git",
            "remote add origin origin.git",
        ] {
            git.run(command.split(' ')).unwrap();
        }
        let mut claims = Claims::new(git.clone(), Stop::default(), Duration::from_millis(10));
        let start = claims.take(1, None, "main", "key").unwrap().unwrap();
        let origin = Git::new(folder.path().join("origin.git"));
        let first = origin.resolve("hank/issue-1");
        let renewed = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(20));
            origin.resolve("hank/issue-1") != first
        });
        assert!(renewed && origin.resolve("hank/issue-1^") == Some(start));
        assert!(claims.push(1, "key", None, Seal::Released).unwrap());
        drop(claims);
        assert_eq!(origin.resolve("hank/issue-1"), None);
    }
}
