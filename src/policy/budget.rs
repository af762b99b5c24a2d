//! The ledger as the threads of a run share it. Under `--orchestrate` a call needs the hub's leave as well.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};

use super::ledger::{Admission, Ledger};
use crate::model::session::{Payer, Role};

pub struct SharedBudget {
    ledger: Mutex<Ledger>,
    workers: u32,
    hub: Option<Arc<SharedBudget>>,
}

/// Leave to make one call. Dropping it settles the account.
pub struct Reservation {
    budget: Arc<SharedBudget>,
    pub role: Role,
    pub share_usd: Option<f64>,
    pub charge_usd: f64,
}

/// Whether a call must leave a share for its run's other workers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Alone,
    WithWorkers,
}

impl SharedBudget {
    pub fn new(ledger: Ledger, workers: u32, hub: Option<Arc<SharedBudget>>) -> Arc<Self> {
        let ledger = Mutex::new(ledger);
        Arc::new(Self { ledger, workers, hub })
    }

    pub fn peek(&self, now: Timestamp) -> Admission {
        self.ask(&self.lock_all(), Sharing::WithWorkers, now)
    }

    pub fn reserve(self: &Arc<Self>, sharing: Sharing, now: Timestamp) -> Option<Reservation> {
        let mut ledgers = self.lock_all();
        let Admission::Go(share_usd) = self.ask(&ledgers, sharing, now) else {
            return None;
        };
        for ledger in &mut ledgers {
            ledger.begin_call(share_usd, now);
        }
        Some(Reservation {
            budget: self.clone(),
            role: role(&ledgers, now),
            share_usd,
            charge_usd: 0.0,
        })
    }

    /// The usage limit holds for the whole account, and so for the hub.
    pub fn hold_until(&self, reset: Timestamp) {
        for mut ledger in self.lock_all() {
            ledger.usage_resets_at = Some(reset);
        }
    }

    pub fn set_payer(&self, payer: Payer) {
        for mut ledger in self.lock_all() {
            ledger.payer = payer;
        }
    }

    /// This run's own ledger.
    pub fn own(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock()
    }

    /// The first refusal, or else the smallest share.
    fn ask(&self, ledgers: &[MutexGuard<Ledger>], sharing: Sharing, now: Timestamp) -> Admission {
        let mut share_usd = None;
        let mut workers = 1;
        for (budget, ledger) in self.chain().zip(ledgers) {
            if sharing == Sharing::WithWorkers || !std::ptr::eq(budget, self) {
                workers *= budget.workers;
            }
            match ledger.ask(role(ledgers, now), workers, now) {
                Admission::Go(share) => share_usd = share.into_iter().chain(share_usd).reduce(f64::min),
                refusal => return refusal,
            }
        }
        Admission::Go(share_usd)
    }

    fn lock_all(&self) -> Vec<MutexGuard<'_, Ledger>> {
        self.chain().map(Self::own).collect()
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.hub.as_deref())
    }
}

/// `ledgers` are the run's own, then its hub's.
fn role(ledgers: &[MutexGuard<Ledger>], now: Timestamp) -> Role {
    let is_limited = ledgers.iter().any(|ledger| ledger.usage_limit_ends(now).is_some());
    if is_limited && ledgers[0].has_fallback {
        Role::Fallback
    } else {
        Role::Main
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        for mut ledger in self.budget.lock_all() {
            ledger.end_call(self.role, self.share_usd, self.charge_usd);
        }
    }
}
