//! The ledger as the threads of a run share it. Under `--orchestrate` a call needs the hub's leave as well.

use std::sync::{Arc, Mutex, MutexGuard};

use jiff::Timestamp;

use super::context::locked;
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
        Arc::new(Self { ledger: Mutex::new(ledger), workers, hub })
    }

    /// The error is never [`Admission::Go`].
    pub fn request(self: &Arc<Self>, now: Timestamp) -> Result<Grant, Admission> {
        let mut ledgers: Vec<_> = self.chain().map(|allowance| (locked(&allowance.ledger), allowance.workers)).collect();
        let mut share_usd: Option<f64> = None;
        for (ledger, workers) in &ledgers {
            match ledger.ask(*workers, now) {
                Admission::Go(share) => share_usd = share.into_iter().chain(share_usd).reduce(f64::min),
                refusal => return Err(refusal),
            }
        }
        ledgers.iter_mut().for_each(|(ledger, _)| ledger.begin_call(share_usd, now));
        Ok(Grant { allowance: self.clone(), share_usd, charge_usd: 0.0 })
    }

    pub fn own(&self) -> MutexGuard<'_, Ledger> {
        locked(&self.ledger)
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
        self.allowance.update_all(|ledger| ledger.end_call(self.share_usd, self.charge_usd));
    }
}
