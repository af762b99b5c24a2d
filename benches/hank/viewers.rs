//! How soon the dashboard and the monitor show an event, and what they cost meanwhile.

use std::time::Duration;

use crate::history;
use crate::measure::{in_turns, median, seconds};
use crate::peers::Peers;
use crate::support::dashboard::Dashboard;
use crate::support::staged::StagedRun;
use crate::support::{Scratch, json};
use crate::table::Unit::{Bytes, Seconds, ShareOfCore};
use crate::table::{Bar, Table};
use crate::usage::{self, NEEDS_PROC};

const LOOPS: [usize; 2] = [1_000, 100_000];
const BASELINE: &str = "1,000 loops";
const EVENTS: usize = 30;
/// Events come further apart than a viewer batches them, and out of step with its clock.
const PAUSE: Duration = Duration::from_millis(137);
const AT_ONCE: Bar = Bar::AtMost(0.1);

pub fn dashboard(table: &mut Table, _: &Peers) {
    let projects = LOOPS.map(|loops| history::of_loops(loops).scratch);
    let first = in_turns(5, &projects, |scratch| {
        let mut dashboard = None;
        [seconds(|| {
            _ = dashboard
                .insert(Dashboard::start(scratch, &[]))
                .get("/api/events")
                .message_with("history")
        })]
    });
    let row = Seconds.row("From `hank dash` to the page's data, 100,000 loops", first[1]);
    table.add(row.against(BASELINE, first[0]).bar(Bar::AtMost(1.0)));

    let [short, long] = projects.each_ref().map(|scratch| {
        let (run, dashboard) = (under_way(scratch), Dashboard::start(scratch, &[]));
        let (_stalled, mut events, mut sizes) = (dashboard.get("/api/events"), dashboard.get("/api/events"), vec![]);
        events.message_with("history");
        let delay = delay(&run, |text| {
            sizes.push(events.message_with(text).to_string().len() as f64)
        });
        (delay, median(sizes), usage::share_of_core(dashboard.process.0.id()))
    });
    let row = Seconds.row(
        "From an event to its update, beside a stalled viewer, 100,000 loops",
        long.0,
    );
    table.add(row.against(BASELINE, short.0).bar(AT_ONCE));
    table.add(
        Bytes
            .row("An update, 100,000 loops", long.1)
            .against(BASELINE, short.1)
            .bar(Bar::Times(1.2)),
    );
    idle(table, long.2, short.2);
}

pub fn monitor(table: &mut Table, _: &Peers) {
    let [short, long] = LOOPS.map(|loops| {
        let scratch = history::of_loops(loops).scratch;
        let (run, mut terminal) = (under_way(&scratch), scratch.terminal(&["--monitor"]));
        terminal.shows("Apply coupons");
        let delay = delay(&run, |text| _ = terminal.shows(text));
        (delay, usage::share_of_core(terminal.pid()))
    });
    table.add(
        Seconds
            .row("From an event to the screen, 100,000 loops", long.0)
            .against(BASELINE, short.0)
            .bar(AT_ONCE),
    );
    idle(table, long.1, short.1);
}

/// A run that is in the middle of a call.
fn under_way(scratch: &Scratch) -> StagedRun {
    let mut run = scratch.stage(".", json!({}));
    run.now = jiff::Timestamp::now();
    run.begin_loop(1, 1, "Apply coupons");
    run
}

/// The median time from an event's writing until `wait_for` has seen its text.
fn delay(run: &StagedRun, mut wait_for: impl FnMut(&str)) -> f64 {
    median((0..EVENTS).map(|number| {
        let text = format!("Notice {number:02}");
        std::thread::sleep(PAUSE);
        seconds(|| {
            run.event("notice", json!({"message": text}));
            wait_for(&text);
        })
    }))
}

fn idle(table: &mut Table, long: Option<f64>, short: Option<f64>) {
    let Some((long, short)) = long.zip(short) else {
        return table.skip(NEEDS_PROC);
    };
    table.add(
        ShareOfCore
            .row("Share of a core while idle, 100,000 loops", long)
            .against(BASELINE, short)
            .bar(Bar::AtMost(0.01)),
    );
}
