//! Plans as Claude Code's plan mode writes them.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::splice::apply_to_text;
use super::*;
use crate::model::task::{Task, TaskState};
use crate::policy::schedule::{Order, ready};

fn read(text: &str) -> Board {
    board(Syntax::PLAN_MODE.read(text, &[]).unwrap(), &Board::default())
}

fn marked(text: &str, task: &Task, state: TaskState) -> String {
    apply_to_text(text, Syntax::PLAN_MODE.set_state(text, task, state).unwrap())
}

/// The titles in the order that workers get them, with each round read afresh, and the plan at the end.
fn worked_through(plan: &str) -> (String, String) {
    let mut text = plan.to_owned();
    let mut titles = Vec::new();
    while let [task] = ready(&read(&text), Order::Staged, &HashSet::new())[..] {
        assert!(!titles.contains(&task.title), "{text}");
        titles.push(task.title.clone());
        text = marked(&text, task, TaskState::Done);
    }
    assert_eq!(read(&text).counts().unwrap().open, 0, "{text}");
    (titles.join(", "), text)
}

#[test]
fn the_numbered_steps_come_one_by_one_and_then_the_whole_plan() {
    for (plan, expected) in [
        (
            "# P\nWhy.\n## Step 1: a\nx\n## Step 2: b\n## Verification\nRun it.",
            "Step 1: a, Step 2: b, P",
        ),
        ("# P\n## Step 1: a\nx\n## Step 2: b\ny", "Step 1: a, Step 2: b"),
        (
            "# P\nWhy.\n## Steps\n### 1. a\n### 2. b\n## Risks\n### 1. c",
            "1. a, 2. b, P",
        ),
        (
            "# P\nWhy.\n## Fase 1: a\n### 1.1 x\n## Шаг 2. b\n## 步骤3：c",
            "Fase 1: a, Шаг 2. b, 步骤3：c, P",
        ),
        (
            "# P\nWhy.\n## Phase 1\n### Task 1.1\n### Task 1.2\n## Phase 2\n### Task 2.1\n## Phase 3\nx",
            "Task 1.1, Task 1.2, Task 2.1, Phase 3, P",
        ),
        (
            "# P\nWhy.\n## Step 1: a\n### Phase 1a\n### Phase 1b\n## Step 2: b\n## An example\n### Step 1: c",
            "Step 1: a, Step 2: b, P",
        ),
        (
            "# P\nWhy.\n## Step 1\nx\n## Step 2 (optional)\n## Step 3 [DONE]",
            "Step 1, P",
        ),
        (
            "## Context\nWhy.\n## Step 1\nx\n## Step 2\ny",
            "Step 1, Step 2, The plan: Why.",
        ),
        (
            "# Stage 3: P\nWhy.\n## Step 1\nx\n## Step 2\ny",
            "Step 1, Step 2, Stage 3: P",
        ),
        (
            "# P\nWhy.\n## Work\n### Phase 1: a\nAt length.\n### Phase 2: b\nAt length.\n\
             ## Files\n### Phase 1-2\nx\n## Order\n### Sprint 1\nx\n## Then\n### Phase 3: c\nx",
            "Phase 1: a, Phase 2: b, Phase 3: c, P",
        ),
        (
            "# P\nWhy.\n## Server\n### Step 1: a\n### Step 2: b\n## Client\n### Step 1: c",
            "Step 1: a, Step 2: b, Step 1: c, P",
        ),
        ("# Phase 1\nx\n# Phase 2\ny", "Phase 1, Phase 2"),
    ] {
        assert_eq!(worked_through(plan).0, expected, "{plan}");
    }
}

#[test]
fn a_plan_that_numbers_no_steps_is_one_task_which_must_change_something() {
    for plan in [
        "# P\n## Changes\n### 1. `a.rs`\nx\n### 2. `b.rs`\ny",
        "# P\n## Steps\n1. a\n2. b",
        "# P\nDo it.\n## Phase 2 ideas\nx",
        "# P\nDo it.\n## Verification\n### Step 1\n### Step 2",
        "# P\nDo it.\n## Level 1\n## Level 2",
        "# P\n**Status**: Draft\n## 1. Data model\n## 2. Security",
    ] {
        assert_eq!(
            worked_through(plan),
            ("P".into(), plan.replacen("# P", "# P [DONE]", 1))
        );
        assert!(!read(plan).tasks[0].may_change_nothing);
    }
    assert!(!read("# Only a title\n").counted);
    for (plan, done) in [
        ("Trees\n\n    Plant one.", "Trees [DONE]\n\n    Plant one."),
        (
            "---\nby: me\n---\n## Why\nTrees",
            "---\nby: me\n---\n## Why [DONE]\nTrees",
        ),
    ] {
        assert_eq!(worked_through(plan), ("The plan: Trees".into(), done.into()));
    }
}

#[test]
fn boxes_run_in_order_and_a_closing_checklist_is_never_all_the_work() {
    for (plan, expected) in [
        ("# P\nWhy.\n- [ ] a\n- [ ] b", "a, b"),
        (
            "# P\n## Step 1\nx\n## Step 2\ny\n## File checklist\n- [ ] a\n- [ ] b",
            "Step 1, Step 2, File checklist",
        ),
        (
            "# P\n## Phase 1\nx\ny\n## Phase 2\nx\ny\n## Progress\n### Phase 1\n- [x] a\n### Phase 2\n- [ ] b",
            "b",
        ),
        ("# P\n## Soon\n### 1. a\nStatus: Done\n- [x] x\n### 2. b\ny", "2. b"),
        ("# P\nWhy.\n## Step 1\nx\n## Step 2\n- [ ] a\n- [ ] b", "Step 1, a, b"),
        ("# P\nDo it.\n## Verification\n- [ ] a\n- [ ] b", "P, Verification"),
        (
            "# P\nWhy.\n## Steps\n### 1. a\n### 2. b\n## Test plan\n- [ ] c",
            "1. a, 2. b, Test plan",
        ),
        (
            "# P\n## Tarea 1: a\n- [ ] x\n- [ ] y\n## Tarea 2: b\n- [ ] z",
            "Tarea 1: a, Tarea 2: b",
        ),
    ] {
        assert_eq!(worked_through(plan).0, expected, "{plan}");
    }
}

#[test]
fn the_whole_plan_has_the_loose_checks_and_outlasts_a_reviews_findings() {
    let plan = "# P\n**Status**: Planned\n## Step 1\n(check: `a`)\n## Step 2\n## Verification\n(check: `b`)\n";
    let checks: Vec<_> = read(plan).tasks.into_iter().map(|task| task.checks).collect();
    assert_eq!(checks, [vec!["a"], vec![], vec!["b"]]);
    assert!(worked_through(plan).1.starts_with("# P\n**Status**: Complete\n"));

    let reviewed = append("# P [DONE]\nDo it.\n", "Review", &["Mend it".into()]);
    let states: Vec<_> = read(&reviewed).tasks.iter().map(|task| task.state).collect();
    assert_eq!(states, [TaskState::Done, TaskState::Open]);
}

#[test]
fn a_status_that_the_plan_describes_is_neither_read_nor_changed() {
    let plan = "## Step 1\n- Status: 200 OK\n## Step 2\n- `status`: done\n- \"status\": \"closed\"\n";
    let (titles, done) = worked_through(plan);
    assert_eq!(
        (titles.as_str(), done.replace(" [DONE]", "")),
        ("Step 1, Step 2", plan.into())
    );
}

#[test]
fn a_step_that_is_opened_again_holds_up_the_whole_plan() {
    let (_, done) = worked_through("# P\nWhy.\n## Steps\n### 1. a\nx\n### 2. b\ny\n");
    let open = |text: &str, index: usize| marked(text, &read(text).tasks[index], TaskState::Open);
    assert_eq!(worked_through(&open(&open(&done, 2), 0)).0, "1. a, P");
}

fn pieces() -> impl Strategy<Value = String> {
    let pieces = "# P\n|# Stage 5\n|## Context\n|Words.\n|## Steps\n|### 1. a\n|### 2. b\n|## Step 1\n|## Phase 2\n|### Task 2.1\n|\
        ### Step 3 (optional)\n|## Fase 4\n|## Verification\n|## An example\n|- [ ] c\n|```\n|\n";
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

    /// Otherwise a later run would find the plan finished.
    #[test]
    fn closing_a_task_hides_no_other(plan in pieces()) {
        let before = read(&plan);
        for task in before.in_state(TaskState::Open) {
            let after = read(&marked(&plan, task, TaskState::Done));
            for other in &before.tasks {
                let expected = if other.key == task.key { TaskState::Done } else { other.state };
                prop_assert_eq!(after.find(&other.key).map(|other| other.state), Some(expected), "{}", other.title);
            }
        }
    }
}
