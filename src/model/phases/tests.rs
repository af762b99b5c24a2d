use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const CLEAN: &str = "# Shop\ncurrent_phase: cart\n\n## Phases\n- [x] look: Old → new → complete\n\
    - [ ] cart: Cart → in_progress (1/2)\n- [ ] pay: Pay → pending\n\n## Blockers\nNone\n\n## Last Error\nBoom\n";

fn phases(overview: &str, checklists: &[&str]) -> Phases {
    let overview = Overview::parse(overview.to_owned()).unwrap();
    let texts = checklists
        .iter()
        .map(|text| Some((*text).to_owned()))
        .chain(std::iter::repeat(None));
    let checklists = overview
        .phases
        .iter()
        .zip(texts)
        .map(|(line, text)| Checklist::parse(text, line.standing));
    Phases {
        checklists: checklists.collect(),
        overview,
    }
}

#[test]
fn an_overview_typed_by_hand_reads_like_a_clean_one() {
    let reading = |text: &str| {
        let overview = Overview::parse(text.to_owned()).unwrap();
        let lines: Vec<_> = overview
            .phases
            .iter()
            .map(|line| (line.id.to_lowercase(), line.standing))
            .collect();
        (
            lines,
            overview.current(),
            overview.blockers().len(),
            overview.title().to_lowercase(),
        )
    };
    assert_eq!(reading(CLEAN).0[1].1.count, Some((1, 2)));
    assert_eq!(Overview::parse(CLEAN.to_owned()).unwrap().phases[0].title, "Old → new");
    for typed in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('→', "->").replace("- [", "* ["),
        CLEAN.to_uppercase(),
        CLEAN.replace('\n', "\r").replace("- [ ]", "-\u{a0}[\u{a0}]"),
        CLEAN.replace('\n', "  \n\n").trim_end().to_owned(),
        CLEAN
            .replace("current_phase: cart", "**Current_Phase:** `cart`")
            .replace("cart: Cart", "**cart**: Cart"),
        CLEAN
            .replace("in_progress (1/2)", "In progress (1 / 2), nearly")
            .replace("None", "- _none._\n<!-- a\nb -->"),
    ] {
        assert_eq!(reading(&typed), reading(CLEAN), "{typed}");
    }
    assert!(Overview::parse("# Roadmap\nCurrent phase: design\n- [ ] a".to_owned()).is_none());
}

#[test]
fn a_blocker_is_anything_but_none() {
    for blocker in [
        "Awaiting approval",
        "None of the keys work",
        "#12 is not merged",
        "None\n- a key",
    ] {
        assert_eq!(
            Overview::parse(CLEAN.replace("None", blocker))
                .unwrap()
                .blockers()
                .len(),
            1,
            "{blocker}"
        );
    }
}

#[test]
fn settling_rewrites_only_what_is_untrue() {
    let typed = CLEAN
        .replace('→', "->")
        .replace("complete", "Done")
        .replace("(1/2)", "(1/2) slow")
        .replace('\n', "\r\n");
    assert_eq!(
        phases(&typed, &["- [x] a", "- [x] b\n- [ ] c", "- [ ] d"]).settled(&[], Some(1)),
        typed
    );
    let advanced = typed
        .replace("phase: cart", "phase: pay")
        .replace("[ ] cart: Cart -> in_progress (1/2)", "[x] cart: Cart -> complete")
        .replace("pending", "in_progress (0/1)");
    assert_eq!(
        phases(&typed, &["- [x] a", "- [x] b\n- [x] c", "- [ ] d"]).settled(&[1], Some(2)),
        advanced
    );
    let reopened = phases(CLEAN, &["- [ ] a", "- [x] b\n- [ ] c"]).settled(&[], Some(1));
    assert!(reopened.contains("- [ ] look: Old → new → pending\n"), "{reopened}");
}

#[test]
fn items_left_in_a_forced_phase_are_optional() {
    let checklists = ["- [x] a", "- [x] b\n- [ ] c", "- [ ] d"];
    let forced = phases(&phases(CLEAN, &checklists).settled(&[1], Some(2)), &checklists);
    assert!(
        forced
            .overview
            .text
            .contains("- [x] cart: Cart → complete (1/2, forced)\n")
            && forced.is_complete(1)
    );
    assert_eq!(
        forced
            .board(Some(2))
            .counts()
            .map(|counts| (counts.open, counts.optional)),
        Some((1, 1))
    );
}

#[test]
fn the_board_holds_every_phase_and_a_phase_without_items_is_a_task() {
    let board = phases(CLEAN, &["- [x] db: a", "- [ ] db: a\n- [ ] b (after: db)"]).board(Some(1));
    let tasks: Vec<_> = board
        .tasks
        .iter()
        .map(|task| (&*task.title, task.stage.unwrap(), task.held))
        .collect();
    assert_eq!(
        tasks,
        [
            ("db: a", 0, true),
            ("db: a", 1, false),
            ("b (after: db)", 1, false),
            ("pay: Pay", 2, true)
        ]
    );
    assert_ne!(board.tasks[0].key, board.tasks[1].key);
    assert_eq!(board.tasks[1].id.as_ref(), board.tasks[2].after.first());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_junk_overview_is_read_and_settled_without_panic(pieces in prop::collection::vec(prop::sample::select(
        "\n- [ ] |\n- [x] |\n|\r|a|é|: |→|->|complete|pending|(1/2)|(|**| |## Blockers|current_phase:|\u{feff}"
            .split('|').collect::<Vec<_>>(),
    ), 0..30)) {
        let plan = phases(&format!("{}\ncurrent_phase:", pieces.concat()), &["- [ ] a"]);
        let closed: Vec<_> = plan.all().skip(1).collect();
        let settled = Overview::parse(plan.settled(&closed, plan.all().next())).unwrap();
        prop_assert!(settled.blockers().len() <= pieces.len() + 1);
        prop_assert_eq!(settled.phases.len(), plan.all().len());
    }
}

#[test]
fn a_phase_can_be_added_to_an_overview_that_has_none() {
    let overview = Overview::parse("# [x] Plan\ncurrent_phase:".into()).unwrap();
    assert_eq!(
        Overview::parse(overview.with_phase("first", "Start"))
            .unwrap()
            .position("first"),
        Some(0)
    );
}
