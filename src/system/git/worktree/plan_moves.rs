//! A task may file the plan away. The move lands, with the ticks that the user's branch has and not the task's own.

use std::path::Path;

use anyhow::Result;

use super::Worktree;

/// Of a file or a folder, from the top.
pub(super) struct PlanMove {
    old: String,
    new: String,
}

impl PlanMove {
    pub fn takes(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.old)
    }
}

impl Worktree {
    /// The moves between two commits. `upset` names the files that applying them has deleted or left in conflict.
    pub(super) fn plan_moves(&self, upset: &[&String], from: &str, to: &str) -> Vec<PlanMove> {
        let mut moves = Vec::new();
        for old in self.plan_paths.list() {
            if upset.iter().any(|path| Path::new(path).starts_with(&old))
                && let Some(new) = self.git.plan_destination(&old, from, to)
            {
                self.plan_paths.add(new.clone());
                moves.push(PlanMove { old, new });
            }
        }
        moves
    }

    /// Moves, in the index, the files that hold ticks as `HEAD` has them.
    pub(super) fn move_ticks(&self, plan: &PlanMove) -> Result<()> {
        let listed = self.git.literal(["ls-tree", "-r", "-z", "HEAD", "--", &plan.old]);
        for entry in listed.text()?.split_terminator('\0') {
            if let Some((object, path)) = entry.split_once('\t')
                && let Some(rest) = path.strip_prefix(&plan.old)
                && self.holds_ticks(path)
            {
                let add = self.git.command(["update-index", "--add", "-z", "--index-info"]);
                add.input(format!("{object}\t{}{rest}\0", plan.new)).text()?;
                self.git.run(["update-index", "--force-remove", "--", path])?;
            }
        }
        Ok(())
    }
}
