//! Finds, before anything is paid for, what would keep git from committing.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Git;
use crate::model::text::one_line;
use crate::system::process::stop::{Stop, Stopped};

const OLDEST: [u32; 2] = [2, 29];
/// Long enough to type a passphrase into a dialog, or to touch a key.
const SIGNING_LIMIT: Duration = Duration::from_secs(60);

impl Git {
    /// git's version, or an error if it is too old.
    pub fn require_version(&self) -> Result<String> {
        let said = self.command(["--version"]).never_prompts().text()?;
        let version = said.trim_start_matches("git version ");
        if is_too_old(version) {
            let [major, minor] = OLDEST;
            bail!("git {version} is too old. Install git {major}.{minor} or later.");
        }
        Ok(version.to_owned())
    }

    /// Fails, saying how to fix it, if git could not make a commit here for want of a name or an address.
    pub fn require_identity(&self) -> Result<()> {
        let identity = self.command(["var", "GIT_COMMITTER_IDENT"]).never_prompts().output()?;
        if !identity.status.success() {
            bail!(
                "git does not know who you are, so nothing could be committed. Run \
                 `git config --global user.name \"Your Name\"` and `git config --global user.email you@example.com`."
            );
        }
        Ok(())
    }

    /// Fails if git could not sign a commit as the user's settings ask. It leaves no object behind.
    pub fn try_signing(&self, stop: &Stop) -> Result<()> {
        let signs = self
            .command(["config", "--type=bool", "commit.gpgSign"])
            .never_prompts()
            .text();
        if !signs.is_ok_and(|value| value == "true") {
            return Ok(());
        }
        let objects = tempfile::tempdir().context("cannot try a commit")?;
        let commit = self.with_hooks(["commit-tree", "-S", "-m", "trial", &self.empty_tree()?]);
        match commit
            .env("GIT_OBJECT_DIRECTORY", objects.path())
            .until(SIGNING_LIMIT, stop)
            .text()
        {
            Ok(_) => Ok(()),
            Err(error) if error.is::<Stopped>() => Err(error),
            Err(error) => bail!(
                "git cannot sign a commit without a terminal, so nothing could be committed. Unlock your key in \
                 gpg-agent or ssh-agent, or run `git config commit.gpgSign false`. {}",
                one_line(&format!("{error:#}"), 300)
            ),
        }
    }
}

fn is_too_old(version: &str) -> bool {
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    numbers.len() >= 2 && numbers[..2] < OLDEST[..]
}

#[cfg(test)]
mod tests {
    use super::is_too_old;
    use crate::system::git::scratch::Scratch;

    #[test]
    fn versions_are_compared_by_number() {
        let versions = [
            "2.9.5",
            "2.28.1",
            "2.29.0",
            "2.39.5 (Apple Git-154)",
            "3.0.0",
            "unknown",
        ];
        assert_eq!(versions.map(is_too_old), [true, true, false, false, false, false]);
    }

    #[test]
    fn a_key_that_cannot_sign_fails_the_trial() {
        let repo = Scratch::with("");
        repo.git.try_signing(&Default::default()).unwrap();
        repo.sh("git config commit.gpgSign yes; git config gpg.format openpgp; git config gpg.program false");
        assert!(
            repo.git
                .try_signing(&Default::default())
                .unwrap_err()
                .to_string()
                .contains("cannot sign")
        );
    }
}
