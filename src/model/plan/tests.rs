use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::task::TaskState;

fn parse_after(text: &str, earlier: &Board) -> Board {
    board(reader::read(text, &earlier.tasks, Dialect::Any), earlier)
}

/// A letter for each task: open, done, optional (`m`, for maybe) or blocked.
pub fn states(plan: &str) -> String {
    let letter = |state| match state {
        TaskState::Open => 'o',
        TaskState::Done => 'd',
        TaskState::Optional => 'm',
        TaskState::Blocked => 'b',
    };
    parse(plan).tasks.iter().map(|task| letter(task.state)).collect()
}

#[test]
fn plans_are_read_as_people_write_them() {
    for (plan, expected) in [
        ("\u{feff}- [ ] a\r\n- [X] b\r\n* [x] c\r\n+ [ ] d", "oddo"),
        ("1. [x] a\n   - [ ] b\n2) [~] c\n3. [!] d\n", "doob"),
        ("- [ ] a\n\t- [ ] b\n\t\t- [x] c\n\n> - [ ] d", "oodo"),
        (
            "- [x] a\n\n## Log\n- [2026-01-29] met\n- [x](http://example.com) link\n- [#3](http://example.com)",
            "d",
        ),
        (
            "- [x] a\n\n```\n- [ ] sample\n```\n<!--\n- [ ] legend\n-->\n\n    - [ ] code\n\n`- [ ] span`",
            "d",
        ),
        ("<details>\n- [ ] a\n<!--\n- [ ] legend\n-->\n- [x] b\n</details>", "od"),
        ("Left to do:\n2. [ ] a\n3. [ ] b\n\n- [ ] c\n        - [ ] d", "oooo"),
        ("### [x] One\ntext\n### 2. [ ] Two\n- [ ] a", "doo"),
        ("# Plan\n\n- [#12] Audit log\n- [#9] Retries\n", "oo"),
        (
            "- [DONE] Parser\n- Printer\n  - a note\n- Docs **[complete]**\n\nNotes:\n\n- prose",
            "dod",
        ),
        (
            "- [ ] Handle the [DONE] event\n- Skip `[DONE]`\n\n## B\n- [ ] a [DONE]",
            "od",
        ),
        (
            "- [ ] a (optional)\n  - [ ] b\n  - [x] c\n- [!] d\n  - [ ] e\n- [ ] f",
            "mmdbbo",
        ),
        ("# Future\n- [ ] a\n# Future\n- [ ] b", "om"),
        (
            "## Future\n### Web\n- [ ] a\n## Blocked\n- [ ] b\n## Now\n- [ ] c",
            "mbo",
        ),
        ("Future work\n---\n- [ ] a", "m"),
        ("\x1b[32m- [x] a\x1b[0m\n\x1b[1;31m- [ ] b\x1b[0m", "do"),
        ("| Task | Status |\n|---|---|\n| a | Open |\n\n- prose\n- [ ]\n", ""),
    ] {
        assert_eq!(states(plan), expected, "{plan}");
        assert_eq!(parse(plan).counted, !expected.is_empty());
    }
}

#[test]
fn a_label_makes_tasks_optional_and_a_topic_does_not() {
    let under = |headings: &str| -> String {
        headings
            .split('|')
            .map(|heading| states(&format!("## {heading}\n- [ ] a")))
            .collect()
    };
    let labels = "Optional|FUTURE IDEAS|3.1 Nice to have|🚀 Future Enhancements|Phase 4: Future work|**Optional**|\
        Out of scope for v1|Nice-to-haves|Optional: polish|Optional / Future|Polish (optional)|IV. Future — v2|\
        Future ##|[Optional] Polish|Future work (v2)|:bulb: Future";
    assert_eq!(under(labels), "m".repeat(16));
    let topics = "Optional chaining|Future-proofing|Futures|Optional<T> support|Optional `name` field|The future|\
        Optional feature flags|Blocked users|Optional --force flag|`Future` polling|Parser (optional chaining)";
    assert_eq!(under(topics), "o".repeat(11));
    assert_eq!(
        under("Blocked|⛔ blocked tasks|Blocked on review|Blocked (needs a key)"),
        "bbbb"
    );
    let titled = |titles: &str| -> String {
        titles
            .split('|')
            .map(|title| states(&format!("- [ ] {title}")))
            .collect()
    };
    assert_eq!(
        titled("a (Optional)|[future] a|a *(nice to have)*|a (optional, if time allows)"),
        "mmmm"
    );
    assert_eq!(
        titled("Make it optional|a `(optional)`|a [future](url)|call(optional)|a (optional port)"),
        "ooooo"
    );
}

#[test]
fn a_task_knows_its_place_and_its_dependencies() {
    let plan =
        "# T\n## A\n- [ ] api: Add it (after: schema,\n  #12)\n  - [ ] child\n## Future\n- [ ] f\n## B\n- [#12] x\n";
    let tasks = parse(plan).tasks;
    let places: Vec<_> = tasks
        .iter()
        .map(|task| (task.line, task.stage, task.parent, &*task.heading))
        .collect();
    assert_eq!(
        places,
        [
            (3, Some(0), None, "A"),
            (5, Some(0), Some(0), "A"),
            (7, None, None, "Future"),
            (9, Some(1), None, "B")
        ]
    );
    assert_eq!(
        (tasks[0].id.as_deref(), &*tasks[0].after.join(" "), tasks[3].issue),
        (Some("api"), "schema #12", Some(12))
    );
    assert!(plan[tasks[0].span.clone()].trim_end().ends_with("child"));
}

#[test]
fn ticking_changes_only_the_marks() {
    for (plan, index, expected) in [
        (
            "\u{feff}- [ ] a\r\n  - [~] b\r\n  - [!] c\r\n- [ ] a",
            0,
            "\u{feff}- [x] a\r\n  - [x] b\r\n  - [!] c\r\n- [ ] a",
        ),
        ("- [ ] a\n- [ ] a\n", 1, "- [ ] a\n- [x] a\n"),
        ("-\u{a0}[\u{a0}]\u{a0}a\n", 0, "-\u{a0}[x]\u{a0}a\n"),
        ("- [#12] a\n", 0, "- [x] [#12] a\n"),
        ("- a [DONE]\n- b\n", 1, "- a [DONE]\n- [DONE] b\n"),
        ("## [ ] a\n- [ ] b\n## [ ] c\n", 0, "## [x] a\n- [x] b\n## [ ] c\n"),
    ] {
        assert_eq!(tick(plan, &parse(plan).tasks[index]), expected);
    }
}

#[test]
fn clearing_away_done_items_leaves_their_siblings_open() {
    let board = parse_after("- Printer\n- Docs\n", &parse("- [DONE] Parser\n- Printer\n- Docs\n"));
    assert_eq!(board.in_state(TaskState::Open).count(), 2);
    assert_eq!(
        tick("- Printer\n- Docs\n", &board.tasks[0]),
        "- [DONE] Printer\n- Docs\n"
    );
    assert!(parse_after("", &board).counted);
}

#[test]
fn added_tasks_are_open_whatever_they_say_and_wherever_the_plan_ends() {
    assert_eq!(
        append("- [x] a\r\n- [x] b", "R", &["c\nd".into()]),
        "- [x] a\r\n- [x] b\r\n\r\n## R\r\n\r\n- [ ] c d\r\n"
    );
    let titles = ["a (optional)", "b\n## Future", "c [DONE]", "d (after: nothing)"].map(String::from);
    for plan in ["", "# Plan\n# Future\n", "```\nunclosed", "<!-- unclosed\n"] {
        let added = append(plan, "Review", &titles);
        assert_eq!(states(&added), "oooo", "{added}");
        assert!(parse(&added).tasks.iter().all(|task| task.after.is_empty()));
    }
}

#[test]
fn very_deep_nesting_is_read() {
    assert_eq!(states(&format!("{}- [ ] a", "- > - ".repeat(30_000))), "o");
}

#[test]
fn a_stub_has_only_headings_comments_and_blanks() {
    for stub in [
        "",
        "\u{feff}# Plan\r\n\r\n<!-- none\r\n\r\n- [ ] yet -->\r\n## Now\r\n",
        "  <!-- a --> <!-- b -->",
    ] {
        assert!(is_stub(stub), "{stub}");
    }
    for plan in ["# Plan\nprose", "## [ ] Task", "<!-- a --> prose", "- [x] a"] {
        assert!(!is_stub(plan), "{plan}");
    }
}

fn junk() -> impl Strategy<Value = String> {
    let pieces = "- |1. |[ ] |[x]|[!] |[DONE]|[#1] |\n|\n|\n- [ ] |\r\n|\r|  |\t|## |> |```|`|<!--|-->|<p>|(|)|[|]|é|a|\
        \n## Task 1|\n# Phase 2 |\nStatus: |✅|pending|Done|\n## Success criteria\n|[-] 1. |T001 |(check: `|optional|after: |**|---|\\|\u{feff}|\u{a0}";
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn junk_is_read_ticked_and_added_to_without_panic(plan in junk(), title in junk()) {
        let board = parse(&plan);
        prop_assert!(!(is_stub(&plan) && board.counted));
        for task in &board.tasks {
            prop_assert!(plan.get(task.span.clone()).is_some());
            let ticked = parse(&tick(&plan, task));
            prop_assert_eq!(ticked.find(&task.key).map(|task| task.state), Some(TaskState::Done));
        }
        let added = parse(&append(&plan, "More", &[format!("new {title}")]));
        prop_assert!(added.in_state(TaskState::Open).any(|task| task.title.starts_with("new")));
    }
}

#[test]
fn a_note_that_repeats_a_tasks_title_never_becomes_a_task() {
    let text = "## Notes\n- Parser\n- Mind the gap\n\n## Work\n- [DONE] Parser\n- Printer\n";
    let board = parse(text);
    assert_eq!((board.tasks.len(), &parse_after(text, &board)), (2, &board));
}

#[test]
fn reopening_undoes_ticks_and_removals_and_nothing_else() {
    for (before, now, expected) in [
        (
            "- [~] a\n  - [x] b\n  - [ ] c\n- [ ] d\n",
            "- [x] a\n  - [x] b\n  - [x] c\n  note\n- [x] d\n",
            "- [~] a\n  - [x] b\n  - [ ] c\n  note\n- [x] d\n",
        ),
        ("- [#12] a\n", "- [x] [#12] a\n", "- [#12] a\n"),
        ("- a\n- [DONE] b\n", "- a **[DONE]**\n- [DONE] b\n", "- a\n- [DONE] b\n"),
        ("- [ ] a\n", "- [x] a (see 1f2e)\n", "- [ ] a (see 1f2e)\n"),
        (
            "# P\r\n- [ ] a\r\n  more\r\n- [ ] b",
            "# P\r\n- [x] b\r\nnote",
            "# P\r\n- [ ] a\r\n  more\r\n- [x] b\r\nnote",
        ),
        (
            "- [ ] a\n  - [ ] b\n- [ ] c\n",
            "- [x] a\n- [ ] c\n",
            "- [ ] a\n  - [ ] b\n- [ ] c\n",
        ),
        (
            "## A\n\n- [ ] a\n\n## B\n- [ ] b\n",
            "## B\n- [ ] b\n",
            "## A\n\n- [ ] a\n\n## B\n- [ ] b\n",
        ),
        (
            "# P\n- [ ] a\n",
            "# P\n## Future\n- [ ] z\n",
            "# P\n- [ ] a\n## Future\n- [ ] z\n",
        ),
        ("# P\n- [ ] a", "# P", "# P\n- [ ] a"),
        ("\u{feff}- [ ] a\n", "", "- [ ] a\n"),
    ] {
        let key = parse(before).tasks[0].key.clone();
        assert_eq!(
            splice::apply_to_text(now, Syntax::MARKDOWN.reopen(now, &[key], before).unwrap()),
            expected
        );
    }
}

#[test]
fn a_done_task_can_be_blocked_and_opened_again() {
    let mark = |text: &str, state| {
        splice::apply_to_text(
            text,
            Syntax::MARKDOWN.set_state(text, &parse(text).tasks[0], state).unwrap(),
        )
    };
    let blocked = mark("- [x] a\n  - [x] b\n- [x] c", TaskState::Blocked);
    assert_eq!(blocked, "- [!] a\n  - [ ] b\n- [x] c");
    assert_eq!(mark(&blocked, TaskState::Open), "- [ ] a\n  - [ ] b\n- [x] c");
    assert_eq!(mark("- [DONE] a", TaskState::Blocked), "- [!] a");
}

#[test]
fn a_task_has_the_checks_of_its_required_parts_and_keeps_its_key_without_them() {
    let plan = "- [ ] a (check: `test -f \"(a)\"`) now\n  - [ ] b (Check:\n    ``echo `b` ``)\n  \
        - [ ] c (optional) (check: `false`)\n- [ ] d (check: the logs)\n";
    let tasks = parse(plan).tasks;
    assert_eq!(tasks[0].checks, ["test -f \"(a)\"", "echo `b`"]);
    assert_eq!(tasks[0].title, "a (check: `test -f \"(a)\"`) now");
    assert!(tasks[3].checks.is_empty());
    let bare = parse("- [ ] a now\n  - [ ] b").tasks;
    assert_eq!([&tasks[0].key, &tasks[1].key], [&bare[0].key, &bare[1].key]);
}
