//! Costs and sessions, as the real CLI reports and keeps them.

use super::*;

#[test]
#[ignore = "needs the real CLI"]
fn each_call_of_a_resumed_session_is_charged_its_own_cost_across_runs() {
    let (p, model) = project(3, |prompt| work(prompt.number == 3));
    p.hank(&["--max-loops", "2"]).exits(4);
    p.hank(&[]).exits(0);
    assert!(
        model
            .prompts()
            .iter()
            .all(|prompt| prompt.session == model.prompts()[0].session)
    );
    assert_eq!(charged(&p), [2, 2, 2]);
}

#[test]
#[ignore = "needs the real CLI"]
fn resuming_the_users_own_session_does_not_charge_its_past() {
    let (p, model) = project(1, |prompt| {
        if prompt.number == 1 {
            vec![Reply::text("Hello.")]
        } else {
            work(true)
        }
    });
    claude(&p, &[], "Hello?");
    p.hank(&["--resume", &model.prompts()[0].session]).exits(0);
    assert_eq!(
        (&model.prompts()[1].session, charged(&p)),
        (&model.prompts()[0].session, vec![2])
    );
}

#[test]
#[ignore = "needs the real CLI"]
fn a_background_subagent_is_waited_for_and_charged_and_its_status_is_not_the_agents() {
    let (p, model) = project(1, |prompt| match prompt.number {
        1 => vec![subagent("Do the work."), Reply::text("Waiting for it.")],
        // Longer than an agent may linger after a result.
        _ if prompt.text == "Do the work." => {
            vec![Reply::bash(&["sleep 12", CHANGE, TICK, COMMIT]), Reply::status(true)]
        }
        3 => vec![Reply::text("It has finished.")],
        _ => vec![Reply::status(true)],
    });
    p.hank(&[]).exits(0);
    assert_eq!((charged(&p), model.answered()), (vec![5, 1], 6));
}

#[test]
#[ignore = "needs the real CLI"]
fn the_budget_is_overshot_by_one_reply_at_most() {
    let (p, model) = project(1, |prompt| match prompt.number {
        1 => vec![Reply::bash(&[CHANGE, COMMIT]), Reply::status(false)],
        _ => vec![Reply::bash(&["true"])],
    });
    p.hank(&["--budget", &(4.5 * reply_cost()).to_string()]).exits(4);
    p.assert_reason("budget");
    assert_eq!((charged(&p), model.answered()), (vec![2, 3], 5));
}

#[test]
#[ignore = "needs the real CLI"]
fn a_lost_session_is_replaced() {
    let (p, model) = project(2, |prompt| work(prompt.number == 2));
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh("rm -r ~/.claude/projects");
    p.hank(&[]).exits(0);
    assert!(model.prompts()[1].text.contains("Do the next task"));
    assert_eq!(charged(&p).iter().sum::<u32>(), 4);
}
