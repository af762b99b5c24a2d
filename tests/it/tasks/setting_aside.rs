//! A task that cannot be finished goes to a branch, and takes nobody else's work with it.

use super::*;

const FAILS: Behaviour = ("*b", &[MAKE, BREAK, TICK_OWN, COMMIT], "COMPLETE");

#[test]
fn a_task_that_keeps_failing_costs_none_of_the_others() {
    for mode in [SERIAL, WORKERS] {
        let p = project("abcd", &[FAILS]);
        p.hank(mode).exits(3).says("Make b").says("hank/task-make-b");
        p.assert_reason("blocked");
        assert_eq!((ticked(&p), called(&p).matches('b').count()), ("acd".into(), 4));
        assert!(is_kept(&p, "made-b") && !p.path("made-b").exists());
        assert_clean_and_passing(&p);
    }
}

#[test]
fn the_next_task_is_a_new_session_that_is_told_what_was_set_aside() {
    let p = project("ab", &[("*a", &["touch abandoned"], "BLOCKED")]);
    p.hank(&[]).exits(3);
    let next = &p.calls()[1];
    assert!(!next.resumed && next.prompt.contains("Make a: ask"));
    assert_eq!(p.sh("git ls-files abandoned made-b"), "made-b");
    assert!(is_kept(&p, "abandoned"));
}

#[test]
fn the_second_try_starts_clean_on_the_retry_model_and_knows_of_the_first() {
    for mode in [SERIAL, WORKERS] {
        let work = format!("if grep -q 'second try' $PROMPT_FILE; then test ! -e broken; else {BREAK}; fi");
        let mut p = project("a", &[("*", &[&work, MAKE, TICK_OWN, COMMIT], "COMPLETE")]);
        p.set("CLAUDE_RETRY_MODEL", "opus").set("CLAUDE_RETRY_EFFORT", "high");
        p.hank(mode).exits(0);
        let second = &p.calls()[2];
        let args = second.args.join(" ");
        assert!(!second.resumed && args.contains("--model opus") && args.contains("--effort high"));
        assert!(second.prompt.contains("test_intact") && second.prompt.contains("-first-try"));
        assert_eq!(p.sh("git branch --list 'hank/*'"), "");
    }
}

#[test]
fn every_tick_and_removal_of_its_loops_is_undone_and_its_notes_stay() {
    let rewrite = format!("printf -- '- [x] Make a\\n- [x] Make b\\nA note\\n' > {PLAN}");
    let commands = [&*rewrite, "echo learnt > .hank/AGENTS.md", MAKE, COMMIT];
    let p = project("abc", &[("*a", &commands, "BLOCKED")]);
    p.hank(&["--max-loops", "1"]).exits(4).says("Make c");
    assert_eq!(p.read(PLAN), "- [ ] Make a\n- [ ] Make b\nA note\n- [ ] Make c\n");
    assert_eq!(p.read(".hank/AGENTS.md"), "learnt\n");
}

#[test]
fn the_users_changes_and_ignored_files_stay_though_the_agent_committed_them() {
    let commands = [
        "echo theirs >> README.md",
        "touch key.secret",
        "git add -f key.secret",
        MAKE,
        COMMIT,
    ];
    let p = project("a", &[("*", &commands, "BLOCKED")]);
    p.sh("echo mine >> README.md && echo draft > draft");
    let start = p.sh("git rev-parse HEAD");
    p.hank(&[]).exits(3);
    assert_eq!(p.sh("git rev-parse HEAD"), start);
    assert_eq!(
        p.sh("cat README.md draft; ls key.secret"),
        "hello\nmine\ndraft\nkey.secret"
    );
    assert_eq!(p.sh("git status --porcelain | xargs"), "M README.md ?? draft");
}

#[test]
fn commits_that_were_pushed_or_lie_under_the_users_are_reverted() {
    let users = format!("({AS_USER} && touch mine && git add mine && git commit -qm mine)");
    for then in ["git push -q", &users] {
        let p = project(
            "a",
            &[("*", &[BREAK, COMMIT, then, "git rev-parse HEAD > ~/stays"], "BLOCKED")],
        );
        p.sh("git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin main");
        p.hank(&[]).exits(3);
        p.sh("git merge-base --is-ancestor $(cat ~/stays) main");
        assert_eq!(p.path("mine").exists(), then == users);
        assert_clean_and_passing(&p);

        behave(&p, &[("*", &["rm broken", MAKE, TICK_OWN, COMMIT], "COMPLETE")]);
        p.hank(&[]).exits(0);
    }
}

#[test]
fn if_reverting_conflicts_nothing_moves_and_the_run_ends() {
    let users = format!("({AS_USER} && echo mine > made-a && git commit -qam mine)");
    let p = project("ab", &[("*a", &["echo theirs > made-a", COMMIT, &users], "BLOCKED")]);
    p.hank(&[]).exits(3).says("conflicts");
    p.assert_reason("blocked");
    assert_eq!(
        (called(&p), p.sh("git log -1 --format=%s")),
        ("a".into(), "mine".into())
    );
}

#[test]
fn a_later_run_gives_a_new_first_try_with_the_work_on_top_of_what_landed() {
    for (first, second) in [(SERIAL, SERIAL), (SERIAL, WORKERS), (WORKERS, SERIAL)] {
        let p = project("ab", &[("*a", &[MAKE, COMMIT, "touch draft"], "BLOCKED")]);
        p.hank(first).exits(3);
        behave(
            &p,
            &[("*", &["test -e made-a -a -e draft", TICK_OWN, COMMIT], "COMPLETE")],
        );
        p.hank(second).exits(0);
        assert_eq!(p.sh("git ls-files draft 'made-*' | xargs"), "draft made-a made-b");
        assert_eq!(
            p.sh("git branch --list 'hank/*'; git log --oneline --grep unfinished"),
            ""
        );
    }
}

#[test]
fn a_branch_called_hank_does_not_get_in_the_way() {
    for mode in [SERIAL, WORKERS] {
        let p = project("a", &[("*", &[MAKE, COMMIT], "BLOCKED")]);
        p.sh("git branch hank");
        p.hank(mode).exits(3).says("hank-task-make-a");
    }
}

#[test]
fn tasks_that_share_a_file_all_land_for_two_calls_each() {
    let afresh = "{ ! grep -q conflicts $PROMPT_FILE || git reset -q --hard main; }";
    let p = project(
        "abcdef",
        &[("*", &[afresh, "echo $HANK_TASK >> NEWS", COMMIT], "COMPLETE")],
    );
    p.hank(&["--workers", "6"]).exits(0);
    assert_eq!(p.read("NEWS").lines().count(), 6);
    assert!(p.calls().len() <= 11, "{}", called(&p));
}
