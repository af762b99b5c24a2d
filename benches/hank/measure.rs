//! Takes measurements in turns, so that a busy moment falls on every contender alike.

use std::process::{Command, Stdio};
use std::time::Instant;

/// The median of what each contender measures over these rounds. Each round starts with another contender.
pub fn in_turns<C, Samples: IntoIterator<Item = f64>>(
    rounds: usize,
    contenders: &[C],
    mut measure: impl FnMut(&C) -> Samples,
) -> Vec<f64> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in (round..round + contenders.len()).map(|turn| turn % contenders.len()) {
            samples[turn].extend(measure(&contenders[turn]));
        }
    }
    samples.into_iter().map(median).collect()
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<_> = samples.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// The time from a command's start to its exit, which must be a success.
pub fn time(command: &mut Command) -> f64 {
    command.stdout(Stdio::null());
    seconds(|| assert!(command.status().unwrap().success(), "{command:?} failed"))
}

/// A program's whole path, so that no baseline is slowed by a search of `PATH`.
pub fn program(name: &str) -> String {
    which::which(name)
        .unwrap_or_else(|_| panic!("the benchmark needs `{name}`"))
        .display()
        .to_string()
}
