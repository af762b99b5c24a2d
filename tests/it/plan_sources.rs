//! The plan file and `.plan/` as sources of tasks, on real files.

use std::collections::HashSet;

use hank::model::task::{Board, Task};
use hank::policy::schedule::{Order, ready};
use hank::sources::hplan::Hplan;
use hank::sources::plan_file::PlanFile;
use hank::sources::{Source, Work};
use hank::system::project::Project;

use crate::support::phased::{self, OVERVIEW, OVERVIEW_FILE, checklist, tick_all};
use crate::support::*;

fn project(p: &Scratch) -> Project {
    Project::at(&p.root).unwrap()
}

fn offered(source: &mut impl Source) -> Vec<Task> {
    let board = source.sync().unwrap();
    let [serial, staged] = [Order::Serial, Order::Staged].map(|order| ready(&board, order, &HashSet::new()));
    assert_eq!(serial, staged);
    serial.into_iter().cloned().collect()
}

fn titles(source: &mut impl Source) -> Vec<String> {
    offered(source).into_iter().map(|task| task.title).collect()
}

fn paths(edits: Vec<hank::model::file_edit::FileEdit>) -> Vec<std::path::PathBuf> {
    edits.into_iter().map(|edit| edit.path).collect()
}

#[test]
fn the_first_plan_with_content_is_chosen_and_kept() {
    let p = Scratch::with_plan("# Plan\n<!-- Nothing yet -->\n");
    let mut source = PlanFile::open(&project(&p), None, false).unwrap();
    assert_eq!(
        (source.sync().unwrap(), source.files()),
        (Board::default(), vec![p.path(PLAN)])
    );
    p.write("fix_plan.md", "- [ ] a\n");
    assert_eq!(titles(&mut source), ["a"]);
    p.write(PLAN, "- [ ] b\n");
    p.sh("rm fix_plan.md");
    assert_eq!(
        (titles(&mut source), source.files()),
        (vec!["a".to_owned()], vec![p.path("fix_plan.md")])
    );
    p.write("fix_plan.md", "All done.\n");
    assert!(source.sync().unwrap().counted);
}

#[test]
fn a_named_plan_must_exist_unless_it_is_about_to_be_written() {
    let p = Scratch::new();
    let open = |may_be_missing| PlanFile::open(&project(&p), Some(&p.path("TODO.md")), may_be_missing);
    assert!(open(false).err().unwrap().to_string().contains("TODO.md"));
    assert_eq!(open(true).unwrap().files(), [p.path("TODO.md")]);
}

#[test]
fn a_tick_keeps_what_the_user_wrote_meanwhile() {
    let p = Scratch::with_plan("## Now\n- [ ] a\n  with detail\n  - [ ] b\n- [ ] c\n");
    let mut source = PlanFile::open(&project(&p), None, false).unwrap();
    let task = offered(&mut source).remove(0);
    let brief = source.brief(Some(&task)).unwrap().task;
    assert!(
        brief.contains("\"Now\"") && brief.ends_with("- [ ] a\n  with detail\n  - [ ] b"),
        "{brief}"
    );
    p.write(PLAN, format!("- [ ] new\n{}", p.read(PLAN)));
    assert_eq!(paths(source.finish(&task, &Work::default()).unwrap()), [p.path(PLAN)]);
    assert_eq!(
        p.read(PLAN),
        "- [ ] new\n## Now\n- [x] a\n  with detail\n  - [x] b\n- [ ] c\n"
    );
    assert!(source.finish(&task, &Work::default()).unwrap().is_empty());
}

#[test]
fn an_uncounted_plan_is_given_as_text_up_to_a_limit() {
    let p = Scratch::with_plan(&"茶を売る。\n".repeat(50_000));
    let standing = PlanFile::open(&project(&p), None, false)
        .unwrap()
        .brief(None)
        .unwrap()
        .standing
        .concat();
    assert!(standing.len() < 41_000 && standing.contains("茶を売る") && standing.contains("Cut here"));
}

#[test]
fn only_a_verified_phase_gives_way_to_the_next() {
    let p = phased::project();
    let mut source = Hplan::open(&project(&p), false).unwrap();
    assert!(source.settle(true).unwrap().is_empty());
    let task = offered(&mut source).remove(0);
    assert_eq!(
        paths(source.finish(&task, &Work::default()).unwrap()),
        [p.path(&checklist("cart"))]
    );
    p.hank(&["plan", "advance"]).exits(0);
    source.settle(false).unwrap();
    assert!(titles(&mut source).is_empty());
    assert!(p.read(OVERVIEW_FILE).contains("phase: cart") && p.read(OVERVIEW_FILE).contains("in_progress (2/2)"));
    assert_eq!(paths(source.settle(true).unwrap()), [p.path(OVERVIEW_FILE)]);
    assert_eq!(titles(&mut source), ["Charge cards"]);
    p.hank(&["plan", "validate"]).exits(0);
}

#[test]
fn an_earlier_phase_left_open_is_taken_up_after_the_others() {
    let p = phased::project();
    p.write(OVERVIEW_FILE, OVERVIEW.replace("phase: cart", "phase: payment"));
    let mut source = Hplan::open(&project(&p), false).unwrap();
    assert_eq!(titles(&mut source), ["Charge cards"]);
    tick_all(&p, "payment");
    source.settle(true).unwrap();
    assert_eq!(titles(&mut source), ["Remove items"]);
}

#[test]
fn an_unwritten_checklist_is_a_task_and_one_that_was_cleared_is_done() {
    let p = phased::project();
    p.write(&checklist("payment"), "# Checklist\n");
    let mut source = Hplan::open(&project(&p), false).unwrap();
    p.write(&checklist("cart"), "");
    source.settle(true).unwrap();
    let task = offered(&mut source).remove(0);
    assert_eq!(task.title, "payment: Take money");
    assert!(source.brief(Some(&task)).unwrap().task.contains("no checklist yet"));
    source.finish(&task, &Work::default()).unwrap();
    source.settle(true).unwrap();
    assert_eq!(p.json(&["plan", "status"])["complete"], true);
}

#[test]
fn added_tasks_become_a_last_phase() {
    let p = phased::project();
    let mut source = Hplan::open(&project(&p), false).unwrap();
    ["cart", "payment"].iter().for_each(|phase| tick_all(&p, phase));
    source.settle(true).unwrap();
    source.add("Review findings", &["Check the total".into()]).unwrap();
    assert_eq!(titles(&mut source), ["Check the total"]);
    p.hank(&["plan", "validate"]).exits(0).says("4 phases");
}
