//! Whether hank stays small under a flood of output, and flat over a long run.

use hank::system::files::MIB;

use crate::agent::{Flood, Note, Script, gaps};
use crate::gap::contenders;
use crate::measure::median;
use crate::peers::Peers;
use crate::runner::{Repository, Runner, SHELL_LOOP};
use crate::table::Unit::{Bytes, Count, Seconds};
use crate::table::{Bar, Table, grouped};
use crate::usage::{self, NEEDS_PROC, Usage};

const FLOOD_BYTES: usize = 200_000_000;
const SOAK_LOOPS: usize = 5_000;
/// How many loops are compared from each end of the soak.
const STRETCH: usize = 500;
const FLAT: Bar = Bar::Times(1.2);

pub fn under_a_flood(table: &mut Table, peers: &Peers) {
    if !usage::is_available() {
        return table.skip(NEEDS_PROC);
    }
    for (lines, shape) in [(200_000, "lines of 1 kB"), (20, "lines of 10 MB"), (1, "one line")] {
        let script = Script {
            flood: Some(Flood {
                lines,
                bytes_a_line: FLOOD_BYTES / lines,
            }),
            ..Script::default()
        };
        // The second call sees the runner's peak, and starts only once the first has been read to its end.
        let measure = |runner| {
            let notes = Repository::of(100).run(runner, 2, &script).notes;
            (notes[1].runner.unwrap().peak_bytes, notes[1].start - notes[0].start)
        };
        let runners = contenders("", peers, 100);
        let (shell_peak, shell_time) = measure(runners[0]);
        for &runner in &runners[1..] {
            let ((peak, time), name) = (measure(runner), format!("{}, 200 MB in {shape}", runner.name()));
            let bar = runner.is_hank().then_some(Bar::AtMost(20.0 * MIB as f64));
            table.add(
                Bytes
                    .row(format!("{name}: peak"), peak)
                    .against(SHELL_LOOP, shell_peak)
                    .bar(bar),
            );
            if runner.is_hank() {
                table.add(
                    Seconds
                        .row(format!("{name}: time"), time)
                        .against(SHELL_LOOP, shell_time),
                );
            }
        }
    }
}

pub fn soak(table: &mut Table, _: &Peers) {
    if !usage::is_available() {
        return table.skip(NEEDS_PROC);
    }
    let notes = Repository::of(100)
        .run(Runner::Hank { verify: "true" }, SOAK_LOOPS, &Script::default())
        .notes;
    let ends = [&notes[..STRETCH], &notes[SOAK_LOOPS - STRETCH..]];
    let typical =
        |read: fn(Usage) -> f64| ends.map(|notes: &[Note]| median(notes.iter().map(|note| read(note.runner.unwrap()))));
    for (what, unit, [first, last]) in [
        ("Resident memory", Bytes, typical(|usage| usage.resident_bytes)),
        ("File descriptors", Count, typical(|usage| usage.descriptors)),
        ("Gap", Seconds, ends.map(|notes| median(gaps(notes)))),
    ] {
        let row = unit.row(format!("{what}, last {STRETCH} of {} loops", grouped(SOAK_LOOPS)), last);
        table.add(row.against(format!("first {STRETCH}"), first).bar(FLAT));
    }
}
