//! Random nights. [`World`] itself checks each step: one phase for each task, and no wake-up in the past.

use std::time::Duration;

use proptest::prelude::*;

use super::super::Input;
use super::world::Act::{self, *};
use super::world::World;
use crate::config::{Budget, Settings};
use crate::model::ending::{Ending, ExitReason};
use crate::policy::retry::Fault;

const ACTS: [Act; 17] = [
    Finishes,
    Finishes,
    Finishes,
    Works,
    Fails,
    Idles,
    Blocks,
    IsDenied,
    Cheats,
    IsCleared,
    Conflicts,
    Conflicts,
    Faults(Fault::Server),
    Faults(Fault::UsageLimit(None)),
    Faults(Fault::ContextOverflow),
    Faults(Fault::Timeout),
    Faults(Fault::BudgetShare),
];

/// What happens next.
#[derive(Clone, Copy, Debug)]
enum Turn {
    /// One of the commands in flight is answered.
    Answer(usize),
    /// The machine sleeps through every wake-up for this many seconds.
    Sleep(u64),
    Pause,
    Unpause,
    Retry(char),
    Stop,
}

fn turn() -> impl Strategy<Value = Turn> {
    prop_oneof![
        400 => (0..8usize).prop_map(Turn::Answer),
        8 => (1..8000u64).prop_map(Turn::Sleep),
        4 => Just(Turn::Pause),
        12 => Just(Turn::Unpause),
        8 => prop::char::range('a', 'f').prop_map(Turn::Retry),
        1 => Just(Turn::Stop),
    ]
}

fn settings() -> impl Strategy<Value = Settings> {
    let limits = (
        1..5u32,
        1..60u32,
        1..60u32,
        prop_oneof![Just(3), Just(100)],
        any::<bool>(),
    );
    limits.prop_map(|(workers, budget, loops, calls_per_hour, retries)| Settings {
        workers,
        budget: Budget::Usd(budget.into()),
        max_loops: Some(loops),
        calls_per_hour,
        retry_model: retries.then(|| "opus".to_owned()),
        ..Settings::default()
    })
}

fn play(world: &mut World, turn: Turn) {
    match turn {
        Turn::Answer(choice) => drop(world.advance(choice)),
        Turn::Sleep(seconds) => {
            world.wait(Duration::from_secs(seconds));
            world.tell(Input::Tick);
        }
        Turn::Pause => world.tell(Input::Pause),
        Turn::Unpause => world.tell(Input::Unpause),
        Turn::Retry(key) => world.tell(Input::Retry(key.to_string())),
        Turn::Stop => world.tell(Input::Stop(Ending::new(ExitReason::Interrupted, "", ""))),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(12), ..Default::default()
    })]

    #[test]
    fn every_run_ends_within_its_limits_and_is_complete_only_if_every_task_landed(
        settings in settings(),
        review in any::<bool>(),
        scripts in prop::collection::vec(prop::collection::vec(prop::sample::select(&ACTS[..]), 1..6), 1..7),
        turns in prop::collection::vec(turn(), 0..200),
    ) {
        let finally_answers = |acts: &Vec<Act>| match acts.last() {
            // No limit ends the wait for a model that is at its usage limit for ever.
            Some(Faults(Fault::UsageLimit(_))) => [acts, &[Finishes][..]].concat(),
            _ => acts.clone(),
        };
        let scripts: Vec<_> = scripts.iter().map(finally_answers).collect();
        let mut world = World::new(settings.clone(), review, &scripts);
        for turn in turns {
            if world.outcome().is_none() {
                play(&mut world, turn);
            }
        }
        if world.outcome().is_none() {
            world.tell(Input::Unpause);
        }
        let outcome = world.finish();

        prop_assert!(Some(world.loops) <= settings.max_loops);
        prop_assert!(matches!(settings.budget, Budget::Usd(limit) if world.spent_usd <= limit + 1e-4));
        if outcome.ending.exit_reason == ExitReason::ProjectComplete {
            prop_assert_eq!(world.landed.len(), scripts.len());
        }
        for aside in &outcome.set_aside {
            prop_assert!(!world.landed.contains(&aside.key));
        }
    }
}
