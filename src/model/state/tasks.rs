//! What the events about tasks do to the state.

use jiff::Timestamp;

use super::{Queued, RunState, identity};
use crate::model::event::{Event, TaskClosed};
use crate::model::proof::Proof;

const MOST_SET_ASIDE: usize = 1000;
const MOST_DESCRIBED: usize = 100;

impl RunState {
    pub(super) fn apply_to_tasks(&mut self, event: &Event, now: Timestamp) {
        match event {
            Event::TaskSync(sync) => self.tasks = sync.tasks,
            Event::TaskQueued(queued) => self.queued.push(Queued {
                task: queued.task.clone(),
                key: queued.key.clone(),
                since: now,
                in_verification: false,
            }),
            Event::TaskLanded(landed) => self.commits += landed.commits.len(),
            Event::TaskReturned(returned) => {
                self.take_up(&returned.task, &returned.key);
                self.commits -= self.commits_in_hand.remove(&returned.key).unwrap_or_default();
                if self.leftovers.not_landed.len() < MOST_DESCRIBED {
                    self.leftovers.not_landed.push(returned.clone());
                }
            }
            Event::TaskClosed(closed) => self.close(closed),
            Event::TaskBlocked(blocked) => {
                self.take_up(&blocked.task, &blocked.key);
                self.commits -= self.commits_in_hand.remove(&blocked.key).unwrap_or_default();
                if self.leftovers.set_aside.len() < MOST_DESCRIBED && !blocked.task.is_empty() {
                    self.leftovers.set_aside.push(blocked.clone());
                }
                if self.set_aside.len() < MOST_SET_ASIDE && !blocked.task.is_empty() {
                    self.set_aside.insert(identity(&blocked.task, &blocked.key));
                }
            }
            Event::TaskReopened(reopened) => {
                self.take_up(&reopened.task, &reopened.key);
                // As after any other change, an open breaker then allows a trial.
                self.carry.context = None;
            }
            _ => {}
        }
    }

    fn close(&mut self, closed: &TaskClosed) {
        self.take_up(&closed.task, &closed.key);
        // Its loops may have amended commits, or gone on from those of an earlier run.
        if let Some(made) = self.commits_in_hand.remove(&closed.key) {
            self.commits = self.commits - made + closed.commits.len();
        }
        self.tasks_closed += 1;
        let titles = match closed.proof {
            Some(Proof::Reviewed) => &mut self.leftovers.reviewed,
            Some(Proof::Unverified) => &mut self.leftovers.unverified,
            _ => return,
        };
        if titles.len() < MOST_DESCRIBED {
            titles.push(closed.task.clone());
        }
    }

    /// The task no longer waits to land, and is no longer set aside.
    pub(super) fn take_up(&mut self, title: &str, key: &str) {
        let names = [identity(title, key), identity(title, "")];
        let is_other = |title: &str, key: &str| !names.contains(&identity(title, key));
        self.queued.retain(|queued| is_other(&queued.task, &queued.key));
        self.leftovers.set_aside.retain(|task| is_other(&task.task, &task.key));
        self.leftovers.not_landed.retain(|task| is_other(&task.task, &task.key));
        self.key_in_checkout.take_if(|in_checkout| in_checkout == key);
        for name in &names {
            self.set_aside.remove(name);
        }
    }
}
