//! An agent that falls silent, talks nonsense, crashes, or hides an error in its text.

use super::{project, sessions, work};
use crate::support::*;

fn categories(p: &Scratch) -> Vec<Value> {
    p.events("error_detected")
        .iter()
        .map(|error| error["category"].clone())
        .collect()
}

#[test]
fn a_silent_agent_is_cancelled_and_still_gives_its_cost() {
    let p = project(1, &["say thinking; read -r line; total 0.5; end_turn cancelled"]);
    p.hank(&["--timeout", "2s", "--max-loops", "1"]).exits(4);
    assert_eq!((categories(&p), p.costs()), (vec![json!("timeout")], vec![Some(0.5)]));
}

#[test]
fn an_agent_that_ignores_a_stop_is_ended_with_all_that_it_started() {
    let p = project(
        1,
        &["sleep 300 >/dev/null 2>&1 & echo $! > ../sleeper.tmp; mv ../sleeper.tmp ../sleeper; wait"],
    );
    let mut run = p.start(&[]);
    until("the agent is at work", || p.path("../sleeper").exists());
    run.signal(rustix::process::Signal::TERM);
    assert_eq!(run.wait(), Some(143));
    assert!(!alive(p.read("../sleeper").trim().parse().unwrap()));
    assert_eq!(p.costs(), [None]);
}

#[test]
fn garbage_and_unknown_messages_are_passed_over() {
    let garbage = r#"printf 'Loading...\n\377\376\n[1]\n{"id":7}\n{"jsonrpc":\n'
        send '"method":"quota/status_update","params":{}'
        send '"id":"nobody","result":{}'
        update '"sessionUpdate":"something_new"'
        send '"id":99,"method":"fs/write_text_file","params":{"sessionId":"s","path":"/x","content":""}'
        read -r line; echo "$line" > ../answer"#;
    let p = project(1, &[&format!("{garbage}\n{}", work("total 0.5"))]);
    p.hank(&[]).exits(0);
    assert_eq!(p.costs(), [Some(0.5)]);
    assert!(p.read("../answer").contains("-32601"));
}

#[test]
fn a_crash_in_the_middle_of_a_turn_is_named_and_the_run_goes_on() {
    let p = project(
        1,
        &["say Starting.; echo 'out of memory' >&2; exit 7", &work("total 0.5")],
    );
    p.hank(&[]).exits(0);
    assert!(
        p.events("error_detected")[0]["message"]
            .as_str()
            .unwrap()
            .contains("out of memory")
    );
    assert_eq!(p.costs(), [None, Some(0.5)]);
}

#[test]
fn an_error_given_as_text_is_retried_and_not_taken_for_work() {
    let p = project(1, &["say 'last status: 429 Too Many Requests'; end_turn", &work("")]);
    p.hank(&["--max-loops", "1"]).exits(0);
    assert_eq!(categories(&p), ["rate_limit"]);
}

#[test]
fn an_error_that_ends_a_turn_after_some_work_is_retried_too() {
    let failed = r#"run true; say 'Now the tests.'
        update '"sessionUpdate":"session_info_update","_meta":{"codex":{"threadStatus":{"type":"systemError"}}}'
        say 'exceeded retry limit, last status: 429 Too Many Requests'; end_turn"#;
    let p = project(1, &[failed, &work("")]);
    p.hank(&["--max-loops", "1"]).exits(0);
    assert_eq!(categories(&p), ["rate_limit"]);
}

#[test]
fn trouble_with_the_account_ends_the_run_at_once() {
    for (turn, reason) in [
        ("fail -32000 'Authentication required'", "authentication"),
        ("fail -32603 'Your credit balance is too low'", "billing"),
    ] {
        let p = project(2, &[turn]);
        p.hank(&[]).exits(3).never_says("Claude");
        assert_eq!((&p.status()["exit_reason"], sessions(&p).len()), (&json!(reason), 1));
    }
}

#[test]
fn an_agent_that_cannot_start_ends_the_run_with_its_own_words() {
    let p = project(1, &[&work("")]);
    p.write("../acp/start", "echo 'bad config' >&2; exit 1");
    p.hank(&[]).exits(3).says("bad config").never_says("Claude");
}

#[test]
fn a_session_that_is_lost_or_cannot_be_resumed_gives_way_to_one_that_is_told_everything() {
    for (file, content) in [("../acp/forgetful", ""), ("../acp/start", "capabilities='{}'")] {
        let p = project(2, &[&work("total 0.5")]);
        p.write(file, content);
        p.hank(&[]).exits(0);
        assert_ne!(sessions(&p)[0], sessions(&p)[1]);
        assert!(p.read("../acp/turn-2.prompt").contains("Do the next task"));
        assert_eq!(p.costs().into_iter().flatten().sum::<f64>(), 1.0);
    }
}
