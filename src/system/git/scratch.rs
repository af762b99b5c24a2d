//! A repository for a test.

use std::process::Command;

use tempfile::TempDir;

use super::Git;

/// A git before 2.45 knows only the first, and uses it for both.
pub const REF_FORMATS: [&str; 2] = ["files", "reftable"];

pub struct Scratch {
    pub git: Git,
    _folder: TempDir,
}

impl Scratch {
    /// Its one commit holds what `script` makes.
    pub fn with(script: &str) -> Self {
        Self::in_ref_format("files", script)
    }

    pub fn in_ref_format(format: &str, script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap().join("project");
        std::fs::create_dir(&top).unwrap();
        let scratch = Self {
            git: Git::new(top),
            _folder: folder,
        };
        scratch.sh(&format!("GIT_DEFAULT_REF_FORMAT={format} git init -q -b main"));
        scratch.sh("git config user.name Test; git config user.email test@example.com");
        scratch.sh("git config commit.gpgsign false; git config core.hooksPath .git/hooks; mkdir -p .git/hooks");
        scratch.sh(&format!("{script}\ngit add -A; git commit -q --allow-empty -m start"));
        scratch
    }

    pub fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        let output = shell.args(["-ec", script]).current_dir(&self.git.dir).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    pub fn hook(&self, name: &str, script: &str) {
        std::fs::write(
            self.git.dir.join(".git/hooks").join(name),
            format!("#!/bin/sh\n{script}\n"),
        )
        .unwrap();
        self.sh(&format!("chmod +x .git/hooks/{name}"));
    }
}
