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
