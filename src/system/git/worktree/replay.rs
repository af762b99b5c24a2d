//! Puts a task's commits on top of what a worktree has checked out, for the merge queue.

use anyhow::Result;

use super::Worktree;
use super::plan_moves::PlanMove;
use crate::policy::ownership::is_bookkeeping;
use crate::system::git::exclude::is_record;

/// Every worker adds to the end of these, which is no conflict worth a call.
const SHARED_NOTES: &str = "**/.plan/decisions.md merge=union\n**/.plan/errors.md merge=union\n\
                            **/.hank/AGENT*.md merge=union\n";

/// What came of putting a branch's commits on top of another.
#[derive(Debug, PartialEq)]
pub enum Replayed {
    Clean,
    Conflict(Vec<String>),
}

/// What a branch started from. That is not its own work, even if the user has since amended or dropped it.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub base: Option<&'a str>,
    /// Its earlier bases that the user's branch no longer has.
    pub dropped_bases: &'a [String],
}

impl Worktree {
    /// Puts a branch's commits on top of `start`, which is `HEAD`, one by one and without the kept-out paths. On a
    /// conflict, `HEAD` is left where it was.
    pub fn replay(&self, start: &str, branch: &str, origin: Origin) -> Result<Replayed> {
        let list = [
            "rev-list",
            "--reverse",
            "--topo-order",
            "--parents",
            "--cherry-pick",
            "--right-only",
        ];
        let range = [format!("HEAD...{branch}")]
            .into_iter()
            .chain(origin.base.map(|commit| format!("^{commit}")));
        let listed = self.git.command(list).args(range).text()?;
        let mut commits: Vec<Vec<_>> = listed.lines().map(|line| line.split(' ').collect()).collect();
        let copies = self.copies_of_dropped(branch, origin)?;
        commits.retain(|ids| !copies.iter().any(|copy| copy == ids[0]));
        let has_merge = commits.iter().any(|ids| ids.len() > 2);
        if let Some(base) = origin.base
            && has_merge
            && !self.git.is_ancestor(base, start)
        {
            // Merging the branch would bring back what the user dropped.
            let dropped = ["diff", "--name-only", "-z", &format!("{start}...{base}"), "--"];
            return Ok(Replayed::Conflict(self.git.names(dropped)?));
        }
        // A merge holds resolutions that its parents' commits lack, so such a branch lands as one commit.
        let steps = match commits.iter().find(|ids| ids.len() <= 2) {
            Some(first) if has_merge => {
                vec![(
                    vec!["merge", "--squash", "--ff", "--no-verify-signatures", branch],
                    first[0],
                )]
            }
            _ => commits
                .iter()
                .map(|ids| (vec!["cherry-pick", "--no-commit", "--allow-empty", ids[0]], ids[0]))
                .collect(),
        };
        self.make_way_for(branch)?;
        fs_err::write(self.beside("attributes"), SHARED_NOTES)?;
        let attributes = format!("core.attributesFile={}", self.beside("attributes").display());
        for (apply, message_from) in steps {
            let tip = apply[apply.len() - 1];
            let conflicts = match self.git.command(["-c", &attributes]).args(apply).text() {
                Ok(_) => Vec::new(),
                Err(error) => {
                    let unmerged = self.git.names(["diff", "--name-only", "-z", "--diff-filter=U"])?;
                    Some(unmerged).filter(|paths| !paths.is_empty()).ok_or(error)?
                }
            };
            let staged = self
                .git
                .names(["diff", "--cached", "--name-only", "-z", "--no-renames"])?;
            let deleted = staged.iter().filter(|path| !self.git.dir.join(path).exists());
            let upset: Vec<_> = deleted.chain(&conflicts).collect();
            let moves = self.plan_moves(&upset, &format!("{message_from}^"), tip);
            let (dropped, conflicts): (Vec<_>, Vec<_>) = conflicts.into_iter().partition(|path| self.keeps_out(path));
            if !conflicts.is_empty() {
                self.spare_setup_files()?;
                self.git.run(["reset", "--quiet", "--hard", start])?;
                return Ok(Replayed::Conflict(conflicts));
            }
            self.commit_staged(message_from, staged, dropped, &moves)?;
        }
        Ok(Replayed::Clean)
    }

    /// A rebase copies the commits under the task's own that the user has dropped, as if they were its own too.
    fn copies_of_dropped(&self, branch: &str, origin: Origin) -> Result<Vec<String>> {
        let mut copies = Vec::new();
        for base in origin.dropped_bases {
            let listed = self.git.run(["cherry", base, branch])?;
            copies.extend(
                listed
                    .lines()
                    .filter_map(|line| line.strip_prefix("- "))
                    .map(str::to_owned),
            );
        }
        Ok(copies)
    }

    /// The set-up or verify command may have left a file here that the branch has committed, and git overwrites none.
    fn make_way_for(&self, branch: &str) -> Result<()> {
        let log = self.git.command([
            "log",
            "--no-show-signature",
            "--format=",
            "--name-only",
            "--no-renames",
            "-z",
        ]);
        let mut added = log
            .args(["--diff-filter=A", &format!("HEAD..{branch}"), "--"])
            .paths()?;
        added.retain(|path| self.git.dir.join(path).symlink_metadata().is_ok());
        for path in self.untracked_among(&added)? {
            fs_err::remove_file(self.git.dir.join(path))?;
        }
        Ok(())
    }

    fn commit_staged(
        &self,
        message_from: &str,
        staged: Vec<String>,
        conflicted: Vec<String>,
        moves: &[PlanMove],
    ) -> Result<()> {
        let is_moved = |path: &str| moves.iter().any(|plan| plan.takes(path));
        // A worker that tidies away the prompts, specs or settings must not do so in the user's checkout.
        let deletes_ours =
            |path: &str| (is_bookkeeping(path) || path.ends_with(".hankrc")) && !self.git.dir.join(path).exists();
        let (mut dropped, kept): (Vec<_>, Vec<_>) = staged
            .into_iter()
            .partition(|path| self.keeps_out(path) || deletes_ours(path) && !is_moved(path));
        dropped.extend(conflicted);
        if !dropped.is_empty() {
            self.git
                .literal(["reset", "--quiet", "HEAD", "--"])
                .args(&dropped)
                .text()?;
        }
        for plan in moves {
            self.move_ticks(plan)?;
        }
        if !kept.is_empty() || !moves.is_empty() {
            self.git
                .command(["commit", "--quiet", "--allow-empty-message", "-C", message_from])
                .text()?;
        }
        if !dropped.is_empty() {
            self.git.run(["reset", "--quiet", "--hard"])?;
            self.git.literal(["clean", "-fdqx", "--"]).args(&dropped).text()?;
        }
        Ok(())
    }

    fn keeps_out(&self, path: &str) -> bool {
        is_record(path) || self.holds_ticks(path) || self.copied.iter().any(|copied| copied == path)
    }
}
