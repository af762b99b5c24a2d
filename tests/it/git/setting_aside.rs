//! Setting a task aside in the checkout, and taking it up again, in repositories of every kind.

use super::hook;
use crate::support::*;

/// All that the user can see of their checkout, apart from hank's own files.
const STATE: &str = "git rev-parse HEAD; git status --porcelain -b -uall; git ls-files --stage -v; git stash list
    find . -name .git -prune -o -name .hank -prune -o -type f -exec cksum {} + | LC_ALL=C sort";
/// The project's files alone.
const FILES: &str = "find . -name .git -prune -o -name .hank -prune -o -type f -exec cksum {} + | LC_ALL=C sort";
const SUBMODULE: &str = "git config --global protocol.file.allow always && git clone -q . ../lib \
    && git -C ../lib rm -qr .hank .hankrc && git -C ../lib commit -qm lib \
    && git submodule -q add ../lib && git commit -qm lib";
const FOLDERS: &str = "mkdir a b && echo 1 | tee a/1 b/1 && git add -A && git commit -qm folders";
const LINES: &str = "seq 9 > lines && git add lines && git commit -qm lines";

fn one_task(user: &str) -> Scratch {
    let p = Scratch::with_plan("- [ ] Make a\n");
    p.sh(user);
    p
}

fn give_up(p: &Scratch, folder: &str, agent: &str) -> Done {
    let work = format!("{agent} && ({FILES}) > ~/as-left");
    p.script(&[vec![Step::run(work), blocked("stuck")]]);
    p.hank_in(folder, &[], "").exits(3)
}

/// The checkout is as it was after the task is set aside, and as the agent left it once the task is taken up again.
fn assert_round_trips(cases: &[(&str, &str)]) {
    for (user, agent) in cases {
        let p = one_task(user);
        let before = p.sh(STATE);
        let said = give_up(&p, ".", agent).all();
        assert_eq!(p.sh(STATE), before, "{user}\n{agent}\n{said}");
        p.script(&[vec![Step::run(format!("({FILES}) > ~/as-found")), blocked("still")]]);
        let said = p.hank(&[]).exits(3).all();
        assert_eq!(
            p.sh("diff -a ~/as-left ~/as-found; true"),
            "",
            "{user}\n{agent}\n{said}"
        );
        assert_eq!(p.sh(STATE), before, "{user}\n{agent}\n{said}");
    }
}

#[test]
fn files_of_every_kind_go_and_come_back() {
    let mut cases = vec![
        (FOLDERS, "rm -r a && echo x > a && rm b/1 && mkdir b/1 && touch b/1/x"),
        (
            FOLDERS,
            "chmod +x a/1 && git mv b c && git commit -qam work && ln -s c b",
        ),
        (
            "true",
            "touch './-f' ':(x)' '*' 'a\nb' && git add -A && git commit -qm work && touch '\"é'",
        ),
        ("true", "touch gone kept && git add -A && rm gone"),
        (
            "git checkout -q --detach",
            "touch a && git add a && git commit -qm work",
        ),
        (
            "git config core.autocrlf true && rm README.md && git checkout -q .",
            "printf 'more\\r\\n' >> README.md && git commit -qam work",
        ),
    ];
    if cfg!(target_os = "linux") {
        let work = "echo 2 > $(printf '\\376') && git commit -qam work && touch $(printf '\\377')";
        cases.push(("echo 1 > $(printf '\\376') && git add -A && git commit -qm odd", work));
    }
    assert_round_trips(&cases);
}

#[test]
fn work_in_a_sparse_checkout_goes_and_comes_back() {
    let sparse = format!("{FOLDERS} && git sparse-checkout init --cone && git sparse-checkout set a .hank");
    let sparse_index = format!("{sparse} && git config index.sparse true && git sparse-checkout reapply");
    let work = "echo 2 > a/1 && git commit -qam work && mkdir c && touch c/new";
    assert_round_trips(&[(&sparse, work), (&sparse_index, work)]);
}

#[test]
fn work_in_other_repositories_goes_and_comes_back() {
    let recursing = format!("{SUBMODULE} && git config submodule.recurse true");
    let commit =
        "touch a && (cd lib && touch new && git add new && git commit -qm inner) && git add -A && git commit -qm work";
    assert_round_trips(&[
        (SUBMODULE, "touch a && echo more >> lib/README.md && touch lib/new"),
        (&recursing, commit),
        ("true", "touch a && git init -q nested && echo code > nested/code"),
        ("true", &format!("git init -q lib && {commit}")),
    ]);
}

#[test]
fn the_users_changes_stay_staged_or_not_as_they_were() {
    let user = "echo staged >> README.md && echo new > added && git rm -q a/1 && git add README.md added
        echo unstaged >> README.md && echo mine | tee untracked b/1";
    let overlooked = "git update-index --assume-unchanged a/1 && echo mine > a/1";
    let cases = [
        (user, "touch work && git add -A"),
        (user, "touch work && git add -A && git commit -qm work"),
        (
            user,
            "echo agent | tee -a README.md untracked work && rm added && git add -A && git commit -qm work",
        ),
        (overlooked, "echo agent | tee a/1 work"),
    ];
    for (user, agent) in cases {
        let p = one_task(&format!("{FOLDERS}\n{user}"));
        let before = p.sh(STATE);
        let said = give_up(&p, ".", agent).all();
        assert_eq!(p.sh(STATE), before, "{agent}\n{said}");
    }
}

#[test]
fn an_operation_left_halfway_is_ended() {
    let side = "git checkout -qb side && echo side | tee README.md other && git add -A && git commit -qm side
        git checkout -q main && echo main > README.md && git commit -qam main";
    for agent in ["merge side; echo more >> other", "rebase side", "cherry-pick side"] {
        let p = one_task(side);
        let before = p.sh(STATE);
        let said = give_up(&p, ".", &format!("(git {agent}; true)"))
            .says("refs/hank/kept/")
            .all();
        assert_eq!(p.sh(STATE), before, "{agent}\n{said}");
    }
}

#[test]
fn an_agent_that_began_a_branch_of_its_own_is_brought_back_to_the_users() {
    let work = "touch b && git add b && git commit -qm second && touch c";
    let first = "touch a && git add a && git commit -qm first";
    assert_round_trips(&[
        ("true", &format!("{first} && git checkout -qb feature && {work}")),
        ("true", &format!("git checkout -q --detach && {work}")),
    ]);
    let p =
        one_task("git checkout -qb other && touch wip && git add wip && git commit -qm wip && git checkout -q main");
    let before = p.sh("git rev-parse main");
    give_up(&p, ".", &format!("git checkout -q other && {work}")).says("has left main");
    assert_eq!(p.sh("git rev-parse main"), before);
}

#[test]
fn no_hook_runs_for_bookkeeping() {
    let p = one_task("true");
    for name in ["reference-transaction", "post-index-change", "post-checkout"] {
        hook(
            &p,
            &format!(".git/hooks/{name}"),
            "test -n \"$HANK_TASK\" || echo $0 >> ~/hooked",
        );
    }
    give_up(&p, ".", "touch a && git add a && git commit -qm work && touch b");
    p.hank(&[]).exits(3);
    assert!(!p.path("../home/hooked").exists());
}

#[test]
fn a_project_in_a_subfolder_is_put_back_with_what_is_above_it() {
    let p = Scratch::new();
    p.enable("app", "- [ ] Make a\n");
    p.sh("echo mine | tee app/notes notes");
    let before = p.sh(STATE);
    give_up(
        &p,
        "app",
        "echo x | tee -a code ../README.md notes && git add -A .. && git commit -qm work && touch ../draft",
    );
    assert_eq!(p.sh(STATE), before);
    p.script(&[vec![bash(&["git add ../draft && git commit -qm rest"]), finished()]]);
    p.hank_in("app", &[], "").exits(0);
    assert_eq!(
        p.sh("git status --porcelain; cat app/code"),
        "?? app/notes\n?? notes\nx"
    );
}

#[test]
fn a_commit_that_the_user_makes_meanwhile_stays() {
    let p = one_task(LINES);
    let user = "(unset GIT_REFLOG_ACTION; sed -i.old s/9/user/ lines && rm lines.old && git commit -qam mine)";
    let agent = format!("sed -i.old s/1/agent/ lines && rm lines.old && git commit -qam work && {user} && touch draft");
    give_up(&p, ".", &agent);
    assert_eq!(p.sh("git status --porcelain; xargs < lines"), "1 2 3 4 5 6 7 8 user");
    p.script(&[vec![bash(&[COMMIT]), finished()]]);
    p.hank(&[]).exits(0);
    assert_eq!(p.sh("ls draft; xargs < lines"), "draft\nagent 2 3 4 5 6 7 8 user");
}

#[test]
fn what_the_user_does_between_runs_outlasts_the_task_and_the_agents_share_does_not() {
    let p = one_task(&format!("{LINES} && echo mine | tee notes discarded"));
    let work = "sed -i.old s/1/agent/ lines && rm lines.old && git commit -qam work && echo agent >> notes";
    p.script(&[vec![bash(&[work]), going_on()], vec![blocked("stuck")]]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh("echo user >> lines && rm discarded");
    p.hank(&[]).exits(3);
    assert_eq!(
        p.sh("git status --porcelain; cat lines notes | xargs"),
        "M lines\n?? notes\n1 2 3 4 5 6 7 8 9 user mine"
    );
}

#[test]
fn an_edit_during_the_last_verification_is_kept_and_named() {
    let mut p = one_task("true");
    p.set(
        "VERIFY_COMMAND",
        "grep agent README.md || exit 0; echo user >> README.md; false",
    );
    p.script(&[vec![bash(&["echo agent >> README.md", COMMIT]), finished()]]);
    p.hank(&["--max-loops", "1"]).exits(4).says("README.md");
    p.sh("git log --branches -p | grep -x +user");
}
