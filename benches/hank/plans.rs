//! Reading and scheduling plans of every size.

use crate::agent::{Script, gaps};
use crate::measure::{in_turns, time};
use crate::peers::Peers;
use crate::runner::Repository;
use crate::support::HANK;
use crate::table::Unit::Seconds;
use crate::table::{Bar, Table, grouped};

const SIZES: [usize; 4] = [10, 500, 5_000, 50_000];
const TASKS_A_HEADING: usize = 20;
/// About what a person can notice.
const UNNOTICED: Bar = Bar::Adds(0.1);

pub fn run(table: &mut Table, _: &Peers) {
    let projects = SIZES.map(|tasks| (Repository::of(100), plan(tasks)));
    let script = Script {
        completes: true,
        ..Script::default()
    };
    let mut compare = |what: &str, measure: &dyn Fn(&Repository) -> Vec<f64>| {
        let times = in_turns(7, &projects, |(repository, plan)| {
            repository.commit_plan(plan);
            measure(repository)
        });
        for (tasks, &figure) in SIZES.into_iter().zip(&times).skip(1) {
            let row = Seconds.row(format!("{what}, {} tasks", grouped(tasks)), figure);
            table.add(
                row.against("10 tasks", times[0])
                    .bar((tasks == 5_000).then_some(UNNOTICED)),
            );
        }
    };
    compare("`--status`", &|repository| {
        vec![time(&mut repository.scratch.command(HANK, &["--status"]))]
    });
    compare("Gap between calls", &|repository| {
        gaps(&repository.hank(6, &["--verify", ""], &script).notes)
    });
    compare("To the first call of four workers", &|repository| {
        vec![
            repository
                .hank(1, &["--verify", "", "--workers", "4"], &script)
                .until_first(),
        ]
    });
}

/// Under headings, and every third task waits for an earlier one.
fn plan(tasks: usize) -> String {
    let task = |n: usize| {
        let heading = if n.is_multiple_of(TASKS_A_HEADING) {
            format!("\n## Stage {n}\n")
        } else {
            String::new()
        };
        let after = if n % 3 == 2 {
            format!(" (after: t{})", n / 2)
        } else {
            String::new()
        };
        format!("{heading}- [ ] t{n}: Build part {n} of the shop, with its tests{after}\n")
    };
    (0..tasks).map(task).collect()
}
