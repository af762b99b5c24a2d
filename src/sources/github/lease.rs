//! A claim on an issue, as it is kept on `origin`: an empty commit at the tip of the branch.
//!
//! Every change is a compare-and-swap (`git push --force-with-lease`), the one atomic step that runners share.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::system::git::Git;
use crate::system::github::Fault;
use crate::system::process::stop::{Stop, Stopped};

/// How long after its last commit a branch counts as someone's.
pub const LIFETIME: Duration = Duration::from_secs(30 * 60);
const TRAILER: &str = "Hank-Claim: ";
/// Stands in place of the key in a claim that was given up.
pub const RELEASED: &str = "released";

pub fn branch(number: u64) -> String {
    format!("hank/issue-{number}")
}

/// The last commit of an issue's branch.
pub struct Tip {
    pub id: String,
    /// The work so far: the commit itself, or its parent if it is a claim.
    pub work: String,
    key: Option<String>,
    committed_at: Timestamp,
}

impl Tip {
    pub fn read(git: &Git, commit: &str) -> Result<Self> {
        let text = git.run([
            "log",
            "-1",
            "--no-show-signature",
            "--format=%H%n%P%n%ct%n%B",
            commit,
            "--",
        ])?;
        let mut lines = text.lines();
        let [id, parent, time] = std::array::from_fn(|_| lines.next().unwrap_or_default());
        let key = lines.find_map(|line| line.strip_prefix(TRAILER)).map(str::to_owned);
        // Only an empty commit may be dropped, whatever its message says.
        let tree = |commit: &str| git.resolve(&format!("{commit}^{{tree}}"));
        let key = key.filter(|_| tree(id) == tree(parent));
        let work = if key.is_some() { parent } else { id }.to_owned();
        Ok(Self {
            id: id.to_owned(),
            work,
            key,
            committed_at: Timestamp::from_second(time.parse()?)?,
        })
    }

    pub fn is_held_by(&self, key: &str) -> bool {
        self.key.as_deref() == Some(key)
    }

    pub fn is_older_than(&self, age: Duration) -> bool {
        self.committed_at < Timestamp::now() - age
    }

    pub fn is_free(&self) -> bool {
        self.key.as_deref() == Some(RELEASED) || self.is_older_than(LIFETIME)
    }
}

#[derive(Clone)]
pub struct Origin {
    pub git: Git,
    pub stop: Stop,
    /// For each command.
    pub limit: Duration,
}

impl Origin {
    pub fn fetch(&self, branch: &str) -> Result<String> {
        let local = format!("refs/remotes/origin/{branch}");
        let options = [
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--no-auto-gc",
        ];
        self.run(
            "fetch",
            &[&options[..], &["origin", &format!("+refs/heads/{branch}:{local}")]].concat(),
        )?;
        self.git
            .resolve(&local)
            .with_context(|| format!("`git fetch` did not bring {branch} from `origin`"))
    }

    pub fn tip(&self, number: u64) -> Result<Option<Tip>> {
        let name = format!("refs/heads/{}", branch(number));
        let listed = self.run("ls-remote", &["origin", &name])?;
        let Some(id) = listed
            .lines()
            .find_map(|line| line.strip_suffix(&name)?.strip_suffix('\t'))
        else {
            return Ok(None);
        };
        Tip::read(&self.git, id)
            .or_else(|_| Tip::read(&self.git, &self.fetch(&branch(number))?))
            .map(Some)
    }

    /// A new claim on top of `work`. It is on no branch until it is pushed.
    pub fn claim_commit(&self, number: u64, work: &str, key: &str) -> Result<String> {
        let subject = if key == RELEASED { "Release" } else { "Claim" };
        // The nonce makes each renewal a new commit, even within one second.
        let nonce = uuid::Uuid::new_v4();
        let message = format!("{subject} issue {number} for hank [skip ci]\n\n{TRAILER}{key}\nHank-Nonce: {nonce}");
        self.git
            .run(["commit-tree", &format!("{work}^{{tree}}"), "-p", work, "-m", &message])
    }

    /// Moves the branch from `old` to `new`, where `None` is no branch. False if someone else moved it first.
    pub fn swap(&self, number: u64, old: Option<&str>, new: Option<&str>) -> Result<bool> {
        if old == new {
            return Ok(true);
        }
        let name = format!("refs/heads/{}", branch(number));
        let lease = format!("--force-with-lease={name}:{}", old.unwrap_or_default());
        let refspec = format!("{}:{name}", new.unwrap_or_default());
        let options = [
            "--quiet",
            "--no-follow-tags",
            "--recurse-submodules=no",
            &lease,
            "origin",
            &refspec,
        ];
        let Err(error) = self.run("push", &options) else {
            return Ok(true);
        };
        // The push may have lost only its answer, or a race to one that is still landing.
        std::thread::sleep(Duration::from_millis(300));
        match self.tip(number)?.as_ref().map(|tip| tip.id.as_str()) {
            found if found == new => Ok(true),
            found if found == old => Err(error),
            _ => Ok(false),
        }
    }

    fn run(&self, command: &str, args: &[&str]) -> Result<String> {
        self.git
            .over_network(&[&[command], args].concat(), self.limit, &self.stop)
            .map_err(|error| match error.is::<Stopped>() {
                true => error,
                false => Fault::Unavailable.error(format!("`git {command}` failed for the remote `origin`: {error:#}")),
            })
    }
}
