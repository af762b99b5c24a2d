//! Workers in worktrees, and the merge queue.

use std::collections::BTreeSet;

use proptest::prelude::*;

use crate::support::*;

/// Creates a file named after the task's last word.
const MAKE: &str = "touch \"made-${HANK_TASK##* }\"";

/// Succeeds once this many agents have reached it.
fn meet(agents: usize) -> String {
    format!("echo >> ~/met && until test $(wc -l < ~/met) -ge {agents}; do sleep 0.05; done")
}

fn project(plan: &str, commands: &[&str]) -> Scratch {
    let p = Scratch::with_plan(plan);
    p.script(&[vec![bash(commands), finished()]]);
    p
}

fn assert_tidy(p: &Scratch) {
    assert_eq!(
        p.sh("git worktree list | wc -l; git for-each-ref --format='%(refname)' refs/heads refs/hank/offered"),
        "1\nrefs/heads/main"
    );
    assert_eq!(
        p.sh("git log --merges --oneline; find ~/.local/state/hank/worktrees -mindepth 1"),
        ""
    );
}

#[test]
fn tasks_run_side_by_side_and_hank_alone_ticks_the_plan() {
    let p = project(
        "- [ ] Make a\n- [ ] Make b\n- [ ] Make c\n",
        &[&meet(3), MAKE, TICK, "echo $HANK_WORKER >> ~/workers", COMMIT],
    );
    p.hank(&["--workers", "3"]).exits(0).says("[worker 2]");
    assert_eq!(
        p.sh("git status --porcelain; ls made-*; sort ~/workers | xargs"),
        "made-a\nmade-b\nmade-c\n1 2 3"
    );
    assert_eq!(p.read(PLAN), "- [x] Make a\n- [x] Make b\n- [x] Make c\n");
    assert_eq!(
        p.sh(&format!(
            "git log --format=%s -- {PLAN} | grep -c '^chore: tick'; git log --format=%s -- {PLAN} | wc -l"
        ))
        .split_whitespace()
        .collect::<Vec<_>>(),
        ["3", "4"]
    );
    assert_tidy(&p);
    p.hank(&["--workers", "3"]).exits(0).says("nothing_to_do");
    p.hank(&[]).exits(0).says("nothing_to_do");
}

#[test]
fn worktrees_are_prepared_once_and_have_the_untracked_specs() {
    let mut p = project(
        "- [ ] Make a\n- [ ] Make b\n- [ ] Make c\n- [ ] Make d\n",
        &[
            "test -f ready",
            "cat .hank/specs/a.md",
            MAKE,
            "git add made-* .hank && git commit -qm work",
        ],
    );
    p.write(".hank/specs/a.md", "The spec");
    p.write("ready", "");
    p.set("WORKTREE_SETUP_COMMAND", "touch ready; echo $HANK_WORKER >> ~/prepared");
    p.hank(&[
        "--workers",
        "2",
        "--verify",
        "test -f ready && test -f .hank/specs/a.md",
    ])
    .exits(0);
    assert_eq!(
        p.sh("sort ~/prepared | xargs; git status --porcelain; ls made-* | wc -l | xargs"),
        "0 1 2\n?? .hank/specs/\n?? ready\n4"
    );
}

#[test]
fn files_that_set_up_and_verification_leave_about_may_be_committed() {
    let mut p = project(
        "- [ ] Make a\n- [ ] Make b\n- [ ] Make c\n",
        &["test -f ready", "touch out", MAKE, COMMIT],
    );
    p.set("WORKTREE_SETUP_COMMAND", "touch ready; echo $HANK_WORKER >> ~/prepared");
    p.hank(&["--workers", "2", "--verify", "test -f ready && touch out"])
        .exits(0);
    assert_eq!(
        p.sh("sort ~/prepared | xargs; ls | xargs"),
        "0 1 2\nREADME.md made-a made-b made-c out ready"
    );
}

#[test]
fn set_up_runs_again_when_a_task_has_removed_its_files() {
    let mut p = project(
        "- [ ] a: Make a\n- [ ] Make b (after: a)\n",
        &["rm ready", CHANGE, COMMIT],
    );
    p.set("WORKTREE_SETUP_COMMAND", "touch ready")
        .hank(&["--workers", "2"])
        .exits(0);
    assert_eq!(p.sh("cat work-* | wc -l | xargs"), "2");
}

#[test]
fn notes_that_every_worker_adds_to_are_no_conflict() {
    let p = project(
        "- [ ] Make a\n- [ ] Make b\n",
        &[&meet(2), "echo $HANK_TASK >> .hank/AGENTS.md", MAKE, COMMIT],
    );
    p.hank(&["--workers", "2"]).exits(0);
    assert_eq!(
        (p.calls().len(), p.sh("sort .hank/AGENTS.md").as_str()),
        (2, "Make a\nMake b")
    );
}

#[test]
fn a_commit_in_a_submodule_lands_and_outlives_its_worktree() {
    let p = project("- [ ] Make a\n", &["cd lib", MAKE, COMMIT, "cd ..", COMMIT]);
    p.sh("git config --global protocol.file.allow always && git clone -q . ../lib && git submodule add -q ../lib lib");
    p.sh(&format!("(cd lib && touch unpushed && {COMMIT}) && {COMMIT}"));
    p.hank(&["--workers", "2", "--verify", "test -f lib/unpushed"]).exits(0);
    assert_eq!(
        p.sh("git submodule -q update && ls lib | xargs"),
        "README.md made-a unpushed"
    );
}

#[test]
fn an_agent_that_leaves_its_branch_loses_no_commit() {
    let detour = "touch other && git add other && git commit -qm other";
    let p = project(
        "- [ ] Make a
",
        &[MAKE, COMMIT, "git checkout -q HEAD~1", detour],
    );
    p.hank(&["--workers", "2"]).exits(0);
    assert_eq!(
        p.sh("ls | xargs; git log --all --format=%s -- made-a"),
        "README.md other
work"
    );
}

#[test]
fn a_passing_lock_on_the_index_does_not_hold_up_a_landing() {
    let p = project("- [ ] Make a\n", &[MAKE, COMMIT, "touch ~/../project/.git/index.lock"]);
    let locked = p.path(".git/index.lock");
    let mut run = p.start(&["--workers", "2"]);
    until("the offer is verified", || p.events("verification").len() == 2);
    std::thread::sleep(std::time::Duration::from_millis(300));
    std::fs::remove_file(locked).unwrap();
    assert_eq!((run.wait(), p.sh("git status --porcelain").as_str()), (Some(0), ""));
}

#[test]
fn no_continue_gives_each_of_a_workers_loops_a_new_session() {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![bash(&[MAKE, COMMIT]), going_on()], vec![finished()]]);
    p.hank(&["--workers", "2", "--no-continue"]).exits(0);
    assert!(!p.calls()[1].resumed);
}

#[test]
fn a_task_that_comes_back_to_another_worktree_is_told_where_it_is() {
    let after = |file: &str| format!("until test -f {file}; do sleep 0.05; done");
    // `a` fails beside `b`, and by then `d` has its worktree.
    let work = format!(
        "case $HANK_TASK in *a) if test -f made-a; then mv made-a ~/mended; touch other; else {}; {MAKE}; fi;; \
         *b) {MAKE};; *c) {}; {MAKE};; *d) touch ~/met; {}; {MAKE};; esac",
        after("~/../project/made-b"),
        after("~/met"),
        after("~/mended")
    );
    let p = project(
        "- [ ] Make a
- [ ] Make b
- [ ] Make c
- [ ] Make d
",
        &[&work, COMMIT],
    );
    p.hank(&["--workers", "2", "--verify", "test ! -f made-a -o ! -f made-b"])
        .exits(0);
    let again = &p.calls()[4];
    let told = format!("now checked out in {}.", again.dir.display());
    assert!(again.prompt.contains(&told), "{}", again.prompt);
}

#[test]
fn offering_the_same_failing_work_again_is_a_stall() {
    let p = project("- [ ] Make a\n", &[MAKE, COMMIT]);
    p.hank(&["--workers", "2", "--verify", "test ! -f made-a"])
        .exits(3)
        .says("made no progress");
    assert_eq!(p.calls().len(), 4);
}

#[test]
fn a_task_that_the_user_finishes_is_verified_before_the_run_is_complete() {
    let p = Scratch::with_tasks(1);
    p.script(&[
        vec![bash(&["cd ~/../project", TICK, "touch broken", COMMIT]), going_on()],
        vec![going_on()],
    ]);
    p.hank(&["--workers", "2", "--verify", "test ! -f broken", "--max-loops", "2"])
        .exits(4)
        .says("Verification failed");
}

#[test]
fn claudes_own_untracked_settings_hold_for_workers_and_stay_out_of_git() {
    let p = project("- [ ] Make a\n", &["cp .claude/settings.local.json seen", COMMIT]);
    p.write(".claude/settings.local.json", "{}");
    p.hank(&["--workers", "2"]).exits(0);
    assert_eq!(p.sh("git status --porcelain; git show HEAD:seen"), "?? .claude/\n{}");
}

#[test]
fn a_failing_setup_command_stops_the_run_before_any_call() {
    let mut p = project("- [ ] Make a\n", &[MAKE, COMMIT]);
    p.set("WORKTREE_SETUP_COMMAND", "echo no network; false");
    p.hank(&["--workers", "2"])
        .exits(1)
        .says("WORKTREE_SETUP_COMMAND")
        .says("no network");
    assert!(p.calls().is_empty());
    assert_tidy(&p);
}

#[test]
fn a_conflict_goes_back_with_its_reason_and_a_merge_resolves_it() {
    let resolve = "git merge main; { git show main:README.md; echo \"$HANK_TASK\"; } > README.md";
    let first = format!("{} && echo \"$HANK_TASK\" >> README.md", meet(2));
    let p = project(
        "- [ ] Make a\n- [ ] Make b\n",
        &[
            &format!("if grep -q conflicts $PROMPT_FILE; then {resolve}; else {first}; fi"),
            COMMIT,
        ],
    );
    p.hank(&["--workers", "2"])
        .exits(0)
        .says("conflicts with `main` in README.md");
    assert_eq!((p.calls().len(), p.calls()[2].resumed), (3, true));
    assert_eq!(p.sh("sort README.md"), "Make a\nMake b\nhello");
    assert_tidy(&p);
}

#[test]
fn waiting_offers_are_verified_as_one_batch() {
    let p = project(
        "- [ ] Make a\n- [ ] Make b\n- [ ] Make c\n- [ ] Make d\n",
        &[&meet(4), MAKE, COMMIT],
    );
    let all_offered =
        "until test $(grep -c 'task_queue[d]' ~/../project/.hank/audit_log.jsonl) = 4; do sleep 0.05; done";
    p.hank(&[
        "--workers",
        "4",
        "--verify",
        &format!("if test $HANK_WORKER = 0 && ls made-*; then {all_offered}; fi"),
    ])
    .exits(0);
    let mut in_queue = p.events("verification");
    in_queue.retain(|verification| verification["worker"] == 0);
    assert!(in_queue.len() <= 3, "the base, one batch, and the rest");
}

#[test]
fn a_task_that_cannot_pass_is_blocked_and_its_work_is_taken_up_later() {
    let p = project(
        "- [ ] bad: Make bad\n- [ ] Make good\n- [ ] Make next (after: bad)\n",
        &[MAKE, COMMIT],
    );
    p.hank(&["--workers", "2", "--verify", "test ! -f made-bad"])
        .exits(3)
        .says("(on hank/task-bad-make-bad");
    assert_eq!(p.sh("ls made-*"), "made-good");
    p.script(&[vec![
        Step::run("test -f made-bad && touch \"saw-$HANK_LOOP\" && git add -A && git commit -qm more; true"),
        bash(&[TICK]),
        finished(),
    ]]);
    p.hank(&["--max-loops", "1"]).exits(4);
    assert_eq!(p.sh("ls made-* saw-* | xargs"), "made-bad made-good saw-1");
    assert_tidy(&p);
}

#[test]
fn uncommitted_work_is_not_offered_and_survives_the_end_of_the_run() {
    let p = project("- [ ] Make a\n", &[MAKE]);
    p.hank(&["--workers", "2", "--max-loops", "2"])
        .exits(4)
        .says("uncommitted (made-a)");
    assert_eq!(
        p.sh("git ls-files 'made-*'; git log --branches --format=%s -- made-a"),
        "chore: keep unfinished work"
    );
}

#[test]
fn the_users_changes_are_never_overwritten_and_the_work_lands_later_without_a_call() {
    let p = project("- [ ] Make a\n", &["echo theirs >> README.md", COMMIT]);
    p.sh("echo mine >> README.md && touch staged && git add staged");
    p.hank(&["--workers", "2"])
        .exits(3)
        .says("cannot land")
        .says("README.md");
    assert_eq!(p.read("README.md"), "hello\nmine\n");
    p.sh("git checkout README.md");
    p.hank(&["--workers", "2"]).exits(0);
    assert_eq!(
        (
            p.calls().len(),
            p.read("README.md").as_str(),
            p.sh("git status --porcelain").as_str()
        ),
        (1, "hello\ntheirs\n", "A  staged")
    );
    assert_tidy(&p);
}

#[test]
fn a_commit_that_the_user_makes_during_verification_is_verified_with_the_work() {
    let p = project("- [ ] Make a\n", &[MAKE, COMMIT]);
    let user = "cd ~/../project && touch users && git add users && git commit -qm mine";
    p.hank(&[
        "--workers",
        "2",
        "--verify",
        &format!("ls | xargs >> ~/trees; if test -f made-a && test ! -f users; then {user}; fi"),
    ])
    .exits(0);
    assert_eq!(p.sh("tail -1 ~/trees"), p.sh("ls | xargs"));
    assert_eq!(p.sh("ls | xargs"), "README.md made-a users");
}

#[test]
fn a_commit_that_the_user_drops_meanwhile_does_not_come_back() {
    let p = project(
        "- [ ] Make a\n",
        &[MAKE, COMMIT, "git -C ~/../project reset -q --hard HEAD~1"],
    );
    p.sh(&format!("touch mistake && {COMMIT}"));
    p.hank(&["--workers", "2"]).exits(0);
    assert_eq!(p.sh("ls | xargs"), "README.md made-a");
}

#[test]
fn a_tick_that_a_hook_rejects_stays_with_a_warning() {
    let p = project("- [ ] Make a\n", &[MAKE, COMMIT]);
    p.write(".git/hooks/commit-msg", "#!/bin/sh\n! grep -q tick \"$1\"\n");
    p.sh("chmod +x .git/hooks/commit-msg");
    p.hank(&["--workers", "2"]).exits(0).says("not committed");
    assert_eq!(p.read(PLAN), "- [x] Make a\n");
}

#[test]
fn a_worker_cannot_land_the_deletion_of_hanks_files() {
    let p = project("- [ ] Make a\n", &["rm -rf .hank .hankrc", MAKE, COMMIT]);
    p.hank(&["--workers", "2"]).exits(0);
    assert_eq!(
        p.sh("git status --porcelain; git ls-files | xargs"),
        ".hank/IMPLEMENTATION_PLAN.md .hank/PROMPT.md .hankrc README.md made-a"
    );
}

#[test]
fn while_the_base_fails_one_worker_goes_on_alone() {
    let p = Scratch::with_plan("- [ ] Make fixed\n- [ ] Make a\n- [ ] Make b\n");
    p.script(&[
        vec![bash(&[MAKE, TICK, COMMIT]), going_on()],
        vec![bash(&[&meet(2), MAKE, COMMIT]), finished()],
    ]);
    p.hank(&["--workers", "2", "--verify", "test -f made-fixed"])
        .exits(0)
        .says("goes on alone");
    assert_eq!(
        p.calls().iter().map(|call| call.dir == p.root).collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[test]
fn the_budget_is_shared_out_and_holds() {
    let p = Scratch::with_tasks(4);
    p.script(&[vec![Step::run("true"); 100]]);
    p.hank(&["--workers", "4", "--budget", "0.1"])
        .exits(4)
        .says("halted (budget)");
    let spent: f64 = p.costs().into_iter().flatten().sum();
    assert!((0.1 - 1e-9..=0.1 + 4.0 * REPLY_COST_USD).contains(&spent), "{spent}");
}

#[test]
fn tasks_that_stall_one_after_another_open_the_breaker() {
    let p = Scratch::with_tasks(20);
    p.script(&[vec![going_on()]]);
    p.hank(&["--workers", "2"]).exits(3).says("circuit_open");
    let before = p.calls().len();
    assert!(before <= 12);
    // Or one worker's trial might end the run before the other's began.
    p.script(&[vec![bash(&[&meet(2)]), going_on()]]);
    p.sh("git commit -q --allow-empty -m mine");
    p.hank(&["--workers", "2"])
        .exits(3)
        .says("the trial loop made no progress");
    assert_eq!(p.calls().len(), before + 2);
    p.sh("git commit -q --allow-empty -m mine");
    p.script(&[vec![bash(&[MAKE, COMMIT]), finished()]]);
    p.hank(&["--workers", "2", "--max-loops", "1"]).exits(4);
    assert_eq!(p.status()["circuit"], "CLOSED");
}

#[test]
fn no_work_is_lost_to_a_signal_or_a_kill() {
    for signal in [rustix::process::Signal::INT, rustix::process::Signal::KILL] {
        let p = project(
            "- [ ] Make a\n- [ ] Make b\n",
            &[
                MAKE,
                COMMIT,
                "touch \"draft-${HANK_TASK##* }\"",
                "echo >> ~/met",
                "sleep 300",
            ],
        );
        let mut run = p.start(&["--workers", "2"]);
        until("both have worked", || {
            std::fs::read_to_string(p.path("../home/met")).is_ok_and(|met| met.len() == 2)
        });
        run.signal(signal);
        run.wait();
        p.script(&[vec![bash(&[COMMIT]), finished()]]);
        p.hank(&["--workers", "2"]).exits(0);
        assert_eq!(
            p.sh("git ls-files 'made-*' 'draft-*' | xargs"),
            "draft-a draft-b made-a made-b"
        );
        assert_tidy(&p);
    }
}

/// How a task's agent behaves, and which earlier tasks it depends on.
fn graph() -> impl Strategy<Value = Vec<(&'static str, BTreeSet<usize>)>> {
    let kind = prop::sample::select(&["plain", "plain", "clash", "clash", "mends", "broken", "stuck"][..]);
    let task = |index: usize| {
        (
            kind.clone(),
            prop::collection::btree_set(0..index.max(1), 0..=index.min(2)),
        )
    };
    (0..8).map(task).collect::<Vec<_>>()
}

/// `t3: clash` appends to a file that others do too; `mends` fails verification once; `broken` always does.
const RANDOM_AGENT: &str = r#"id=${HANK_TASK%%:*}; kind=$(echo "$HANK_TASK" | cut -d' ' -f2)
    test $kind = stuck && exit
    grep -q conflicts $PROMPT_FILE && git reset -q --hard main
    test -f made-$id || ls > made-$id
    case $kind in
        clash) grep -q $id README.md || echo $id >> README.md ;;
        mends) if test -f red-$id; then rm red-$id; else touch red-$id; fi ;;
        broken) touch red-$id ;;
    esac
    git add -A; git commit -qm $id"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6, max_shrink_iters: 0, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(7), ..Default::default()
    })]

    #[test]
    fn every_task_lands_once_or_is_reported_after_its_dependencies_on_a_verified_tree(tasks in graph(), workers in 2..5u32) {
        let line = |(index, (kind, after)): (usize, &(&str, BTreeSet<usize>))| {
            let after: Vec<_> = after.iter().map(|needed| format!("t{needed}")).collect();
            format!("- [ ] t{index}: {kind} {}\n", if after.is_empty() { String::new() } else { format!("(after: {})", after.join(", ")) })
        };
        let mut p = Scratch::with_plan(&tasks.iter().enumerate().map(line).collect::<String>());
        let answer = "case $HANK_TASK in *stuck*) s=BLOCKED;; *) s=COMPLETE;; esac; printf -- '---HANK_STATUS---\\nSTATUS: %s\\n---END_HANK_STATUS---' $s";
        p.script(&[vec![Step::run(RANDOM_AGENT), Step::SayOutput(answer.into())]]);
        p.set("CB_NO_PROGRESS_THRESHOLD", 0).set("CB_SAME_ERROR_THRESHOLD", 0).set("CB_NO_TASK_THRESHOLD", 6);
        let tree = "git ls-tree HEAD | grep -v .hank | cksum";
        let done = p.hank(&["--workers", &workers.to_string(), "--verify", &format!("! ls red-* && {tree} >> ~/verified")]);

        let mut lands = Vec::new();
        for (kind, after) in &tasks {
            lands.push(!["broken", "stuck"].contains(kind) && after.iter().all(|&needed| lands[needed]));
        }
        let done = done.exits(if lands.contains(&false) { 3 } else { 0 });
        for (index, (kind, after)) in tasks.iter().enumerate() {
            let added = p.sh(&format!("git log --diff-filter=A --oneline -- made-t{index}")).lines().count();
            prop_assert_eq!((added, p.read(PLAN).contains(&format!("[x] t{index}:"))), (usize::from(lands[index]), lands[index]), "{}", done.all());
            if lands[index] {
                let saw = p.read(&format!("made-t{index}"));
                prop_assert!(after.iter().all(|needed| saw.contains(&format!("made-t{needed}"))), "{}", saw);
                prop_assert_eq!(p.read("README.md").matches(&format!("t{index}")).count(), usize::from(*kind == "clash"));
            } else if after.iter().all(|&needed| lands[needed]) {
                prop_assert!(done.all().contains(&format!("Set aside: t{index}:")), "{}", done.all());
                prop_assert_eq!(p.sh(&format!("git log --branches --oneline -- made-t{index}")).is_empty(), *kind == "stuck");
            }
        }
        let verified = p.read("../home/verified");
        for commit in p.sh("git reflog --format=%H main").lines().rev().skip(1) {
            prop_assert!(verified.contains(&p.sh(&tree.replace("HEAD", commit))), "main stood at {} unverified", commit);
        }
    }
}
