//! Failures of the API, as the real CLI passes them on.

use super::*;

fn subscribe(p: &mut Scratch) {
    p.env.remove("ANTHROPIC_API_KEY");
    p.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token");
}

fn usage_limit(reset: i64) -> Reply {
    Reply::error(429, "rate_limit_error", "limit")
        .header("anthropic-ratelimit-unified-status", "rejected")
        .header("anthropic-ratelimit-unified-reset", reset)
        .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
}

#[test]
#[ignore = "needs the real CLI"]
fn a_usage_limit_is_waited_out_to_its_reset() {
    let reset = OnceLock::new();
    let (mut p, model) = project(1, move |_| {
        let now = jiff::Timestamp::now().as_second();
        let reset = *reset.get_or_init(|| now + 5);
        if now < reset {
            vec![usage_limit(reset)]
        } else {
            work(true)
        }
    });
    subscribe(&mut p);
    p.hank(&[]).exits(0);
    assert_eq!(
        (model.prompts().len(), &p.events("error_detected")[0]["category"]),
        (2, &json!("usage_limit"))
    );
}

#[test]
#[ignore = "needs the real CLI"]
fn a_plain_429_on_a_subscription_is_retried_and_is_no_usage_limit() {
    let limited = Reply::error(429, "rate_limit_error", "Rate limited");
    let (mut p, _model) = project(1, move |prompt| {
        if prompt.number == 1 {
            vec![limited.clone()]
        } else {
            work(true)
        }
    });
    subscribe(
        p.set("CLAUDE_CODE_MAX_RETRIES", 0)
            .set("RETRY_BACKOFF_INITIAL_SEC", 1)
            .set("ON_USAGE_LIMIT", "exit"),
    );
    p.hank(&[]).exits(0);
    assert_eq!(p.events("retry_triggered")[0]["category"], "rate_limit");
}

#[test]
#[ignore = "needs the real CLI"]
fn what_no_retry_can_mend_stops_the_run_without_the_clis_ten_retries() {
    let no_credit = "Your credit balance is too low to access the Anthropic API.";
    for (reply, reason) in [
        (
            Reply::error(401, "authentication_error", "invalid x-api-key"),
            "authentication",
        ),
        (Reply::error(400, "invalid_request_error", no_credit), "billing"),
        (Reply::error(404, "not_found_error", "model: nope"), "agent_error"),
    ] {
        let (p, model) = project(1, move |_| vec![reply.clone()]);
        p.hank(&[]).exits(3);
        p.assert_reason(reason);
        assert!(
            model.requests().len() < 6,
            "{reason}: {} requests",
            model.requests().len()
        );
        assert_eq!(charged(&p), [0]);
    }
}

#[test]
#[ignore = "needs the real CLI"]
fn a_prompt_that_is_too_long_starts_a_new_session() {
    let too_long = Reply::error(
        400,
        "invalid_request_error",
        "prompt is too long: 1200000 tokens > 1000000 maximum",
    );
    let first = OnceLock::new();
    let (p, model) = project(2, move |prompt| {
        match *first.get_or_init(|| prompt.session.clone()) == prompt.session {
            true if prompt.number > 1 => vec![too_long.clone()],
            in_first => work(!in_first),
        }
    });
    p.hank(&[]).exits(0);
    assert_eq!(p.events("error_detected")[0]["category"], "context_overflow");
    assert!(model.prompts().pop().unwrap().text.contains("Do the next task"));
    assert_eq!(charged(&p).iter().sum::<u32>(), 4);
}

#[test]
#[ignore = "needs the real CLI"]
fn a_spending_cap_ends_the_run_and_sets_no_task_aside() {
    let capped = "You have reached your specified API usage limits. You will regain access on 2099-01-01.";
    let (p, _model) = project(3, move |_| vec![Reply::error(400, "invalid_request_error", capped)]);
    p.hank(&[]).exits(3);
    p.assert_reason("billing");
    assert_eq!((p.costs().len(), &p.status()["tasks"]["open"]), (1, &json!(3)));
}

#[test]
#[ignore = "needs the real CLI"]
fn a_gateway_in_claudes_own_settings_keeps_the_default_budget_and_a_subscription_lifts_it() {
    for (variable, budget) in [
        ("ANTHROPIC_AUTH_TOKEN", json!(100.0)),
        ("CLAUDE_CODE_OAUTH_TOKEN", Value::Null),
    ] {
        let allowed = |reply: Reply| reply.header("anthropic-ratelimit-unified-status", "allowed");
        let (mut p, _model) = project(1, move |_| work(true).into_iter().map(allowed).collect());
        p.env.remove("ANTHROPIC_API_KEY");
        p.write(
            "../home/.claude/settings.json",
            json!({ "env": { variable: "dummy" } }).to_string(),
        );
        p.hank(&[]).exits(0);
        assert_eq!(p.status()["budget_usd"], budget, "{variable}");
    }
}
