//! Plans in the shapes that other tools write.

use std::collections::HashSet;

use super::splice::apply_to_text;
use super::tests::states;
use super::*;
use crate::model::task::TaskState;
use crate::policy::schedule::{Order, check, ready};

const STORIES: &str = r#"{"userStories": [
  {"id": "S-2", "title": "elm", "priority": 2, "passes": false, "notes": "false (check: `test \"a\"`)"},
  {"id": "S-3", "title": "ash"},
  {"id": "S-1", "title": "oak", "priority": 1, "passes" : false}
]}"#;
const TASK_MASTER: &str = r#"{"master": {"tasks": [
  {"id": 1, "title": "oak", "status": "pending", "priority": "low", "subtasks": [
    {"id": 1, "status": "in-progress"}, {"id": 2, "status": "cancelled"}, {"id": 3, "status": "done"}]},
  {"id": 2, "title": "elm", "status": "pending", "priority": "high", "dependencies": ["1.1", 9]},
  {"id": 3, "title": "ash", "status": "in-progress"},
  {"id": 4, "title": "fir", "status": "deferred"}
]}, "later": {"tasks": [{"id": 1, "title": "yew", "status": "pending"}]}}"#;

fn syntax(text: &str) -> Syntax {
    if text.starts_with(['{', '[']) {
        Syntax::Json(None)
    } else {
        Syntax::MARKDOWN
    }
}

fn read(text: &str) -> Board {
    board(syntax(text).read(text, &[]).unwrap(), &Board::default())
}

fn marked(text: &str, index: usize, state: TaskState) -> String {
    apply_to_text(
        text,
        syntax(text).set_state(text, &read(text).tasks[index], state).unwrap(),
    )
}

/// The last words of the tasks that workers get, round by round, and the plan at the end.
fn worked_through(plan: &str) -> (String, String) {
    let mut text = plan.to_owned();
    let mut rounds = Vec::new();
    assert_eq!(check(&read(plan)), Ok(()));
    loop {
        text = apply_to_text(&text, syntax(plan).tick_finished_parents(&text, &[]).unwrap());
        let board = read(&text);
        let tasks = ready(&board, Order::Staged, &HashSet::new());
        if tasks.is_empty() || rounds.len() > 20 {
            return (rounds.join(" "), text);
        }
        let mut words = Vec::new();
        for task in tasks {
            words.push(task.title.split(" (").next().unwrap().rsplit(' ').next().unwrap());
            text = apply_to_text(&text, syntax(plan).set_state(&text, task, TaskState::Done).unwrap());
        }
        rounds.push(words.join("+"));
    }
}

#[test]
fn other_tools_marks_give_the_states() {
    for (plan, expected) in [
        (
            "- [ ]* 1.1 a\n- [x]* 1.2 b\n- [-] 2. c\n- [-] d\n- [ ]*e* f\n- [ ]\\* 3.1 g",
            "mdomom",
        ),
        (
            "### Task 1: a\n- [x] b\n- [ ] c\n### 🚀 **Task 2: d**\n- [x] e\n### Task 3\n- [!] f\n- [ ] g",
            "odb",
        ),
        (
            "### Task 1: a ✅\n- [ ] b\n### Task 2: prose only\nDo it.\n### Task 3: cleared\n",
            "oo",
        ),
        (
            "## Task 1\n```markdown\n```sh\nls\n```\n## Step 1 ✅\n- [x] a\n```\n- [ ] b\n## Task 2\n- [x] c",
            "od",
        ),
        ("## Task list\n- [ ] a\n- [ ] b\n## Tasks 2\n- [ ] c", "ooo"),
        ("## Task 1\n### Task 1.1\n- [ ] a\n### Task 1.2\n- [x] b", "od"),
        (
            "## Stage 1\n**Status**: ✅ Done (May)\n## Stage 2\n- Status: In review\n## Stage 3\ntext\n## Notes\nx",
            "doo",
        ),
        (
            "## Step 1\nStatus: Complete, except the tests\n## Step 2\nStatus: Not complete\n## Step 3\nStatus: Deferred",
            "oom",
        ),
        (
            "## Step 1\n**Status**: [Complete|Not Started]\n## Step 2\nSize: M | **Status:** blocked on keys",
            "ob",
        ),
        (
            "## Phase 1: a [DONE]\n## Phase 2: b (in progress)\n## Phase 3: c — COMPLETE\n## ✅ Phase 4: d",
            "dodd",
        ),
        (
            "## 🔧 Phase 1: a\n## ✅ Phase 2: Testing\n## Phase 3: Complete\n## Phase 4 (complete rewrite)",
            "",
        ),
        ("## Phase 1: a\n```\nStatus: Done\n```\n## Phase 2: b\n", ""),
        ("## Phase 1\nStatus: Complete\n- [x] a\n- [ ] b", "do"),
        (
            "## Phase 1: a\n## Phase 2 (optional)\n## Definition of Done\n- [ ] b\n- [ ] c",
            "omo",
        ),
        (
            "## Stage 1\n**Success Criteria**:\n- [x] a\n**Tests**:\n- [x] b\n**Status**: Not Started",
            "o",
        ),
        ("## Step 1: a\n## Verification\n- [ ] b\n- [ ] c", "oo"),
        ("## Verification\n- [ ] Send the mail\n- [ ] Check the code", "oo"),
    ] {
        assert_eq!(states(plan), expected, "{plan}");
    }
}

#[test]
fn workers_get_tasks_in_the_order_that_the_format_states() {
    for (plan, expected) in [
        (
            "- [ ] T001 a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n- [ ] T004 [P] d (needs T002)\n- [ ] T005 e",
            "a b+c d e",
        ),
        (
            "## A\n- [ ] T001 [P] a\n## B\n- [ ] **T002** [P] b\n- [ ] T003 [P] [US1] c",
            "a b+c",
        ),
        (
            "- [ ] 1. a\n  - [ ] 1.1 b\n- [ ] 2. c\n- [ ] 2.1 d\n- [ ] 2.2 e\n- [ ] 3. f\n  - own work\n- [ ] 3.1 g",
            "a d e f g",
        ),
        (
            "- [ ] 1. a\n  - [x] 1.1 b\n  - [ ]* 1.2 c\n  - _Requirements: 2_\n- [ ] d (check: `x`)\n  - [x] e",
            "d",
        ),
        (
            "## Task 1: a\n- [ ] x\n## Task 2: b\n- [ ] x\n## Task 3: c (after: Task 1)\n- [ ] x",
            "a b+c",
        ),
        (
            "## Task 1: a\n- [ ] x (after: y)\n## Task 2: b\n- [ ] y: z\n- [ ] w (after: y)",
            "b a",
        ),
        (
            "# P\n## Goal\n### Success criteria\n- [ ] x\n- [ ] y\n## Work\n- [ ] a\n- [ ] b",
            "a+b criteria",
        ),
        (
            "## Phase 1\n- [ ] a\n\n**Done when:**\n- [ ] x\n## Phase 2\n- [ ] b",
            "a when b",
        ),
        (
            "## Phase 1: a\n### Step 1\n### Success Criteria:\n#### Manual:\n- [ ] x\n## Phase 2: b\ntext",
            "a b",
        ),
        (
            "### US-1: a\n**Acceptance Criteria:**\n- [ ] x\n### US-2: b\n**Acceptance Criteria:**\n- [ ] x",
            "a b",
        ),
        (
            "- [ ] ### Task 1: a\n\ntext\n- [ ] x\n\n- [ ] ### Task 2: b\n- [ ] y",
            "a b",
        ),
        (
            "## Phase 1\n### Task 1: a\n### Task 2: b\n## Success criteria\n- [ ] x",
            "a b criteria",
        ),
        (
            "# P\n## Tasks\n### 1. a\n- [ ] x\n- [ ] y\n### 2. More\n- [ ] 2.1 b\n- [ ] 2.2 c",
            "a b c",
        ),
        (
            "- [ ] Step 1: a\n- [ ] Step 2: b\n- [ ] Task 1\n- [ ] Task 2",
            "a b 1+2",
        ),
        (STORIES, "oak elm ash"),
        (TASK_MASTER, "ash+oak elm"),
        (
            r#"[{"description": "a", "passes": false}, {"description": "b", "passes": false}]"#,
            "a b",
        ),
    ] {
        let (rounds, end) = worked_through(plan);
        assert_eq!(rounds, expected, "{plan}");
        assert_eq!(read(&end).counts().unwrap().open, 0, "{end}");
    }
}

#[test]
fn a_closing_checklist_waits_for_work_that_is_stuck() {
    let board = parse("## Success criteria\n- [ ] x\n## Work\n- [!] a");
    assert!(board.tasks[1].may_change_nothing && ready(&board, Order::Serial, &HashSet::new()).is_empty());
}

#[test]
fn closing_changes_only_marks_and_can_be_undone() {
    for (plan, closed) in [
        (
            "## Task 1\r\n- [ ] a\r\n- [ ]* b\r\n- [x] c",
            "## Task 1\r\n- [x] a\r\n- [ ]* b\r\n- [x] c",
        ),
        (
            "## Stage 1\n**Status**: Not Started (soon)\n",
            "## Stage 1\n**Status**: Complete (soon)\n",
        ),
        (
            "## Stage 1\nStatus: ⏳ **Pending review**",
            "## Stage 1\nStatus: ✅ **Complete**",
        ),
        ("## Step 1: a [pending]\n", "## Step 1: a [Complete]\n"),
        ("## Step 1: a ##\n## Step 2 ✅", "## Step 1: a [DONE] ##\n## Step 2 ✅"),
        ("- [-] 1. a", "- [x] 1. a"),
        (STORIES, &STORIES.replace("\" : false", "\" : true")),
    ] {
        assert_eq!(marked(plan, 0, TaskState::Done), closed);
        let key = [read(plan).tasks[0].key.clone()];
        assert_eq!(
            apply_to_text(closed, syntax(plan).reopen(closed, &key, plan).unwrap()),
            plan
        );
        let blocked = marked(closed, 0, TaskState::Blocked);
        let states =
            [&blocked, &marked(&blocked, 0, TaskState::Open)].map(|text| read(text).find(&key[0]).unwrap().state);
        assert_eq!(states, [TaskState::Blocked, TaskState::Open], "{blocked}");
    }
    assert_eq!(marked("- [DONE] a\n- b", 0, TaskState::Open), "- [ ] a\n- [ ] b");
}

#[test]
fn a_removed_section_step_or_story_goes_back_where_it_was() {
    let sections = "# P\n\n## Task 1\n\n- [ ] a\n- [ ] Commit\n\n## Task 2\n\n- [ ] b\n- [ ] Commit\n";
    for (plan, index, removed) in [
        (sections, 0, "## Task 1\n\n- [ ] a\n- [ ] Commit\n\n"),
        (sections, 1, "\n## Task 2\n\n- [ ] b\n- [ ] Commit\n"),
        (sections, 1, "- [ ] b\n"),
        (STORIES, 2, "{\"id\": \"S-3\", \"title\": \"ash\"},\n  "),
    ] {
        let now = plan.replace(removed, "");
        let key = [read(plan).tasks[index].key.clone()];
        assert_eq!(
            apply_to_text(&now, syntax(plan).reopen(&now, &key, plan).unwrap()),
            plan
        );
    }
}

#[test]
fn json_has_checks_subtasks_tags_and_room_for_more() {
    assert_eq!(read(STORIES).tasks[1].checks, ["test \"a\""]);
    let done = TASK_MASTER.replace("pending\", \"priority\": \"low", "done\", \"priority\": \"low");
    assert_eq!(
        marked(TASK_MASTER, 3, TaskState::Done),
        done.replacen("in-progress", "done", 1)
    );
    assert!(read(TASK_MASTER).format.contains("tag master (not later)"));
    let later = Syntax::Json(Some("later".to_owned())).read(TASK_MASTER, &[]).unwrap();
    assert_eq!(later.items[0].task.title, "yew");
    for plan in [STORIES, TASK_MASTER, "[]"] {
        let added = apply_to_text(
            plan,
            syntax(plan)
                .add(plan, "Review", &["a \"b\"".into(), "c".into()])
                .unwrap(),
        );
        let titles: Vec<_> = read(&added).tasks.into_iter().map(|task| task.title).collect();
        assert!(titles.ends_with(&["a \"b\"".into(), "c".into()]), "{added}");
    }
}

#[test]
fn json_that_is_no_plan_is_refused_with_the_cause() {
    for (text, cause) in [
        (r#"{"things": {"a": 1}}"#, "does not know"),
        (r#"[{"name": "a"}]"#, "does not know"),
        ("{\"userStories\": [\n{},]}", "line 2"),
        (
            "[{\"title\": \"a\", \"passes\": true},\n{\"passes\": false}]",
            "line 2, story 2: it has no title",
        ),
    ] {
        let error = format!("{:#}", syntax(text).read(text, &[]).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_note_makes_a_numbered_item_optional_only_if_it_is_about_the_whole_item() {
    for (title, state) in [
        ("T001 [P] [US1] (Optional) Draw the map", TaskState::Optional),
        ("T001 [P] [OPTIONAL] Draw roads, rivers and rails", TaskState::Optional),
        ("1.2 Draw the map (optional)", TaskState::Optional),
        ("1.2 Draw the map (optional): roads, rivers", TaskState::Optional),
        ("T001 Share the loader with the (future) server", TaskState::Open),
        (
            "T001 Add a proxy (optional, off at first) to the client",
            TaskState::Open,
        ),
        ("1.2 Store the name, the host and the port (optional)", TaskState::Open),
        ("1.2 Store the port (optional), the host and the name", TaskState::Open),
    ] {
        assert_eq!(super::parse(&format!("- [ ] {title}")).tasks[0].state, state, "{title}");
    }
}

#[test]
fn boxes_without_ids_under_a_name_for_checks_close_a_spec_kit_plan() {
    let titles = |gates: &str| {
        let board = super::parse(&format!("## Setup\n- [ ] T001 a\n## Quality Gates\n### Code\n{gates}"));
        board.tasks.into_iter().map(|task| task.title).collect::<Vec<_>>()
    };
    assert_eq!(titles("- [ ] b\n- [ ] c"), ["T001 a", "Quality Gates"]);
    assert_eq!(titles("- [ ] T002 b\n- [ ] c"), ["T001 a", "T002 b", "c"]);
}

#[test]
fn code_hides_no_later_task_however_lines_end() {
    let plan = "### Task 1: a\n- [x] b\n\n```sh\n- [ ] quoted\n```\n\n### Task 2: c\n- [ ] d\n";
    for ending in ["\n", "\r\n", "\r"] {
        let board = super::parse(&plan.replace('\n', ending));
        let states: Vec<_> = board.tasks.iter().map(|task| task.state).collect();
        assert_eq!(states, [TaskState::Done, TaskState::Open], "{ending:?}");
    }
}
