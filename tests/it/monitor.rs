//! `hank --monitor`: its screens as snapshots, and its behaviour in a real pseudo-terminal.

use hank::follow::{View, Watched};
use hank::model::event::WaitStarted;
use hank::monitor::keys::{Draft, Mode, Pane, Ui};
use hank::system::project::control::Control;
use ratatui::backend::TestBackend;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::pty::{ENTER, Terminal, UP};
use crate::support::staged::StagedRun;
use crate::support::*;

const SHOP: &str = "# Shop\n\n## Cart\n- [x] Store the cart\n- [x] Show the total\n- [ ] Apply coupons\n  - [ ] Expiry\n\n\
                    ## Checkout\n- [ ] 支払いを受け付ける画面を作る\n- [!] Get the bank's key\n\n## Future\n- [ ] Gift cards\n";

/// Two loops are done, and a third is under way.
fn under_way(scratch: &Scratch, workers: u32) -> StagedRun {
    let mut run = scratch.stage(".", json!({"workers": workers}));
    run.whole_loop(1, "Store the cart", 0.84);
    run.whole_loop(2, "Show the total", 0.41);
    run.event(
        "task_sync",
        json!({"tasks": {"done": 2, "open": 3, "blocked": 1, "optional": 1}}),
    );
    run.event("usage", json!({"five_hour": 0.42, "seven_day": 0.85}));
    run.begin_loop(1, 3, "Apply coupons");
    run.after(5).activity(
        1,
        None,
        "The total is computed in one place, so the discount goes there.",
    );
    run.activity(
        1,
        None,
        "``` ---HANK_STATUS--- STATUS: IN_PROGRESS ---END_HANK_STATUS--- ```",
    );
    run.after(9).activity(1, Some("Edit"), "src/cart.rs");
    run
}

fn view(run: &StagedRun) -> View {
    let mut watched = Watched::new(run.project.clone());
    watched.refresh();
    watched.view(run.now)
}

fn drawn(run: &StagedRun, view: &View, (width, height): (u16, u16), mut ui: Ui) -> String {
    let mut terminal = ratatui::Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal
        .draw(|frame| hank::monitor::screen::draw(frame, view, &mut ui, run.now, &jiff::tz::TimeZone::UTC))
        .unwrap();
    terminal.backend().to_string()
}

#[track_caller]
fn assert_restored(terminal: &Terminal) {
    let screen = terminal.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste() && terminal.is_cooked());
}

#[test]
fn a_run_fits_80_by_24() {
    let scratch = Scratch::with_plan(SHOP);
    let run = under_way(&scratch, 1);
    insta::assert_snapshot!("running", drawn(&run, &view(&run), (80, 24), Ui::default()));
}

#[test]
fn a_wide_screen_shows_workers_and_panes_side_by_side() {
    let scratch = Scratch::with_plan(SHOP);
    let mut run = under_way(&scratch, 2);
    run.begin_loop(2, 4, "支払いを受け付ける画面を作る");
    run.after(3).event("verification_start", json!({"worker": 2}));
    insta::assert_snapshot!("wide", drawn(&run, &view(&run), (160, 30), Ui::default()));
}

#[test]
fn a_stalled_run_shows_its_warnings_and_its_countdown() {
    let scratch = Scratch::with_plan(SHOP);
    let mut run = under_way(&scratch, 1);
    run.whole_loop(3, "", 0.5);
    run.whole_loop(4, "", 15.0);
    run.event(
        "breaker_update",
        json!({"breaker": {"state": "HALF_OPEN", "no_progress": 2}}),
    );
    let mut view = view(&run);
    let until = run.now.checked_add(jiff::SignedDuration::from_secs(125)).ok();
    view.status.wait = Some(WaitStarted {
        worker: 0,
        reason: "the usage limit".into(),
        until,
    });
    insta::assert_snapshot!("stalled", drawn(&run, &view, (80, 24), Ui::default()));
}

#[test]
fn no_size_or_mode_is_too_small_to_draw() {
    let scratch = Scratch::with_plan(SHOP);
    let run = under_way(&scratch, 64);
    (2..=64).for_each(|worker| run.begin_loop(worker, worker + 2, "日本語"));
    let view = view(&run);
    for size in [1, 2, 7, 20, 64, 151]
        .into_iter()
        .flat_map(|width| [0, 1, 2, 5, 14, 40].map(|height| (width, height)))
    {
        for mode in [
            Mode::Watching,
            Mode::Help,
            Mode::ConfirmingStop,
            Mode::Choosing(0),
            Mode::Typing(Draft {
                text: "日本語".repeat(90),
                retry: None,
            }),
        ] {
            drawn(&run, &view, size, Ui { mode, ..Ui::default() });
        }
        drawn(
            &run,
            &view,
            size,
            Ui {
                focus: Pane::Plan,
                zoomed: true,
                scroll: [isize::MAX; 3],
                ..Ui::default()
            },
        );
    }
    assert!(drawn(&run, &view, (80, 24), Ui::default()).contains("and 60 more"));
}

#[test]
fn leaving_keeps_the_run_going_and_says_how_to_come_back() {
    let scratch = Scratch::with_tasks(1);
    let wait = bash(&["until test -f ../go || test ! -d ../home; do sleep 0.05; done"]);
    scratch.script(&[vec![
        Step::Say("Looking around".into()),
        wait,
        bash(&[CHANGE, TICK, COMMIT]),
        finished(),
    ]]);
    for flags in [&["--monitor", "--budget", "7"][..], &["--monitor", "--budget", "9"]] {
        let mut terminal = scratch.terminal_of(24, 80, flags);
        terminal.shows("Build part 1").shows("Looking around").shows("of $7.00");
        terminal.press("q").exits(0).shows("Come back with `hank --monitor`");
        assert_restored(&terminal);
        assert_eq!(scratch.status()["status"], "running");
    }
    let mut terminal = scratch.terminal(&["--monitor", "--review"]);
    terminal.shows("your other flags were not used");
    scratch.write("../go", "");
    terminal.shows("completed").press("q").exits(0);
    assert_eq!(scratch.calls().len(), 1);
}

#[test]
fn stopping_asks_first_and_the_monitor_gives_the_runs_exit_code() {
    let scratch = Scratch::with_tasks(1);
    scratch.script(&[vec![Step::PauseMs(60_000)]]);
    let mut terminal = scratch.terminal(&["--monitor"]);
    terminal
        .shows("Thinking")
        .press("s")
        .shows("Stop the run?")
        .press("y")
        .shows("stopped");
    let code = scratch.events("session_end")[0]["exit_code"].as_u64().unwrap();
    terminal.press("q").exits(code as u32);
}

#[test]
fn a_run_that_cannot_start_shows_its_error() {
    let scratch = Scratch::with_tasks(1);
    scratch.write(".hankrc", "MAX_LOOPS=many\n");
    scratch.terminal(&["--monitor"]).exits(1).shows("MAX_LOOPS");
}

#[test]
fn without_a_terminal_no_run_is_started() {
    let scratch = Scratch::with_tasks(1);
    scratch.hank(&["--monitor"]).exits(1).says("needs a terminal");
    assert!(scratch.events("session_start").is_empty());
}

#[test]
fn keys_pause_the_run_and_speak_to_the_agent() {
    let scratch = Scratch::with_plan(SHOP);
    let run = under_way(&scratch, 1);
    let control = Control::of(&run.project);
    let mut terminal = scratch.terminal(&["--monitor"]);
    terminal
        .shows("Apply coupons")
        .press("p")
        .shows("Pausing after this loop");
    assert!(control.pause_requested());
    terminal.press("p").shows("carrying on");
    assert!(!control.pause_requested());
    // Pasted text is no keys outside the prompt, and is one message inside it.
    terminal
        .press("\x1b[200~sq\x1b[201~mquit \x1b[200~the\rqueue\x1b[201~")
        .press(ENTER)
        .shows("will be told");
    assert_eq!(
        control
            .messages()
            .iter()
            .map(|message| &message.text)
            .collect::<Vec<_>>(),
        ["quit the\nqueue"]
    );
    terminal.press("?").shows("Choose a pane");
}

#[test]
fn a_task_that_is_set_aside_shows_so_and_can_be_retried_with_a_note() {
    let scratch = Scratch::with_plan(SHOP);
    let run = scratch.stage(".", json!({"max_time_ms": 8 * 3_600_000}));
    let key = hank::model::text::digest("Apply coupons");
    run.event(
        "task_blocked",
        json!({"task": "Apply coupons", "key": key, "reason": "Which rate?"}),
    );
    let mut terminal = scratch.terminal_of(30, 160, &["--monitor"]);
    terminal
        .shows("✗ set aside: Apply coupons")
        .shows("of 8h 00m")
        .press("r")
        .shows("Retry which task?");
    terminal
        .press(ENTER)
        .shows("Note")
        .press("Ten percent")
        .press(ENTER)
        .shows("will be opened again");
    let control = Control::of(&run.project);
    assert_eq!(
        [&control.retries()[0].key, &control.messages_to(&key)[0].text],
        [&key, "Ten percent"]
    );
    assert!(control.messages().is_empty());
}

#[test]
fn the_screen_follows_new_rows_a_resize_and_scrolling() {
    let scratch = Scratch::with_plan(SHOP);
    let run = under_way(&scratch, 1);
    let mut terminal = scratch.terminal_of(24, 80, &["--monitor"]);
    terminal.shows("src/cart.rs");
    (1..=40).for_each(|number| run.activity(1, Some("Read"), &format!("file-{number}.rs")));
    terminal.shows("file-40.rs").press(UP).shows("↓ 1 more");
    run.activity(1, Some("Read"), "late.rs");
    terminal
        .shows("late.rs")
        .shows("file-35.rs")
        .press("g")
        .shows("The total is computed")
        .press("G");
    terminal
        .resize(70, 200)
        .shows("goes there.")
        .shows("file-39.rs")
        .shows("支払いを受け付ける画面を作る");
    drop(run);
    terminal.shows("crashed").press("q").exits(1);
}

#[test]
fn escape_codes_in_the_agents_text_are_not_passed_on() {
    const HOSTILE: &str = "\x1b[?1049l\x1b[45mone\x1b]0;title\x07\u{9b} two";
    let scratch = Scratch::with_plan(&format!("- [ ] plan {HOSTILE}\n"));
    let run = scratch.stage(".", json!({"branch": HOSTILE}));
    run.begin_loop(1, 1, &format!("task {HOSTILE}"));
    run.activity(1, Some(HOSTILE), &format!("text {HOSTILE}"));
    run.event("wait_start", json!({"reason": format!("wait {HOSTILE}")}));
    let mut terminal = scratch.terminal(&["--monitor"]);
    for place in ["plan", "task", "text", "wait"] {
        terminal.shows(&format!("{place} one two"));
    }
    assert!(terminal.screen().alternate_screen() && !terminal.text().contains("45m"));
}

#[test]
fn an_orchestrating_run_shows_the_work_in_its_repositories() {
    let scratch = Scratch::with_plan("");
    scratch.enable("api", "- [ ] Add the endpoint\n");
    scratch.write(
        ".hank/.repos.json",
        r#"[{"name": "backend", "path": "api", "deps": []}]"#,
    );
    let hub = scratch.stage(".", json!({"mode": "orchestrate"}));
    let mut terminal = scratch.terminal(&["--monitor"]);
    terminal.shows("orchestrate");
    hub.event("repo_started", json!({"repo": "backend"}));
    let api = scratch.stage("api", json!({}));
    api.begin_loop(1, 1, "Add the endpoint");
    api.activity(1, Some("Write"), "routes.rs");
    terminal
        .shows("backend Add the endpoint")
        .shows("backend Write routes.rs");
}

#[test]
fn the_terminal_is_restored_after_a_signal() {
    let scratch = Scratch::with_plan(SHOP);
    let _run = under_way(&scratch, 1);
    let mut terminal = scratch.terminal(&["--monitor"]);
    assert!(!terminal.shows("Apply coupons").is_cooked());
    kill_process(Pid::from_raw(terminal.pid() as i32).unwrap(), Signal::TERM).unwrap();
    assert_restored(terminal.exits(0));
}

/// Runs itself again in a terminal, where it panics with the screen taken.
#[test]
fn the_terminal_is_restored_after_a_panic() {
    if std::env::var_os("PANIC_ON_SCREEN").is_some() {
        let mut screen = hank::monitor::terminal::Screen::enter().unwrap();
        screen.draw(|_| {}).unwrap();
        panic!("on purpose");
    }
    let mut scratch = Scratch::new();
    scratch.set("PANIC_ON_SCREEN", 1);
    let (this, name) = (
        std::env::current_exe().unwrap(),
        "monitor::the_terminal_is_restored_after_a_panic",
    );
    let mut terminal = scratch.terminal_running(this.to_str().unwrap(), 50, 120, &["--exact", name, "--nocapture"]);
    assert_restored(terminal.exits(101).shows("on purpose"));
}
