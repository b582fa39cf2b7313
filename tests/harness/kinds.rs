//! The kinds under test.

use std::sync::LazyLock;

use stayput::kinds::{Driver, Registry, native};

static KINDS: LazyLock<Registry> = LazyLock::new(native::registry);

pub fn all_kinds() -> Vec<&'static dyn Driver> {
    KINDS.iter().map(|kind| &**kind).collect()
}

pub fn kind_named(name: &str) -> Option<&'static dyn Driver> {
    KINDS.get(name).map(|kind| &**kind)
}
