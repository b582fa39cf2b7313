//! Runs a check for each registered kind, a few at a time.

use std::{any::Any, io::Write, thread};

use stayput::kinds::Driver;
use tokio::sync::Semaphore;

use crate::harness::all_kinds;
use crate::harness::block_on;
use crate::harness::kind_named;

/// How often a check's controller sweeps, which decides how many the sandbox can serve at once.
#[derive(Clone, Copy)]
pub enum Sweeps {
    Frequent,
    Rare,
}

impl Sweeps {
    pub fn interval(self) -> &'static str {
        match self {
            Self::Frequent => "1s",
            Self::Rare => "30s",
        }
    }

    /// Shared by all tests, so that the load does not grow with their number.
    fn places(self) -> &'static Semaphore {
        static FREQUENT: Semaphore = Semaphore::const_new(4);
        static RARE: Semaphore = Semaphore::const_new(8);
        match self {
            Self::Frequent => &FREQUENT,
            Self::Rare => &RARE,
        }
    }
}

fn chosen_kinds() -> Vec<&'static dyn Driver> {
    let names = std::env::var("STAYPUT_TEST_KINDS").unwrap_or_default();
    if names.is_empty() {
        return all_kinds();
    }
    let kind = |name| kind_named(name).unwrap_or_else(|| panic!("STAYPUT_TEST_KINDS: no kind {name:?}"));
    names.split(',').map(str::trim).map(kind).collect()
}

/// Fails once all kinds have run, naming each that failed.
pub fn for_each_kind<T: Send>(sweeps: Sweeps, check: impl Fn(&'static dyn Driver) -> T + Sync) -> Vec<T> {
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    thread::scope(|scope| {
        let check = &check;
        let start = |kind: &'static dyn Driver| {
            let name = &**kind.name();
            let run = move || {
                let _place = block_on(sweeps.places().acquire()).unwrap();
                check(kind)
            };
            // The SDK's futures are large in a debug build.
            let thread = thread::Builder::new().name(name.to_owned()).stack_size(16 << 20);
            (name, thread.spawn_scoped(scope, run).unwrap())
        };
        let running: Vec<_> = chosen_kinds().into_iter().map(start).collect();
        for (name, thread) in running {
            match thread.join() {
                Ok(result) => results.push(result),
                Err(panic) => failures.push(format!("{name}: {}", message_of(&*panic))),
            }
        }
    });
    assert!(failures.is_empty(), "{} kinds failed:\n\n{}", failures.len(), failures.join("\n\n"));
    results
}

pub fn message_of(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

/// Unlike `eprintln!`, this shows for a passing test too.
pub fn announce(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}
