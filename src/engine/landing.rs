//! The merge queue: puts offered branches on top of the user's, verifies that very tree, and only then fast-forwards.

use anyhow::{Context, Result};

use super::context::{Marks, Run};
use super::lane::{Lane, Seat};
use super::verification::{Red, Verdict};
use crate::model::error_category::ErrorCategory;
use crate::model::event::Commit;
use crate::model::text::one_line;
use crate::system::git::Git;
use crate::system::git::worktree::{Replayed, Worktree, submodules};

/// How often a batch is put together again because the user has committed meanwhile.
const TRIES: usize = 10;

pub enum Fate {
    /// Nothing was decided: the run was stopped, or the base itself fails.
    Waiting,
    Landed(Vec<Commit>),
    Conflict(Vec<String>),
    Red(Red),
    /// Something in the user's checkout is in the way.
    Obstructed(String),
}

pub struct Landing {
    offers: Vec<(Seat, Fate)>,
    target: Option<String>,
    red_base: Option<Red>,
}

/// An offer that replayed cleanly: its index, and the commits before and after it.
struct Layer {
    offer: usize,
    below: String,
    top: String,
}

impl Landing {
    pub fn new(offers: Vec<Seat>, target: Option<String>) -> Self {
        Self {
            offers: offers.into_iter().map(|seat| (seat, Fate::Waiting)).collect(),
            target,
            red_base: None,
        }
    }

    /// Each offer's fate, and the base's own failure if it has one.
    pub fn into_results(self) -> (Vec<(Seat, Fate)>, Option<Red>) {
        (self.offers, self.red_base)
    }

    pub fn carry_out(&mut self, run: &Run, lane: &mut Lane) -> Result<()> {
        if self.offers.is_empty() {
            return self.try_base(run, lane, &head(&Git::new(&run.project.work_tree))?);
        }
        self.land(run, lane, &(0..self.offers.len()).collect::<Vec<_>>())
    }

    /// A batch that fails is split, until the offer at fault stands alone.
    fn land(&mut self, run: &Run, lane: &mut Lane, batch: &[usize]) -> Result<()> {
        let checkout = Git::new(&run.project.work_tree);
        for _ in 0..TRIES {
            run.stop.check()?;
            let base = head(&checkout)?;
            let (layers, clashing) = self.stack(run, lane, &base, batch)?;
            let Some(top) = layers.last().map(|layer| layer.top.clone()) else {
                return Ok(());
            };
            let stacked: Vec<_> = layers.iter().map(|layer| layer.offer).collect();
            let trouble = match verify(run, lane)? {
                Some(red) => Fate::Red(red),
                None if head(&checkout)? != base => continue,
                None => match self.fast_forward(&checkout, &top) {
                    Ok(()) => {
                        for Layer { offer, below, top } in layers {
                            self.offers[offer].1 = Fate::Landed(checkout.history(Some(&below), &top).commits);
                        }
                        return Ok(());
                    }
                    Err(_) if head(&checkout)? != base => continue,
                    Err(error) => Fate::Obstructed(one_line(&format!("{error:#}"), 300)),
                },
            };
            self.blame(run, lane, &stacked, trouble, (&base, &top))?;
            // These may have clashed only with an offer that did not land.
            return self.land_again(run, lane, &clashing);
        }
        batch
            .iter()
            .for_each(|&offer| self.offers[offer].1 = Fate::Obstructed("your branch keeps moving".into()));
        Ok(())
    }

    fn land_again(&mut self, run: &Run, lane: &mut Lane, batch: &[usize]) -> Result<()> {
        batch.iter().for_each(|&offer| self.offers[offer].1 = Fate::Waiting);
        if batch.is_empty() || self.red_base.is_some() {
            Ok(())
        } else {
            self.land(run, lane, batch)
        }
    }

    fn blame(
        &mut self,
        run: &Run,
        lane: &mut Lane,
        stacked: &[usize],
        trouble: Fate,
        (base, top): (&str, &str),
    ) -> Result<()> {
        if let Fate::Red(_) = trouble {
            self.try_base(run, lane, base)?;
        }
        match stacked {
            _ if self.red_base.is_some() => {}
            &[offer] => {
                // The worker has to see the tree that failed.
                if let (Fate::Red(_), Some(branch)) = (&trouble, &self.offers[offer].0.branch) {
                    worktree(lane)?
                        .git
                        .run(["update-ref", &format!("refs/heads/{branch}"), top])?;
                }
                self.offers[offer].1 = trouble;
            }
            several => {
                let (first, second) = several.split_at(several.len() / 2);
                self.land_again(run, lane, first)?;
                self.land_again(run, lane, second)?;
            }
        }
        Ok(())
    }

    /// Replays the batch on `base`. Also returns the offers that conflict with what was stacked before them.
    fn stack(&mut self, run: &Run, lane: &mut Lane, base: &str, batch: &[usize]) -> Result<(Vec<Layer>, Vec<usize>)> {
        lane.switch(run, base)?;
        let (worktree, mut layers, mut clashing) = (worktree(lane)?, Vec::<Layer>::new(), Vec::new());
        for &offer in batch {
            let (seat, fate) = &mut self.offers[offer];
            let below = layers.last().map_or(base, |layer| &layer.top).to_owned();
            match worktree.replay(
                seat.branch.as_deref().context("an offer has no branch")?,
                seat.base.as_deref(),
            )? {
                Replayed::Clean => {
                    *fate = Fate::Waiting;
                    layers.push(Layer {
                        offer,
                        below,
                        top: head(&worktree.git)?,
                    });
                }
                Replayed::Conflict(paths) => {
                    *fate = Fate::Conflict(paths);
                    clashing.extend((!layers.is_empty()).then_some(offer));
                }
            }
        }
        Ok((layers, clashing))
    }

    fn try_base(&mut self, run: &Run, lane: &mut Lane, base: &str) -> Result<()> {
        if run.verify_command().is_some() {
            lane.switch(run, base)?;
            self.red_base = verify(run, lane)?;
        }
        Ok(())
    }

    /// git itself refuses if this would overwrite anything that the user has not committed.
    fn fast_forward(&self, checkout: &Git, top: &str) -> Result<()> {
        let left = format!(
            "your checkout is no longer on {}",
            self.target.as_deref().unwrap_or("a detached HEAD")
        );
        anyhow::ensure!(checkout.branch() == self.target, left);
        checkout.run([
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            top,
        ])?;
        // So that `git submodule update` finds what a worker committed there. It is kept either way.
        let _ = submodules::fetch_kept(checkout);
        Ok(())
    }
}

/// `None` is a pass.
fn verify(run: &Run, lane: &mut Lane) -> Result<Option<Red>> {
    run.detect_again(&worktree(lane)?.root);
    if run.verify_command().is_none() {
        return Ok(None);
    }
    let once = |lane: &mut Lane| {
        lane.settle_in(run)?;
        let workspace = lane.workspace.as_mut().context("the merge queue has no worktree")?;
        anyhow::Ok(
            workspace
                .verify(run, Marks::default())?
                .as_ref()
                .and_then(Verdict::red)
                .cloned(),
        )
    };
    match once(lane)? {
        // The offers may have added a dependency since this worktree was set up.
        Some(red)
            if red.failure.category == ErrorCategory::DependencyError
                && run.settings.worktree_setup_command.is_some() =>
        {
            lane.set_up(run)?;
            once(lane)
        }
        verdict => Ok(verdict),
    }
}

fn worktree(lane: &Lane) -> Result<&Worktree> {
    lane.worktree.as_ref().context("the merge queue has no worktree")
}

fn head(git: &Git) -> Result<String> {
    git.run(["rev-parse", "HEAD"])
}
