//! What every agent can do.

use std::path::Path;

use super::call::{Call, Update};
use super::reply::Reply;
use crate::model::spend::Spend;
use crate::model::state::Payer;
use crate::system::process::child_env::ChildEnv;

pub trait Agent: Send + Sync {
    fn name(&self) -> &str;

    /// Who pays, as far as can be told before a call.
    fn payer(&self) -> Payer;

    fn cost_reports(&self) -> CostReports;

    /// What to do when its login or key is refused, as a sentence without its full stop.
    fn login_advice(&self) -> &str;

    /// Never fails: trouble is the reply's `fault`.
    fn call(&self, call: Call, observe: &mut dyn FnMut(Update)) -> Reply;

    /// A session's running total as the agent last saved it, asked for without a model call.
    fn saved_total(&self, dir: &Path, env: &ChildEnv, session_id: &str) -> Option<Spend>;

    /// Removes what the agent's processes leave in a folder, once they have all ended.
    fn clean_up(&self, dir: &Path);
}

/// What the command line asks of an agent, beyond the settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub sandbox: bool,
}

/// When an agent says what it has cost in dollars, and so how well a budget holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostReports {
    /// It also stops when a call's share of the budget is spent.
    WithinEachCall,
    AfterEachCall,
    /// Only a call will tell.
    Perhaps,
    Never,
}
