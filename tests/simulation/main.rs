//! A seeded simulation: the real planner and engine over in-memory ports and a virtual clock.
//!
//! `STAYPUT_TEST_SEED=n` replays one schedule and prints its trace.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cloud;
mod cluster;
mod kinds;
mod oracle;
mod people;
mod process;
mod schedule;
mod world;

use std::{
    num::NonZeroUsize,
    sync::atomic::{AtomicU64, Ordering},
};

use world::Safeguard;

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// The lowest failing seed that was tried, with its violation.
fn first_violation(
    seeds: u64,
    without: Option<Safeguard>,
    matters: fn(&str) -> bool,
) -> Option<(u64, String)> {
    let next = AtomicU64::new(0);
    let search = || {
        let mut seeds =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&seed| seed < seeds);
        let found = seeds.find_map(|seed| {
            Some((seed, schedule::run(seed, without, false).violation.filter(|found| matters(found))?))
        });
        next.fetch_max(u64::MAX / 2, Ordering::Relaxed);
        found
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(search)).collect();
        threads.into_iter().filter_map(|thread| thread.join().unwrap()).min()
    })
}

#[test]
fn every_schedule_is_safe_converges_and_stays_quiet() {
    if let Some(seed) = variable("STAYPUT_TEST_SEED") {
        let outcome = schedule::run(seed, None, true);
        println!("{}", outcome.trace.join("\n"));
        assert_eq!(outcome.violation, None);
        return;
    }
    let schedules = if variable("STAYPUT_TEST_LONG").is_some() { 100_000 } else { 2_000 };
    if let Some((seed, violation)) = first_violation(schedules, None, |_| true) {
        panic!(
            "{violation}\nreplay it with: STAYPUT_TEST_SEED={seed} cargo test --test simulation every -- --nocapture"
        );
    }
    println!("{schedules} schedules were clean");
}

#[test]
fn a_seed_replays_the_same_schedule() {
    let (first, second) = (schedule::run(7, None, true).trace, schedule::run(7, None, true).trace);
    assert!(first.len() > 50);
    assert_eq!(first, second);
}

#[test]
fn the_schedules_reach_the_hard_cases() {
    let cases = "TokenAbandoned LateCreate DuplicateFound NameTaken ResourceMissing DriftCorrected Replacing \
                 ReplacementUndone Adopted Bound Retained replayed conflict crashes";
    let mut missed: Vec<&str> = cases.split_whitespace().collect();
    for seed in 0..2_000 {
        let trace = schedule::run(seed, None, true).trace.concat();
        missed.retain(|case| !trace.contains(case));
        if missed.is_empty() {
            break;
        }
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn controllers_crash_at_each_stage_of_an_adoption_and_of_both_orders_of_replacement() {
    let mut missed = vec![
        ("importing", ["Net/shop/legacy", "pending=Some((Import"]),
        ("creating beside the old", ["pending=Some((Create", "InUse"]),
        ("moving dependants", ["id=Some", "Superseded"]),
        ("deleting last", ["id=Some", "Going"]),
        ("deleting first", ["id=None", "Going"]),
    ];
    for seed in 0..2_000 {
        let mut last_write = String::new();
        for line in schedule::run(seed, None, true).trace {
            if line.contains("finalizers=") {
                last_write = line;
            } else if line.ends_with("crashes") {
                missed.retain(|(_, signs)| !signs.iter().all(|sign| last_write.contains(sign)));
            }
        }
        if missed.is_empty() {
            return;
        }
    }
    panic!("no controller crashed while {missed:?}");
}

fn finds_a_duplicate_without(safeguard: Safeguard) {
    let found = first_violation(2_000, Some(safeguard), |violation| violation.starts_with("duplicate"));
    let (seed, violation) = found.expect("the simulation found no duplicate");
    println!("without {safeguard:?}, seed {seed}: {violation}");
}

#[test]
fn it_fails_without_the_conditional_intent_write() {
    finds_a_duplicate_without(Safeguard::ConditionalWrite);
}

#[test]
fn it_fails_without_the_tag_lookup() {
    finds_a_duplicate_without(Safeguard::TagLookup);
}

#[test]
fn it_fails_without_the_window() {
    finds_a_duplicate_without(Safeguard::Window);
}

#[test]
fn it_fails_without_the_stored_token() {
    finds_a_duplicate_without(Safeguard::StoredToken);
}
