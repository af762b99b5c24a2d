//! Long logs, made by repeating the records of one real run, an hour apart.

use std::fs::File;
use std::io::{BufWriter, Write};

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use crate::agent::Script;
use crate::runner::{Repository, Runner};
use crate::support::staged::{COST_LOG, JOURNAL};

const LOOPS_A_RUN: usize = 50;
const EVERY_TENTH_FAILS: &str = "case $HANK_LOOP in *5) echo 'error: test parses_dates failed'; exit 1;; esac";

/// The journal has every event of these loops.
pub fn of_loops(loops: usize) -> Repository {
    repeated(|_| loops / LOOPS_A_RUN)
}

/// Each log has this many rows, to the next whole run.
pub fn of_rows(rows: usize) -> Repository {
    repeated(|rows_a_run| rows.div_ceil(rows_a_run))
}

fn repeated(runs: impl Fn(usize) -> usize) -> Repository {
    let repository = Repository::of(100);
    repository.run(
        Runner::Hank {
            verify: EVERY_TENTH_FAILS,
        },
        LOOPS_A_RUN,
        &Script::default(),
    );
    let (scratch, now) = (&repository.scratch, Timestamp::now());
    let run_id = scratch.status()["run_id"].as_str().unwrap().to_owned();
    let any_time = Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d").unwrap();
    for log in [JOURNAL, COST_LOG] {
        let one_run = scratch.read(log);
        let between_times: Vec<_> = any_time.split(&one_run).collect();
        let mut file = BufWriter::new(File::create(scratch.path(log)).unwrap());
        for hours_ago in (1..=runs(one_run.lines().count())).rev() {
            let then = now.checked_sub(SignedDuration::from_hours(hours_ago as i64)).unwrap();
            let id = format!("{}-{hours_ago:08x}", then.strftime("%Y%m%d-%H%M%S"));
            let text = between_times.join(&then.strftime("%Y-%m-%dT%H:%M:%S").to_string());
            file.write_all(text.replace(&run_id, &id).as_bytes()).unwrap();
        }
        file.into_inner().unwrap().sync_all().unwrap();
    }
    repository
}
