use crate::model::file_edit::FileEdit;
use crate::system::git::scratch::Scratch;

const PLAN: &str = "printf 'one\\ntwo\\nthree\\n' > 'plan[1]'; echo code > code";

fn edit(repo: &Scratch, name: &str, from: &str, to: &str) -> FileEdit {
    let path = repo.git.dir.join(name);
    let before = std::fs::read_to_string(&path).unwrap_or_default();
    let after = before.replacen(from, to, 1);
    std::fs::write(&path, &after).unwrap();
    FileEdit {
        path,
        before: before.into(),
        after: after.into(),
    }
}

fn tick(repo: &Scratch) -> anyhow::Result<()> {
    repo.git
        .commit_edits(&[edit(repo, "plan[1]", "two", "TWO")], "chore: tick")
}

#[test]
fn other_files_stay_staged_and_hooks_see_none_of_hanks_variables() {
    let repo = Scratch::with(PLAN);
    repo.sh("echo more >> code; git add code");
    repo.hook("pre-commit", "! env | grep -E 'PATHSPECS|OPTIONAL_LOCKS'");
    tick(&repo).unwrap();
    assert_eq!(
        repo.sh("git show 'HEAD:plan[1]'; git status -s"),
        "one\nTWO\nthree\nM  code"
    );
}

#[test]
fn changes_to_adjacent_lines_stay_staged_and_unstaged() {
    let repo = Scratch::with(PLAN);
    repo.sh("printf 'staged\\ntwo\\nthree\\n' > 'plan[1]'; git add -A; printf 'staged\\ntwo\\nmine\\n' > 'plan[1]'");
    tick(&repo).unwrap();
    assert_eq!(repo.sh("git show 'HEAD:plan[1]'"), "one\nTWO\nthree");
    assert_eq!(repo.sh("git show ':plan[1]'"), "staged\nTWO\nthree");
    assert_eq!(repo.sh("cat 'plan[1]'"), "staged\nTWO\nmine");
}

#[test]
fn a_refusal_leaves_the_index_as_it_was() {
    let repo = Scratch::with(PLAN);
    repo.sh("echo mine >> 'plan[1]'");
    repo.hook("pre-commit", "echo not today; exit 1");
    assert!(tick(&repo).unwrap_err().to_string().contains("not today"));
    assert_eq!(repo.sh("git diff --cached; git log --format=%s"), "start");
}

#[test]
fn converted_line_endings_are_no_change() {
    let repo = Scratch::with(PLAN);
    repo.sh("git config core.autocrlf true; git config core.safecrlf true; rm 'plan[1]'; git checkout -q .");
    tick(&repo).unwrap();
    assert_eq!(repo.sh("git show 'HEAD:plan[1]'; git diff HEAD"), "one\nTWO\nthree");
}

#[test]
fn a_new_file_is_committed_only_beside_a_tracked_one() {
    let repo = Scratch::with(PLAN);
    repo.sh("echo mine > untracked; echo later >> 'plan[1]'");
    let alone = [
        edit(&repo, "alone", "", "new"),
        edit(&repo, "plan[1]", "later", "LATER"),
    ];
    repo.git.commit_edits(&alone, "chore: nothing").unwrap();
    let together = [
        edit(&repo, "new", "", "new"),
        edit(&repo, "untracked", "mine", "MINE"),
        edit(&repo, "code", "code", "CODE"),
    ];
    repo.git.commit_edits(&together, "chore: both").unwrap();
    assert_eq!(repo.sh("git log --format=%s"), "chore: both\nstart");
    assert_eq!(repo.sh("git status -s"), " M plan[1]\n?? alone\n?? untracked");
}
