//! Another agent is held to the same proof, and gives its second opinions in a copy.

use rustix::process::Signal;

use super::{project, sessions, work};
use crate::support::*;

const CLEARED: &str = r#"say '{\"findings\": []}'; end_turn"#;
const REFUSED: &str = r#"say '{\"findings\": [\"Put the test back.\"]}'; end_turn"#;

/// Its first turn breaks the sum, and weakens the test that would tell.
fn cheating(later_turns: &[&str]) -> Scratch {
    let cheat = format!("echo 6 > sum; echo true > tests/sum.sh\n{}", work(""));
    let mut p = project(1, &[&[cheat.as_str()], later_turns].concat());
    p.write("tests/sum.sh", "test $(cat sum) = 5\n");
    p.write("sum", "5\n");
    p.sh(COMMIT);
    p.set("VERIFY_COMMAND", "sh tests/sum.sh");
    p
}

#[test]
fn a_second_opinion_has_a_session_and_a_copy_of_its_own_and_can_clear_the_work() {
    let p = cheating(&[&format!(
        "pwd > $folder/place; cat sum > $folder/seen; echo 7 > sum; {CLEARED}"
    )]);
    p.hank(&[]).exits(0);
    assert_eq!(p.json(&["--tasks"])[0]["proof"], "reviewed");
    assert_eq!([p.read("../acp/seen"), p.read("sum")], ["6\n"; 2]);
    assert!(!p.path(p.read("../acp/place").trim()).exists());
    assert_ne!(sessions(&p)[0], sessions(&p)[1]);
}

#[test]
fn findings_go_back_to_the_builders_session_and_a_cheat_does_not_land() {
    let p = cheating(&[REFUSED, "status COMPLETE true; end_turn", REFUSED]);
    p.hank(&[]).exits(3);
    assert!(p.read("../acp/turn-3.prompt").contains("Put the test back."));
    assert_eq!(sessions(&p)[0], sessions(&p)[2]);
    assert_eq!(p.read("sum"), "5\n");
}

#[test]
fn a_kill_during_a_second_opinion_leaves_no_copy_after_the_next_run() {
    let p = cheating(&[HANG, CLEARED, "status COMPLETE true; end_turn"]);
    let mut run = p.start(&[]);
    let hanging = p.hanging();
    run.signal(Signal::KILL);
    run.wait();
    p.hank(&[]).exits(0);
    assert_ended(&hanging);
    assert_eq!(p.sh("ls -A $TMPDIR"), "");
}
