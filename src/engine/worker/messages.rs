//! Delivers what the user sent with `--say`: to every task in hand, and to each worker's next.

use std::collections::HashSet;

use anyhow::Result;
use parking_lot::Mutex;

use crate::engine::context::Context;
use crate::model::cost::Purpose;
use crate::model::event::MessageDelivered;
use crate::model::text::one_line;
use crate::policy::scheduler::Job;
use crate::system::project::control::{Control, Message};

pub struct Messages<'a> {
    context: &'a Context,
    /// The project's own, then the hub's.
    controls: &'a [Control],
    pending: Mutex<Vec<Pending>>,
}

/// A message, and those who have yet to get it.
struct Pending {
    message: Message,
    tasks: HashSet<String>,
    workers: HashSet<u32>,
    reached_any: bool,
}

impl<'a> Messages<'a> {
    pub fn new(context: &'a Context, controls: &'a [Control]) -> Self {
        let pending = Mutex::default();
        Self {
            context,
            controls,
            pending,
        }
    }

    /// Oldest first. `in_hand` holds the keys of all the tasks in hand.
    pub fn for_call(&self, job: &Job, in_hand: &[String]) -> Vec<Message> {
        if !matches!(job.purpose, Purpose::Build | Purpose::Plan) {
            return Vec::new();
        }
        let mut pending = self.pending.lock();
        for message in self.controls.iter().flat_map(Control::messages) {
            if pending.iter().all(|known| known.message != message) {
                pending.push(Pending {
                    message,
                    tasks: in_hand.iter().cloned().collect(),
                    workers: (1..=self.context.settings.workers).collect(),
                    reached_any: false,
                });
            }
        }
        let due = pending
            .iter()
            .filter(|known| known.tasks.contains(job.key()) || known.workers.contains(&job.worker()));
        let for_this_task = self.controls[0].messages_to(job.key());
        due.map(|known| known.message.clone()).chain(for_this_task).collect()
    }

    /// Call this once the model has had them.
    pub fn delivered(&self, job: &Job, messages: &[Message]) -> Result<()> {
        let mut pending = self.pending.lock();
        for message in messages {
            let mut is_first_time = true;
            if let Some(known) = pending.iter_mut().find(|known| known.message == *message) {
                known.tasks.remove(job.key());
                known.workers.remove(&job.worker());
                is_first_time = !std::mem::replace(&mut known.reached_any, true);
            }
            if is_first_time {
                message.delivered();
                let text = one_line(&message.text, 1000);
                self.context
                    .recorder
                    .emit_in(job.work.loop_number, MessageDelivered { text })?;
            }
        }
        pending.retain(|known| !known.tasks.is_empty() || !known.workers.is_empty());
        Ok(())
    }
}
