//! `NOTIFY_COMMAND` and `NOTIFY_WEBHOOK`.

use std::sync::mpsc;

use axum::http::StatusCode;

use super::*;

const NOTE: &str = "{ tr -d '\\n'; echo; } >> \"$HOME/notes\"";

/// Sets a webhook that answers with this status, and gives the bodies that it receives.
fn webhook(p: &mut Scratch, status: StatusCode) -> (mpsc::Receiver<Value>, impl Drop + use<>) {
    let (sender, bodies) = mpsc::channel();
    let receive = move |axum::Json(body): axum::Json<Value>| async move { sender.send(body).map(|()| status).unwrap() };
    let (url, server) = serve(axum::Router::new().route("/hooks/s3cret", axum::routing::post(receive)));
    p.set("NOTIFY_WEBHOOK", format!("{url}/hooks/s3cret"));
    (bodies, server)
}

#[test]
fn the_end_of_a_run_is_announced_once_to_both() {
    let mut p = Scratch::with_tasks(2);
    let (bodies, _server) = webhook(p.set("NOTIFY_COMMAND", NOTE), StatusCode::OK);
    p.hank(&[]).exits(0);
    let ([note], [body]) = (&p.rows("../home/notes")[..], &bodies.try_iter().collect::<Vec<_>>()[..]) else {
        panic!()
    };
    assert_eq!(
        (&note["status"], &note["exit_reason"]),
        (&json!("completed"), &json!("project_complete"))
    );
    assert_eq!((&note["loop_count"], &note["tasks"]["done"]), (&json!(2), &json!(2)));
    assert!(
        ["text", "content"]
            .iter()
            .all(|field| body[field].as_str().unwrap().contains("project")),
        "{body}"
    );
}

#[test]
fn a_run_that_needs_a_person_says_why_and_mentions_nobody() {
    let mut p = Scratch::with_tasks(1);
    let (bodies, _server) = webhook(&mut p, StatusCode::NO_CONTENT);
    p.script(&[vec![blocked("needs a licence key from @everyone <!channel>")]]);
    p.hank(&[]).exits(3);
    let text = bodies.try_recv().unwrap()["text"].to_string();
    assert!(
        text.contains("needs a licence key") && !text.contains("@everyone") && !text.contains("<!"),
        "{text}"
    );
}

#[test]
fn a_long_wait_is_announced_and_a_short_one_is_not() {
    let mut p = Scratch::with_tasks(1);
    p.set("NOTIFY_COMMAND", NOTE)
        .set("RETRY_BACKOFF_INITIAL_SEC", 1)
        .script(&[vec![Step::Fail("server_error".into())], vec![Step::UsageLimit(9000)]]);
    let _run = p.start(&[]);
    until("a notification", || !p.rows("../home/notes").is_empty());
    assert_eq!(
        (p.calls().len(), &p.rows("../home/notes")[0]["status"]),
        (2, &json!("waiting"))
    );
}

#[test]
fn a_failed_notification_is_a_warning_and_the_address_is_nowhere() {
    let mut p = Scratch::with_tasks(1);
    let _hook = webhook(
        p.set("NOTIFY_COMMAND", "echo \"cannot reach $NOTIFY_WEBHOOK\"; exit 1"),
        StatusCode::GONE,
    );
    let done = p.hank(&["--verbose"]).exits(0).never_says("s3cret");
    done.says("NOTIFY_WEBHOOK failed")
        .says("410")
        .says("NOTIFY_COMMAND failed");
    for report in [
        "--status",
        "--report",
        "--audit",
        "--replay",
        "--show-config",
        "--doctor",
    ] {
        p.hank(&[report]).never_says("s3cret");
        p.hank(&[report, "--json"]).never_says("s3cret");
    }
    assert_eq!(p.sh("grep -rl s3cret . ../home || true"), "");
    assert!(
        !p.calls()[0].env.contains_key("NOTIFY_WEBHOOK"),
        "the agent could print it into a log"
    );
}

#[test]
fn a_changed_webhook_is_not_shown_when_the_next_run_is_held() {
    let p = one_task_after("echo NOTIFY_WEBHOOK=http://127.0.0.1:9/s3$(echo cret) >> .hankrc");
    p.hank(&[]).exits(0).never_says("s3cret");
    p.hank(&[]).exits(3).says("NOTIFY_WEBHOOK").never_says("s3cret");
    assert_eq!(p.sh("grep -rl s3cret .hank || true"), "");
}
