//! The parts of a run that every step of a task may use.

use super::check::Verifier;
use super::context::Context;
use super::record::{Branches, TaskRecords};
use super::tasks::Tasks;

#[derive(Clone, Copy)]
pub struct Services<'a> {
    pub context: &'a Context,
    pub tasks: &'a Tasks<'a>,
    pub verifier: &'a Verifier<'a>,
    pub records: &'a TaskRecords,
    pub branches: &'a Branches,
}
