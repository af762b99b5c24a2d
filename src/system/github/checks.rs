//! The parts of GitHub's API that say how a commit's checks went.

use anyhow::Result;
use http::Method;
use octocrab::Page;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::client::{Client, PAGE_SIZE, encode};
use crate::model::ci_check::{Annotation, CheckRun, CiCheck, CommitStatus};
use crate::system::network::http as network;

/// Bounds the requests for one commit.
const MOST_PAGES: usize = 30;
const MOST_ANNOTATIONS: usize = 30;
/// A log may be gigabytes long, and says what failed near its end.
const LOG_BYTES: usize = 1024 * 1024;

/// One page of either kind of check.
#[derive(Clone, Deserialize)]
struct CheckPage<T> {
    #[serde(alias = "check_runs", alias = "statuses")]
    checks: Vec<T>,
}

impl Client {
    /// Check runs and commit statuses alike. `commit` may be a branch's name.
    pub fn checks(&mut self, commit: &str) -> Result<Vec<CiCheck>> {
        let path = format!("/commits/{}", encode(commit));
        let runs: Vec<CheckRun> = self.check_pages("check runs", &format!("{path}/check-runs"))?;
        let statuses: Vec<CommitStatus> = self.check_pages("commit statuses", &format!("{path}/status"))?;
        let runs = runs.into_iter().map(CiCheck::from);
        Ok(runs.chain(statuses.into_iter().map(CiCheck::from)).collect())
    }

    /// The first of the places in the code that a check run points at.
    pub fn annotations(&mut self, run: u64) -> Result<Vec<Annotation>> {
        let path = format!("/check-runs/{run}/annotations?per_page={MOST_ANNOTATIONS}");
        Ok(self.request::<Page<Annotation>>(Method::GET, &path, None)?.items)
    }

    /// The end of an Actions job's log. A job has the id of its check run.
    pub fn job_log(&mut self, job: u64) -> Result<String> {
        // GitHub redirects to its storage, and reqwest leaves the token out when the host changes.
        let request = network::build(network::builder())?
            .get(self.address(&format!("/actions/jobs/{job}/logs")))
            .bearer_auth(&self.access.token);
        self.unless_stopped(async {
            let mut response = request.send().await?.error_for_status()?;
            let mut end = Vec::new();
            while let Some(chunk) = response.chunk().await? {
                end.extend_from_slice(&chunk);
                if end.len() > 2 * LOG_BYTES {
                    end.drain(..end.len() - LOG_BYTES);
                }
            }
            Ok(String::from_utf8_lossy(&end).into_owned())
        })
    }

    fn check_pages<T>(&mut self, what: &'static str, path: &str) -> Result<Vec<T>>
    where
        T: DeserializeOwned + Clone + Send + 'static,
    {
        let mut checks = Vec::new();
        for number in 1..=MOST_PAGES {
            let path = format!("{path}?per_page={PAGE_SIZE}&page={number}");
            let Some(page) = self.optional::<CheckPage<T>>(what, &path)? else {
                break;
            };
            let is_last = page.checks.len() != PAGE_SIZE;
            checks.extend(page.checks);
            if is_last {
                break;
            }
        }
        Ok(checks)
    }
}
