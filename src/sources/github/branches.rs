//! With `--pr`: moves an issue's work between its local branch and `origin`.

use anyhow::Result;

use super::Issues;
use super::claims::Seal;
use super::lease::{Tip, branch};
use crate::model::event::Topic;
use crate::sources::Claim;
use crate::system::git::Git;

impl Issues {
    pub(super) fn take_branch(&mut self, number: u64) -> Result<Claim> {
        let (name, base) = (branch(number), self.queue.repository.default_branch.clone());
        if Git::new(&self.project.root).branch().as_ref() == Some(&name) {
            let message = format!("Skipped #{number}: you have {name} checked out. Switch to another branch.");
            return self
                .say_once(Topic::Warning, format!("checked out {number}"), message)
                .map(|()| Claim::Elsewhere);
        }
        // The branch is read before the issue: a runner that is done with it sets a label first, and then lets go.
        let tip = self.claims.tip(number)?;
        if !self.is_still_queued(number)? {
            return Ok(Claim::Elsewhere);
        }
        let entry = self.queue.ledger.entry(number);
        let key = entry
            .claim
            .get_or_insert_with(|| uuid::Uuid::new_v4().to_string())
            .clone();
        let is_ours = |tip: &Tip| tip.is_held_by(&key) || entry.published.as_ref() == Some(&tip.id);
        let may_take = tip.as_ref().is_none_or(|tip| is_ours(tip) || tip.is_free());
        // The key is saved before it is used, so that a run which is killed can take its own claim back at once.
        self.queue.ledger.save()?;
        let taken = if may_take {
            self.claims.take(number, tip, &base, &key)?
        } else {
            None
        };
        let Some(start) = taken else {
            self.queue.ledger.entry(number).claim = None;
            let message = format!("Skipped #{number}: another runner has {name}.");
            return self
                .say_once(Topic::Info, format!("claimed {number}"), message)
                .map(|()| Claim::Elsewhere);
        };
        if let Some(spare) = self.claims.prepare_branch(number, &start, &base)? {
            let message =
                format!("#{number} goes on from the work on `origin`. Your own commits for it are on {spare}.");
            self.recorder.notice(Topic::Warning, message)?;
        }
        Ok(Claim::OnBranch {
            name,
            base: format!("refs/remotes/origin/{base}"),
        })
    }

    /// The local branch's last commit, unless the base already has it.
    pub(super) fn new_work(&self, number: u64) -> Option<String> {
        self.claims
            .local_work(number)
            .filter(|work| !self.claims.is_in_base(work, &self.queue.repository.default_branch))
    }

    /// False if the branch on `origin` is no longer this runner's.
    pub(super) fn push(&mut self, number: u64, work: Option<&str>, seal: Seal) -> Result<bool> {
        let Some(key) = self.queue.ledger.entry(number).claim.clone() else {
            return Ok(false);
        };
        let pushed = self.claims.push(number, &key, work, seal)?;
        if !pushed || seal == Seal::Released {
            self.queue.ledger.entry(number).claim = None;
        }
        Ok(pushed)
    }

    /// Pushes what there is and lets the next runner go on. A branch without work is deleted.
    pub(super) fn free_claim(&mut self, number: u64) -> Result<()> {
        let Some(local) = self.claims.local_work(number).filter(|_| self.options.pull_requests) else {
            return Ok(());
        };
        match self.push(number, self.new_work(number).as_deref(), Seal::Released) {
            Ok(true) => self.claims.tidy(number, &local),
            Ok(false) => {}
            Err(error) => self.shrug(
                number,
                &format!("its work is only on the local branch {}", branch(number)),
                error,
            )?,
        }
        Ok(())
    }

    pub(super) fn concede(&mut self, number: u64) -> Result<()> {
        self.pass_over(number);
        let name = branch(number);
        let message =
            format!("#{number}: someone else has taken {name} on `origin`. This run's work is on the local {name}.");
        self.recorder.notice(Topic::Warning, message)
    }
}
