//! The ledger as the threads of a run share it. Under `--orchestrate` a call needs the hub's leave as well.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};

use crate::policy::ledger::{Admission, Ledger};

pub struct Allowance {
    ledger: Mutex<Ledger>,
    workers: u32,
    hub: Option<Arc<Allowance>>,
}

/// Leave to make one call. Dropping it settles the account.
pub struct Grant {
    allowance: Arc<Allowance>,
    pub share_usd: Option<f64>,
    pub charge_usd: f64,
}

impl Allowance {
    pub fn new(ledger: Ledger, workers: u32, hub: Option<Arc<Allowance>>) -> Arc<Self> {
        Arc::new(Self {
            ledger: Mutex::new(ledger),
            workers,
            hub,
        })
    }

    pub fn peek(&self, now: Timestamp) -> Admission {
        self.ask(&self.lock_all(), false, now)
    }

    /// A call that is `alone` in its run need leave no share for other workers.
    pub fn take(self: &Arc<Self>, alone: bool, now: Timestamp) -> Option<Grant> {
        let mut ledgers = self.lock_all();
        let Admission::Go(share_usd) = self.ask(&ledgers, alone, now) else {
            return None;
        };
        ledgers.iter_mut().for_each(|ledger| ledger.begin_call(share_usd, now));
        Some(Grant {
            allowance: self.clone(),
            share_usd,
            charge_usd: 0.0,
        })
    }

    /// The first refusal, or else the smallest share.
    fn ask(&self, ledgers: &[MutexGuard<Ledger>], alone: bool, now: Timestamp) -> Admission {
        let (mut share_usd, mut workers) = (None, 1);
        for (allowance, ledger) in self.chain().zip(ledgers) {
            workers *= if alone && std::ptr::eq(allowance, self) {
                1
            } else {
                allowance.workers
            };
            match ledger.ask(workers, now) {
                Admission::Go(share) => share_usd = share.into_iter().chain(share_usd).reduce(f64::min),
                refusal => return refusal,
            }
        }
        Admission::Go(share_usd)
    }

    fn lock_all(&self) -> Vec<MutexGuard<'_, Ledger>> {
        self.chain().map(Self::own).collect()
    }

    pub fn own(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock()
    }

    /// For what holds of the account as a whole: who pays, and the usage limit.
    pub fn update_all(&self, change: impl Fn(&mut Ledger)) {
        self.chain().for_each(|allowance| change(&mut allowance.own()));
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.hub.as_deref())
    }
}

impl Drop for Grant {
    fn drop(&mut self) {
        self.allowance
            .update_all(|ledger| ledger.end_call(self.share_usd, self.charge_usd));
    }
}
