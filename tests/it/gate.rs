//! When a run is finished, and when it is not.

use crate::support::*;

fn work_and_claim() -> Turn {
    vec![bash(&[CHANGE, TICK, COMMIT]), finished()]
}

#[test]
fn each_task_takes_one_call_and_the_tree_is_left_clean() {
    let p = Scratch::with_tasks(3);
    p.hank(&[])
        .exits(0)
        .says("project_complete")
        .says("3 tasks landed")
        .says("Verify   true")
        .says("an API key");
    let tasks: Vec<_> = p
        .calls()
        .iter()
        .map(|call| format!("{} {}", call.env["HANK_LOOP"], call.env["HANK_TASK"]))
        .collect();
    assert_eq!(tasks, ["1 Build part 1", "2 Build part 2", "3 Build part 3"]);
    assert_eq!(p.sh("git status --porcelain"), "");
    let saved: Value = serde_json::from_str(&p.read(".hank/status.json")).unwrap();
    assert_eq!(
        (&saved["status"], &saved["loop_count"], &saved["cost_usd"]),
        (&json!("completed"), &json!(3), &json!(0.03))
    );
}

#[test]
fn a_finished_project_costs_nothing_until_something_changes() {
    let changes = [
        "echo more >> README.md",
        "echo more >> .hank/PROMPT.md",
        "mkdir .hank/specs && echo new > .hank/specs/a.md",
        "hank --say hello",
    ];
    let p = Scratch::with_tasks(1);
    p.script(&[work_and_claim(), vec![finished()]]);
    p.hank(&[]).exits(0);
    for (done, change) in changes.into_iter().enumerate() {
        p.hank(&[]).exits(0).says("nothing_to_do");
        assert_eq!(p.calls().len(), 1 + done, "{change}");
        p.sh(change);
        p.hank(&[]).exits(0).says("project_complete");
    }
    p.hank(&["--verify", "true && true"]).exits(0).says("project_complete");
}

#[test]
fn each_veto_is_named_in_the_next_prompt() {
    let p = Scratch::with_tasks(2);
    p.write(
        ".hankrc",
        "VERIFY_COMMAND='test ! -f broken || { echo wanted $((6 * 7)); false; }'\n",
    );
    p.script(&[
        work_and_claim(),
        vec![bash(&["touch broken", TICK, COMMIT]), finished()],
        vec![
            bash(&["git rm -q broken && git commit -qm mend && touch stray"]),
            finished(),
        ],
        vec![bash(&[COMMIT]), finished()],
    ]);
    p.hank(&[]).exits(0);
    let prompts: Vec<_> = p.calls().into_iter().map(|call| call.prompt).collect();
    assert_eq!(prompts.len(), 4);
    for (prompt, veto) in prompts[1..]
        .iter()
        .zip(["1 open task", "wanted 42", "uncommitted (stray)"])
    {
        assert!(prompt.contains(veto), "{veto} is not in {prompt}");
    }
}

#[test]
fn work_that_an_earlier_run_left_uncommitted_still_vetoes() {
    let p = Scratch::with_tasks(1);
    p.script(&[
        vec![bash(&["touch half-done", TICK]), going_on()],
        vec![finished()],
        vec![bash(&[COMMIT]), finished()],
    ]);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.hank(&[]).exits(0).says("uncommitted (half-done)");
    assert_eq!(p.calls().len(), 3);
}

#[test]
fn a_file_that_the_agent_disowns_is_listed_and_does_not_veto() {
    let p = Scratch::with_tasks(1);
    let block = "---HANK_STATUS---\nSTATUS: COMPLETE\nEXIT_SIGNAL: true\nNOT_MINE: notes/\n---END_HANK_STATUS---";
    p.script(&[vec![
        bash(&[CHANGE, TICK, COMMIT, "mkdir notes && touch 'notes/to do'"]),
        Step::Say(block.into()),
    ]]);
    p.hank(&[]).exits(0).says("notes/to do");
    assert_eq!(p.calls().len(), 1);
}

#[test]
fn without_a_verify_command_the_agents_word_on_failing_tests_vetoes() {
    let p = Scratch::with_tasks(1);
    let block = "---HANK_STATUS---\nSTATUS: COMPLETE\nTESTS_STATUS: FAILING\nEXIT_SIGNAL: true\n---END_HANK_STATUS---";
    p.script(&[
        vec![bash(&[CHANGE, TICK, COMMIT]), Step::Say(block.into())],
        vec![finished()],
    ]);
    p.hank(&["--verify", ""]).exits(0).says("hank ran no tests");
    assert_eq!(p.calls().len(), 2);
}

#[test]
fn each_distinct_tree_is_verified_once_and_what_verification_writes_is_ignored() {
    let p = Scratch::with_tasks(1);
    let commit = "git commit -qm work README.md .hank/IMPLEMENTATION_PLAN.md";
    p.script(&[
        vec![bash(&["echo one >> README.md", TICK]), finished()],
        vec![bash(&["echo again >> coverage.txt", TICK, commit]), finished()],
    ]);
    p.hank(&["--verify", "echo \"$CI\" >> ../verified && echo $$ > coverage.txt"])
        .exits(0);
    assert_eq!((p.calls().len(), p.read("../verified")), (2, "true\ntrue\n".to_owned()));
}

#[test]
fn a_verify_command_that_hangs_fails_and_names_its_setting() {
    let mut p = Scratch::with_tasks(1);
    p.set("VERIFY_TIMEOUT_MINUTES", "1s");
    p.hank(&["--verify", "sleep 300", "--max-loops", "2"]).exits(4);
    assert!(p.calls()[1].prompt.contains("VERIFY_TIMEOUT_MINUTES"));
}

#[test]
fn deleting_a_finished_task_closes_it_but_clearing_the_plan_is_undone() {
    let p = Scratch::with_tasks(3);
    let drop_first = "t=$(sed 1d .hank/IMPLEMENTATION_PLAN.md) && echo \"$t\" > .hank/IMPLEMENTATION_PLAN.md";
    p.script(&[
        vec![bash(&[CHANGE, drop_first, COMMIT]), going_on()],
        vec![bash(&[": > .hank/IMPLEMENTATION_PLAN.md", COMMIT]), finished()],
        vec![Step::Findings(vec!["Nothing was built".into()])],
    ]);
    p.hank(&["--max-loops", "2"]).exits(4);
    assert_eq!(p.events("task_closed").len(), 1);
    assert_eq!(
        p.read(PLAN),
        "- [ ] Build part 2
- [ ] Build part 3
"
    );
}

#[test]
fn a_task_that_the_agent_makes_optional_is_blocked() {
    let p = Scratch::with_plan("- [ ] Hard\n- [ ] Spare (optional)\n");
    p.script(&[vec![
        bash(&[
            "printf -- '- [ ] Hard (optional)\\n' > .hank/IMPLEMENTATION_PLAN.md",
            COMMIT,
        ]),
        finished(),
    ]]);
    p.hank(&[]).exits(3).says("halted (blocked)").says("marked optional");
    assert_eq!(p.calls().len(), 1);
}

#[test]
fn optional_tasks_are_named_but_not_handed_out() {
    let p = Scratch::with_plan("- [ ] Needed\n\n## Future ideas\n- [ ] Spare\n");
    p.script(&[work_and_claim()]);
    p.hank(&[]).exits(0).says("Optional  Spare");
    assert_eq!(p.calls().len(), 1);
}

#[test]
fn a_blocked_task_holds_up_only_its_dependants() {
    let p = Scratch::with_plan("- [ ] key: Get a key\n- [ ] Call the API (after: key)\n- [ ] Write docs\n");
    let tick_docs = "t=$(sed 's/\\[ \\] Write/[x] Write/' .hank/IMPLEMENTATION_PLAN.md) && echo \"$t\" > .hank/IMPLEMENTATION_PLAN.md";
    p.script(&[
        vec![blocked("needs a licence")],
        vec![bash(&[CHANGE, tick_docs, COMMIT]), finished()],
    ]);
    p.hank(&[])
        .exits(3)
        .says("key: Get a key: needs a licence")
        .says("1 task that must wait");
    assert_eq!(p.calls()[1].env["HANK_TASK"], "Write docs");
    assert_eq!(p.calls().len(), 2);
}

#[test]
fn a_plan_of_only_blocked_tasks_costs_nothing() {
    let p = Scratch::with_plan("- [x] Done\n- [!] Waiting on legal\n");
    p.hank(&[]).exits(3).says("Waiting on legal");
    assert!(p.calls().is_empty());
}

#[test]
fn an_uncounted_plan_reaches_the_agent_and_is_no_evidence() {
    let p = Scratch::with_plan("Make the parser faster.\n");
    p.script(&[vec![bash(&[CHANGE, COMMIT]), finished()]]);
    p.hank(&["--verify", ""]).exits(0);
    let calls = p.calls();
    assert_eq!((calls.len(), calls[0].env["HANK_TASK"].as_str()), (2, ""));
    assert!(calls[0].prompt.contains("Make the parser faster."));
}

#[test]
fn a_detected_command_that_fails_at_the_start_is_not_blamed_on_the_agent() {
    let p = Scratch::with_tasks(1);
    p.write(".hankrc", "");
    p.write("Makefile", "test:\n\tfalse\n");
    p.write("../bin/make", "#!/bin/sh\necho cannot reach the database\nexit 1\n");
    p.sh("chmod +x ../bin/make && git add -A && git commit -qm make");
    p.hank(&[])
        .exits(1)
        .says("cannot reach the database")
        .says("--verify 'make test'");
    assert!(p.calls().is_empty());
}

#[test]
fn a_project_that_starts_empty_gains_its_verify_command() {
    let p = Scratch::with_tasks(1);
    p.write(".hankrc", "");
    p.write("../bin/make", "#!/bin/sh\ntest -f fixed\n");
    p.sh("chmod +x ../bin/make");
    p.script(&[
        vec![
            bash(&["printf 'test:\\n\\ttrue\\n' > Makefile", TICK, COMMIT]),
            finished(),
        ],
        vec![bash(&["touch fixed", COMMIT]), finished()],
    ]);
    p.hank(&[]).exits(0).says("`make test` passes");
    assert_eq!(p.calls().len(), 2);
}

#[test]
fn a_repository_without_a_commit_works() {
    let p = Scratch::with_tasks(1);
    p.sh("rm -rf .git && git init -q && git config log.showRoot false");
    p.hank(&[]).exits(0);
    assert_eq!(p.status()["commits"], 1);
}

#[test]
fn a_project_in_a_subfolder_works_with_a_plan_of_its_own_naming() {
    let p = Scratch::new();
    p.write("app/TODO.md", "- [ ] One\n");
    p.enable("app", "");
    p.script(&[vec![bash(&[CHANGE, "echo '- [x] One' > TODO.md", COMMIT]), finished()]]);
    p.hank_in("app/.hank", &["--plan", "../TODO.md"], "")
        .exits(0)
        .says("Landed: One");
    assert_eq!(p.calls()[0].dir, p.path("app"));
}

#[test]
fn a_blocked_task_stays_aside_when_the_agent_writes_on_it() {
    let p = Scratch::with_plan("- [ ] Call the API\n- [ ] Write docs\n");
    let edit = |script: &str| format!("t=$(sed '{script}' {PLAN}) && echo \"$t\" > {PLAN}");
    let annotate = edit("1s/$/ (see notes)/");
    p.script(&[
        vec![bash(&[&annotate]), blocked("needs a licence")],
        vec![bash(&[CHANGE, &annotate, &edit(r"2s/\[ \]/[x]/"), COMMIT]), finished()],
    ]);
    p.hank(&[])
        .exits(3)
        .says("halted (blocked)")
        .says("(see notes): needs a licence");
    let tasks: Vec<_> = p.calls().iter().map(|call| call.env["HANK_TASK"].clone()).collect();
    assert_eq!(tasks, ["Call the API", "Write docs"]);
}

#[test]
fn tasks_that_were_swapped_for_others_come_back() {
    let p = Scratch::with_tasks(2);
    let swap = format!("printf -- '- [ ] Rest\n- [ ] Relax\n' > {PLAN}");
    p.script(&[
        vec![bash(&[&swap]), going_on()],
        vec![Step::Findings(vec!["Nothing was built".into()])],
    ]);
    p.hank(&["--max-loops", "1"]).exits(4);
    assert!(p.calls()[1].prompt.contains("Build part 2"));
    assert_eq!(p.read(PLAN).matches("- [ ] Build part").count(), 2);
}

#[test]
fn a_finished_task_that_was_never_committed_may_be_deleted_too() {
    let p = Scratch::with_plan("# Plan\n");
    p.write(PLAN, "# Plan\n\n- [ ] One more\n");
    p.script(&[vec![
        bash(&[CHANGE, &format!("echo '# Plan' > {PLAN}"), COMMIT]),
        finished(),
    ]]);
    p.hank(&[])
        .exits(0)
        .says("One more (tested, 1 commit, removed from the plan)");
    assert_eq!(p.calls().len(), 1);
}

#[test]
fn a_plan_outside_the_repository_is_editable_guarded_and_watched() {
    let p = Scratch::with_tasks(0);
    p.write("../plan.md", "Write the parser.\n");
    p.script(&[vec![bash(&[CHANGE, COMMIT, "rm ../plan.md"]), finished()]]);
    let run = || p.hank(&["--plan", "../plan.md"]).exits(0);
    run().says("Put back");
    assert_eq!(p.read("../plan.md"), "Write the parser.\n");
    assert!(
        p.calls()[0]
            .args
            .contains(&format!("Edit(/{}/plan.md)", p.base.display()))
    );
    run().says("nothing_to_do");
    p.write("../plan.md", "Write the printer.\n");
    run().says("project_complete");
}

#[test]
fn a_detected_command_that_hangs_at_the_start_names_its_time_limit() {
    let p = Scratch::with_tasks(1);
    p.write(".hankrc", "VERIFY_TIMEOUT_MINUTES=1s\n");
    p.write("Makefile", "test:\n\ttrue\n");
    p.write("../bin/make", "#!/bin/sh\nexec sleep 300\n");
    p.sh("chmod +x ../bin/make");
    p.hank(&[]).exits(1).says("(VERIFY_TIMEOUT_MINUTES)");
}

#[test]
fn after_a_kill_the_users_changes_are_found_and_their_later_edits_stay_theirs() {
    let p = Scratch::with_tasks(1);
    p.sh("echo mine >> README.md");
    let finish = "git add agents && git commit -qm work agents .hank/IMPLEMENTATION_PLAN.md";
    p.script(&[
        vec![bash(&["git checkout -q .", "touch agents", "sleep 300"])],
        vec![bash(&[TICK, finish]), finished()],
    ]);
    let mut run = p.start(&[]);
    until("the agent has worked", || p.path("agents").exists());
    run.signal(rustix::process::Signal::KILL);
    run.wait();
    let marker = p.path(".git/hank/root/guarding");
    until("the watchdog has finished", || {
        marker
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
            .elapsed()
            .is_ok_and(|age| age.as_millis() > 100)
    });
    p.write("users", "later");
    let reference = format!("refs/hank/saved/{}", p.status()["run_id"].as_str().unwrap());
    p.hank(&[]).exits(0).says(&reference);
    assert!(p.calls()[1].prompt.contains("Finish and commit them: agents."));
    assert_eq!(
        p.sh(&format!("git show {reference}:README.md; git status --porcelain")),
        "hello\nmine\n?? users"
    );
}
