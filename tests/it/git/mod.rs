//! git as people have it, with the user at work beside the run.

mod setting_aside;

use crate::support::*;

const MAKE: &str = "touch \"made-${HANK_TASK##* }\"";
const ADD_DEPENDENCY: &str = r#"echo '{"dependencies": {}}' > package.json && npm install"#;
const WORKERS: [&str; 2] = ["--workers", "2"];

/// Two tasks, and an agent that runs these commands and says that it is done.
fn project(commands: &[&str]) -> Scratch {
    let p = Scratch::with_plan("- [ ] Make a\n- [ ] Make b\n");
    p.script(&[vec![bash(commands), finished()]]);
    p
}

fn hook(p: &Scratch, name: &str, script: &str) {
    p.write(name, format!("#!/bin/sh\n{script}\n"));
    p.sh(&format!("chmod +x {name}"));
}

#[test]
fn what_would_keep_git_from_committing_is_named_before_any_call() {
    let cases = [
        (
            "git config commit.gpgSign true && git config gpg.program false",
            "cannot sign",
        ),
        ("touch -t 200001010000 .git/index.lock", "index.lock"),
        ("rmdir $TMPDIR", "TMPDIR"),
        (&format!("rm {PLAN} && mkfifo {PLAN}"), "named pipe"),
        (
            "printf '#!/bin/sh\\n%s\\nexec %s \"$@\"\\n' 'case \"$*\" in *--version) exec echo git version 2.25.1;; esac' \
             $(command -v git) > ../bin/git && chmod +x ../bin/git",
            "2.29",
        ),
    ];
    for (trouble, named) in cases {
        let p = Scratch::with_tasks(1);
        p.sh(trouble);
        p.hank(&["--doctor"]).exits(1).says(named);
        p.hank(&[]).exits(1).says(named);
        assert!(p.calls().is_empty(), "{trouble}");
    }
}

#[test]
fn a_stale_lock_that_a_call_leaves_ends_the_run_before_the_next() {
    let p = project(&[MAKE, TICK, COMMIT, "touch -t 200001010000 .git/index.lock"]);
    p.hank(&[]).exits(1).says("index.lock");
    assert_eq!(p.calls().len(), 1);
}

#[test]
fn a_lock_that_a_killed_git_left_in_a_worktree_costs_its_task_nothing() {
    for lock in ["index", "HEAD", "$(git symbolic-ref HEAD)"] {
        let leave_lock = format!("touch -t 200001010000 \"$(git rev-parse --git-path {lock}).lock\"");
        let p = Scratch::with_plan("- [ ] Make a\n");
        p.script(&[
            vec![bash(&[MAKE, &leave_lock]), going_on()],
            vec![bash(&[COMMIT, &leave_lock]), finished()],
        ]);
        p.hank(&WORKERS).exits(0);
        assert_eq!(p.calls().len(), 2, "{lock}");
        assert_eq!(p.sh("git ls-files made-*; find .git -name '*.lock'"), "made-a");
    }
}

#[test]
fn ordinary_settings_do_not_stop_workers() {
    let settings = [
        "git config branch.main.mergeoptions --squash",
        "rm -rf .git && GIT_DEFAULT_REF_FORMAT=reftable git init -q --object-format=sha256 \
         && git add -A && git commit -qm start",
        "git config core.autocrlf input && git config core.safecrlf true && printf 'a\\r\\n' > notes.txt",
        "mkdir a && touch a/1 && git add a && git commit -qm a && git sparse-checkout init --cone",
        "mkdir notes && git mv .hank notes/hank && ln -s notes/hank .hank && git add -A && git commit -qm link",
        "mv .hank ../elsewhere && ln -s $(cd ..; pwd)/elsewhere .hank && git add -A && git commit -qm link",
        "git init -q ../lib && git -C ../lib commit -q --allow-empty -m lib && git clone -q ../lib \
         && git submodule -q add ../lib && git commit -qm lib && git config submodule.recurse true",
    ];
    for setting in settings {
        let p = project(&[MAKE, "git add made-* && git commit -qm work"]);
        p.sh(setting);
        p.hank(&WORKERS).exits(0);
        p.sh("git add -A -n -- . ':!notes.txt' > ../added; ! grep -E 'log|status' ../added");
        assert_eq!(p.sh("git ls-files 'made-*' '*log*'"), "made-a\nmade-b", "{setting}");
    }
}

/// A project whose branch `other` has a commit that makes `wip`, and an agent that starts with these commands.
fn beside_another_branch(task: &str, commands: &[&str]) -> Scratch {
    let p = Scratch::with_plan(&format!("- [ ] {task}\n"));
    p.sh("git checkout -qb other && touch wip && git add -A && git commit -qm WIP && git checkout -q main");
    p.script(&[
        vec![bash(commands), finished()],
        vec![bash(&["git reset -q --hard main", MAKE, COMMIT]), finished()],
    ]);
    p
}

#[test]
fn commits_that_a_worker_takes_from_another_branch_do_not_land() {
    let ways: [&[&str]; 4] = [
        &["git merge -q other", MAKE, COMMIT],
        &[MAKE, COMMIT, "git merge -q --no-edit other"],
        &[MAKE, COMMIT, "git rebase -q other"],
        &["git checkout -qb mine other", MAKE, COMMIT],
    ];
    for commands in ways {
        let p = beside_another_branch("Make a", commands);
        p.hank(&WORKERS).exits(0);
        assert!(p.calls()[1].prompt.contains("another branch ("), "{commands:?}");
        assert_eq!(p.sh("git ls-files made-a wip"), "made-a", "{commands:?}");
    }
}

#[test]
fn a_later_run_still_tells_a_tasks_commits_from_another_branchs() {
    for (first, calls) in [("git merge -q other", 3), ("git checkout -qb mine", 2)] {
        let p = beside_another_branch("Make a", &[]);
        p.script(&[
            vec![bash(&[first, MAKE, COMMIT]), going_on()],
            vec![finished()],
            vec![bash(&["git reset -q --hard main", MAKE, COMMIT]), finished()],
        ]);
        p.hank(&["--workers", "2", "--max-loops", "1"]).exits(4);
        p.hank(&WORKERS).exits(0);
        assert_eq!(
            (p.calls().len(), p.sh("git ls-files made-a wip").as_str()),
            (calls, "made-a"),
            "{first}"
        );
    }
}

#[test]
fn a_worker_may_use_a_branch_of_its_own_or_one_that_its_task_names() {
    let user_commits = "git -C ~/../project commit -q --allow-empty -m user";
    let cases: [(&str, &[&str], &str); 3] = [
        (
            "Merge `other` and make a",
            &["git merge -q other", MAKE, COMMIT],
            "made-a\nwip",
        ),
        (
            "Make a",
            &[
                "git checkout -qb mine",
                MAKE,
                "git add -A && git commit -qm 'two\nlines'",
            ],
            "made-a",
        ),
        (
            "Make a",
            &[
                "git checkout -qb mine",
                MAKE,
                COMMIT,
                user_commits,
                "git rebase -q main",
            ],
            "made-a",
        ),
    ];
    for (task, commands, landed) in cases {
        let p = beside_another_branch(task, commands);
        p.hank(&WORKERS).exits(0);
        assert_eq!(
            (p.calls().len(), p.sh("git ls-files made-a wip").as_str()),
            (1, landed),
            "{commands:?}"
        );
    }
}

#[test]
fn a_remembered_resolution_does_not_hide_a_conflict() {
    let p = Scratch::with_plan("- [ ] Make a\n");
    p.sh("git config rerere.enabled true && git config rerere.autoUpdate true
          git checkout -qb side && echo task > README.md && git commit -qam side && git checkout -qb trial main
          echo user > README.md && git commit -qam user && git tag user
          git merge side; echo both > README.md && git commit -qam merged && git checkout -q main");
    let clash = ["echo task > README.md", COMMIT, "git -C ~/../project merge -q user"];
    p.script(&[
        vec![bash(&clash), finished()],
        vec![bash(&["git reset -q --hard main", MAKE, COMMIT]), finished()],
    ]);
    p.hank(&WORKERS).exits(0);
    assert_eq!(p.calls().len(), 2);
}

#[test]
fn a_hook_that_hangs_does_not_outlast_the_time_limit() {
    let p = project(&[MAKE, COMMIT]);
    hook(
        &p,
        ".git/hooks/pre-commit",
        &format!("test -n \"$HANK_TASK\" || {{ {}; }}", HANG),
    );
    let mut run = p.start(&["--workers", "2", "--max-time", "5s"]);
    let pids = p.hanging();
    assert_eq!(run.wait(), Some(4));
    assert_ended(&pids);
}

#[test]
fn dropped_stash_entries_and_commits_are_named_with_the_way_back() {
    let p = Scratch::with_tasks(1);
    p.sh("git commit -q --allow-empty -m 'my commit' && echo mine >> README.md && git stash push -qm 'my idea'");
    p.script(&[vec![
        bash(&["git stash clear && git reset -q HEAD^", MAKE, TICK, COMMIT]),
        finished(),
    ]]);
    p.hank(&[])
        .says("my commit")
        .says("my idea")
        .says("git stash apply refs/hank/kept/");
    assert_eq!(p.sh("git for-each-ref refs/hank/before"), "");
}

#[test]
fn a_commit_that_the_user_makes_during_a_call_is_named_if_the_agent_drops_it() {
    let p = Scratch::with_tasks(1);
    let user = "(unset GIT_REFLOG_ACTION; git commit -q --allow-empty -m 'made meanwhile')";
    p.script(&[vec![
        bash(&[user, "git reset -q HEAD^", MAKE, TICK, COMMIT]),
        finished(),
    ]]);
    p.hank(&[]).exits(0).says("no longer on main: \"made meanwhile\"");
}

#[test]
fn changes_that_an_agent_stashed_are_not_called_lost() {
    let p = Scratch::with_tasks(1);
    p.sh("echo mine >> README.md");
    p.script(&[vec![bash(&["git stash -q", MAKE, TICK, COMMIT]), finished()]]);
    p.hank(&[]).exits(0).says("git stash pop").never_says("lost");
}

#[test]
fn a_file_that_the_user_makes_during_verification_is_saved() {
    let mut p = Scratch::with_tasks(2);
    p.set(
        "VERIFY_COMMAND",
        "ls work-* || exit 0; test -e ~/made || { touch ~/made; echo draft > mine; }",
    );
    p.hank(&["--max-loops", "1"]);
    p.write("mine", "written between runs");
    p.script(&[vec![bash(&["rm mine", CHANGE, TICK, COMMIT]), finished()]]);
    p.hank(&[]).says("overwritten: mine");
    let saved = "git show $(git for-each-ref --count=1 --sort=-refname --format='%(refname)' refs/hank/during):mine";
    assert_eq!(p.sh(saved), "written between runs");
}

#[test]
fn a_branch_without_hanks_files_is_not_given_them() {
    for flags in [&[][..], &WORKERS] {
        let p = project(&[MAKE, COMMIT, "git -C ~/../project checkout -q bare"]);
        p.sh("git branch bare HEAD^");
        p.hank(flags);
        assert_eq!(p.sh("git status --porcelain; git checkout -q main"), "", "{flags:?}");
    }
}

#[test]
fn a_repository_that_a_worker_made_is_named() {
    let p = project(&["git init -q lib && echo code > lib/code"]);
    p.hank(&["--workers", "2", "--max-loops", "1"]).says("hank/kept/");
    assert_eq!(p.sh("cat ~/.local/state/hank/kept/*/*/lib/code"), "code");
}

#[test]
fn workers_have_their_own_dependencies_settings_and_hooks() {
    let mut p = project(&["echo $HANK_TASK >> node_modules/dep", MAKE, COMMIT]);
    p.sh(
        "printf '.env\\nnode_modules\\n' > .gitignore && git add -A && git commit -qm ignore
          mkdir -p node_modules .husky/_ && touch .env node_modules/dep && echo '*' > .husky/_/.gitignore
          git config core.hooksPath .husky/_",
    );
    hook(&p, ".husky/_/pre-commit", "echo $HANK_TASK >> ~/hooked");
    p.set("VERIFY_COMMAND", "ls .env node_modules/dep");
    p.hank(&["--doctor", "--workers", "2"]).says("2 can work side by side");
    p.hank(&WORKERS).exits(0).says("[worker 2]");
    assert_eq!(
        p.sh("cat node_modules/dep; grep Make ~/hooked | sort"),
        "Make a\nMake b"
    );
}

#[test]
fn a_set_up_command_may_make_what_hank_would_copy() {
    let mut p = project(&["test -L .env", MAKE, COMMIT]);
    p.sh("echo .env > .gitignore && git add -A && git commit -qm ignore && touch .env");
    p.set("WORKTREE_SETUP_COMMAND", "ln -s ~/../project/.env .env");
    p.hank(&WORKERS).exits(0);
}

#[test]
fn a_worktree_that_cannot_be_trusted_is_explained_and_one_worker_goes_on() {
    let cases = [("ls data", ".worktreeinclude"), ("ls $HOME/../project", "full path")];
    for (verify, reason) in cases {
        let mut p = project(&[MAKE, COMMIT]);
        p.sh("echo data > .gitignore && git add -A && git commit -qm ignore && touch data");
        p.set("VERIFY_COMMAND", verify);
        p.hank(&["--doctor", "--workers", "2"]).exits(0).says(reason);
        p.hank(&WORKERS).exits(0).says(reason);
        assert_eq!(p.sh("git worktree list | wc -l; ls made-*"), "1\nmade-a\nmade-b");
    }
}

#[test]
fn a_new_dependency_is_installed_where_it_is_verified_and_in_the_checkout() {
    let mut p = Scratch::with_plan("- [ ] Make a\n");
    p.script(&[vec![bash(&[ADD_DEPENDENCY, COMMIT]), finished()]]);
    p.sh("echo node_modules > .gitignore && git add -A && git commit -qm ignore");
    hook(&p, "../bin/npm", "mkdir -p node_modules/dep");
    p.set("VERIFY_COMMAND", "test ! -e package.json || ls node_modules/dep");
    p.hank(&WORKERS).exits(0).says("npm install");
    assert!(p.path("node_modules/dep").exists() && p.calls().len() == 1);
}

#[test]
fn a_commit_that_the_user_drops_does_not_come_back_with_a_rebase_or_a_merge() {
    let user = "(cd ~/../project && git reset -q --hard HEAD^ && touch mine && git add mine && git commit -qm mine)";
    for (catch_up, calls) in [("git rebase -q main", 1), ("git merge -q --no-edit main", 2)] {
        let p = Scratch::with_plan("- [ ] Make a\n");
        p.sh("touch mistake && git add -A && git commit -qm mistake");
        let as_told = "$(grep -o 'git rebase --autostash[^`]*' $PROMPT_FILE)";
        p.script(&[
            vec![bash(&[MAKE, COMMIT, user, catch_up]), finished()],
            vec![bash(&[as_told]), finished()],
        ]);
        p.hank(&WORKERS).exits(0);
        assert_eq!(p.sh("ls | xargs"), "README.md made-a mine", "{catch_up}");
        assert_eq!(p.calls().len(), calls, "{catch_up}");
    }
}

#[test]
fn an_install_that_was_stopped_is_finished_by_the_next_run() {
    let p = Scratch::with_plan("- [ ] Make a\n");
    p.script(&[vec![bash(&[ADD_DEPENDENCY, COMMIT]), finished()]]);
    p.sh("echo node_modules > .gitignore && git add -A && git commit -qm ignore");
    let install = format!("test -d .git || exit 0; test -e ~/released || {{ {HANG}; }}; mkdir -p node_modules/dep");
    hook(&p, "../bin/npm", &install);
    let mut run = p.start(&WORKERS);
    let pids = p.hanging();
    run.signal(rustix::process::Signal::INT);
    assert_eq!(run.wait(), Some(130));
    assert_ended(&pids);
    p.release();
    p.hank(&WORKERS).exits(0);
    assert!(p.path("node_modules/dep").exists());
}

#[test]
fn the_users_own_edits_to_the_plan_stay_out_of_a_ticks_commit() {
    for flags in [&[][..], &WORKERS] {
        let p = project(&[MAKE, "git add made-* && git commit -qm work"]);
        p.sh(&format!("echo 'My note.' >> {PLAN}"));
        p.hank(flags).exits(0);
        assert_eq!(p.sh(&format!("git show HEAD:{PLAN}")), "- [x] Make a\n- [x] Make b");
        assert_eq!(p.read(PLAN), "- [x] Make a\n- [x] Make b\nMy note.\n");
    }
}

#[test]
fn work_whose_cost_could_not_be_recorded_is_still_the_agents() {
    let p = Scratch::with_tasks(1);
    let obstruct = "rm .hank/cost_log.jsonl && mkdir .hank/cost_log.jsonl";
    p.script(&[vec![bash(&[MAKE, TICK, COMMIT, obstruct]), finished()]]);
    p.hank(&[]).exits(1);
    p.sh("rmdir .hank/cost_log.jsonl");
    p.hank(&[]).exits(0);
    assert_eq!(p.calls().len(), 1);
}

#[test]
fn a_worktree_that_cannot_be_cleared_away_is_reported_keeps_its_work_and_blocks_no_later_run() {
    let p = Scratch::with_plan("- [ ] Make a\n");
    let spoil = bash(&["echo precious > draft", "echo 'gitdir: nowhere' > .git"]);
    p.script(&[vec![spoil, going_on()], vec![bash(&[MAKE, COMMIT]), finished()]]);
    // The folder for work that git cannot hold cannot be made.
    p.write("../home/.local/state/hank/kept", "");
    p.hank(&WORKERS).exits(1).says("cannot clear away the worktree");
    p.sh("rm ~/.local/state/hank/kept");
    p.hank(&WORKERS).exits(0);
    assert_eq!(p.sh("git worktree list | wc -l; ls made-*").trim(), "1\nmade-a");
    assert_eq!(p.sh("find .. -name draft -exec cat {} +"), "precious");
}
