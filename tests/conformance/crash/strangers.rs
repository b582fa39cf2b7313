//! Resources that look like the subject's and are somebody else's.

use stayput::kinds::Driver;

use crate::{
    conformance::{
        example::{Example, name_of},
        stage::deploy,
    },
    harness::World,
};

/// Has another cluster make the whole example in this account, so that even the owner tags match.
/// Returns the ID of the subject's twin.
pub fn plant(world: &World, kind: &dyn Driver) -> String {
    let example = Example::load(kind, &format!("other-{}", world.account));
    let launch = world.controller("other").flag("--cluster-name", "other").flag("--kinds", &example.kinds());
    let controller = launch.flag("--refresh-interval", "30s").flag("--consistency-window", "1m").start();
    deploy(world, &example);
    let twin = world.await_ready(&name_of(&example.subject));
    controller.kill();
    example.objects().for_each(|object| world.erase(&name_of(object)));
    twin
}
