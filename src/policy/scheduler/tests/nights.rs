//! What the agent does with each task, and the calls, the landings and the ending that follow.

use super::super::Input;
use super::world::Act::{self, *};
use super::world::World;
use crate::config::{Budget, Settings};
use crate::model::ending::Ending;
use crate::model::ending::ExitReason::{self, *};
use crate::policy::retry::Fault;

const OUTAGE: Act = Faults(Fault::Server);

/// The agent's acts for each task; then the calls, the tasks that land, and the ending.
type Night<'a> = (&'a [&'a [Act]], &'a str, &'a str, ExitReason);

fn world(settings: &Settings, scripts: &[&[Act]]) -> World {
    let scripts: Vec<_> = scripts.iter().map(|acts| acts.to_vec()).collect();
    World::new(settings.clone(), false, &scripts)
}

#[track_caller]
fn check(settings: &Settings, nights: &[Night]) {
    for &(scripts, calls, landed, ending) in nights {
        let mut world = world(settings, scripts);
        let reason = world.finish().ending.exit_reason;
        assert_eq!(
            (world.calls.join(" ").as_str(), world.landed.join(" ").as_str(), reason),
            (calls, landed, ending),
            "{scripts:?}"
        );
    }
}

fn workers(workers: u32) -> Settings {
    Settings {
        workers,
        ..Settings::default()
    }
}

#[test]
#[rustfmt::skip]
fn a_task_lands_or_is_set_aside_and_the_night_goes_on() {
    check(&Settings::default(), &[
        (&[&[Finishes], &[Works, Finishes]], "a b b", "a b", ProjectComplete),
        (&[&[Fails, Finishes], &[Finishes]], "a a b", "a b", ProjectComplete),
        (&[&[Blocks], &[Finishes]], "a b", "b", Blocked),
        (&[&[IsDenied], &[Finishes]], "a b", "b", PermissionDenied),
        (&[&[Idles], &[Finishes]], "a a b a' a'", "b", Blocked),
        (&[&[Idles, Idles, Finishes], &[Finishes]], "a a b a'", "b a", ProjectComplete),
        (&[&[Fails], &[Finishes]], "a a a a a b a' a' a' a' a'", "b", Blocked),
        (&[&[Cheats], &[Finishes]], "a a? a a? b a' a? a' a?", "b", Blocked),
        (&[&[Cheats, Finishes]], "a a? a", "a", ProjectComplete),
        (&[&[IsCleared]], "a a?", "a", ProjectComplete),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_breaker_opens_when_the_trouble_is_the_whole_runs() {
    check(&Settings::default(), &[
        (&[&[Idles]], "a a a", "", CircuitOpen),
        (&[&[Idles], &[Idles], &[Finishes]], "a a b", "", CircuitOpen),
        (&[&[Fails]], "a a a a a", "", CircuitOpen),
        (&[&[Works]], "a a a a a a a a a a", "", CircuitOpen),
        (&[&[Cheats], &[Cheats], &[Cheats], &[Finishes]], "a a? a a? b b? b b? c c? c c?", "", CircuitOpen),
        (&[&[Blocks], &[Blocks], &[Blocks], &[Finishes]], "a b c d", "d", Blocked),
    ]);
}

#[test]
fn a_retry_model_earns_a_second_try_in_a_run_that_has_closed_nothing() {
    let settings = Settings {
        retry_model: Some("opus".to_owned()),
        ..Settings::default()
    };
    let acts = [Fails, Fails, Fails, Fails, Fails, Finishes];
    check(&settings, &[(&[&acts], "a a a a a a'", "a", ProjectComplete)]);
}

#[test]
fn trouble_that_is_not_the_tasks_sets_nothing_aside() {
    for workers_count in [1, 2] {
        for (fault, ending) in [
            (Fault::Server, CircuitOpen),
            (Fault::RateLimit, CircuitOpen),
            (Fault::Authentication, Authentication),
            (Fault::Billing, Billing),
        ] {
            let outcome = world(&workers(workers_count), &[&[Faults(fault)], &[Faults(fault)]]).finish();
            assert_eq!((outcome.ending.exit_reason, outcome.set_aside), (ending, Vec::new()));
        }
    }
    let acts = [OUTAGE, OUTAGE, Faults(Fault::UsageLimit(None)), Finishes];
    check(&Settings::default(), &[(&[&acts], "a a a a", "a", ProjectComplete)]);
}

#[test]
#[rustfmt::skip]
fn workers_follow_the_same_rules() {
    check(&workers(2), &[
        (&[&[Finishes], &[Finishes], &[Finishes]], "a b c", "a b c", ProjectComplete),
        (&[&[Blocks], &[Finishes]], "a b", "b", Blocked),
        (&[&[Cheats, Finishes], &[Finishes]], "a b a? a", "b a", ProjectComplete),
        (&[&[Fails], &[Finishes]], "a b a a a a a' a' a' a' a'", "b", Blocked),
    ]);
}

#[test]
fn tasks_that_lose_a_race_are_redone_one_at_a_time() {
    let loses: &[Act] = &[Conflicts, Finishes];
    let night: Night = (
        &[&[Finishes], loses, loses, loses],
        "a b c d b c d",
        "a b c d",
        ProjectComplete,
    );
    check(&workers(4), &[night]);
}

#[test]
fn limits_end_the_run_between_calls() {
    let loops = Settings {
        max_loops: Some(2),
        ..Settings::default()
    };
    check(&loops, &[(&[&[Finishes], &[Works]], "a b", "a", MaxLoops)]);
    check(&loops, &[(&[&[Finishes], &[Finishes]], "a b", "a b", ProjectComplete)]);
    let dollars = Settings {
        budget: Budget::Usd(3.0),
        ..Settings::default()
    };
    check(
        &dollars,
        &[(&[&[Finishes], &[Works]], "a b b", "a", ExitReason::Budget)],
    );
}

#[test]
fn what_landed_is_reviewed_though_a_task_is_set_aside() {
    let mut world = World::new(Settings::default(), true, &[vec![Blocks], vec![Finishes]]);
    assert_eq!(world.finish().ending.exit_reason, Blocked);
    assert_eq!(world.calls, ["a", "b", "R"]);
}

#[test]
fn a_task_that_the_user_retries_is_taken_up_by_the_same_run() {
    let mut world = world(&Settings::default(), &[&[Blocks, Finishes], &[Works, Finishes]]);
    while world.calls.len() < 2 {
        world.advance(0);
    }
    world.tell(Input::Retry("a".to_owned()));
    assert_eq!(world.finish().ending.exit_reason, ProjectComplete);
    assert_eq!(world.calls, ["a", "b", "b", "a"]);
}

#[test]
fn a_pause_lets_the_loop_in_flight_land_and_starts_no_other() {
    let mut world = world(&Settings::default(), &[&[Finishes], &[Finishes]]);
    while world.loops == 0 {
        world.advance(0);
    }
    world.tell(Input::Pause);
    while world.advance(0) {}
    assert_eq!(world.landed, ["a"]);
    world.tell(Input::Unpause);
    assert_eq!(world.finish().ending.exit_reason, ProjectComplete);
}

#[test]
fn the_first_ending_hides_no_later_error() {
    let mut world = world(&Settings::default(), &[&[Finishes]]);
    for reason in [MaxTime, Error, Interrupted] {
        world.tell(Input::Stop(Ending::new(reason, "", "")));
    }
    assert_eq!(world.finish().ending.exit_reason, Error);
}
