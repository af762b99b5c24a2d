//! `--clean` and `--clean-logs`.

use super::*;

const KEPT: &str = ".hank/.call_count .hank/.repos.json .hank/IMPLEMENTATION_PLAN.md .hank/PROMPT.md \
                    .hank/audit_log.jsonl .hank/cost_log.jsonl";

fn files(project: &Scratch) -> String {
    project.sh("find .hank -type f | LC_ALL=C sort | xargs")
}

#[test]
fn cleaning_removes_only_transient_files_that_git_does_not_track() {
    let project = Logs::new().begin("r").project();
    project.sh("mkdir .hank/logs && cd .hank && touch status.json .exit_signals .call_count .repos.json && git add -f .call_count");
    project.sh("cd .hank/logs && touch hank.log claude_output_1.log live.jsonl notes.md");
    project
        .hank(&["--clean"])
        .exits(0)
        .says("Removed 3 files")
        .says(".hank/.call_count");
    assert_eq!(
        files(&project),
        format!("{KEPT} .hank/logs/claude_output_1.log .hank/logs/hank.log .hank/logs/notes.md")
    );
    project.hank(&["--clean-logs"]).exits(0).says("Removed 2 files");
    assert_eq!(files(&project), format!("{KEPT} .hank/logs/notes.md"));
}

#[test]
fn cleaning_follows_no_link() {
    let project = Scratch::with_tasks(1);
    project.sh("mkdir ../elsewhere && touch ../elsewhere/mine.log && ln -s ../../elsewhere .hank/logs");
    project.hank(&["--clean", "--clean-logs"]).exits(0);
    assert!(project.path("../elsewhere/mine.log").exists());
}
