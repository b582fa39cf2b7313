//! Creates whose outcome the controller does not learn, though it stays up.

use serde_json::json;

use crate::conformance::{
    audit::made_a_resource,
    hand::assert_alike,
    registry::Sweeps,
    stage::{Stage, on_each_stage},
};

#[test]
fn every_kind_is_created_once_although_a_reply_is_dropped_or_reads_flicker() {
    on_each_stage(Sweeps::Rare, |stage| {
        let expected = stage.subject_settings();
        let mark = create_again_under(stage, "dropReply");
        assert_alike(&stage.subject_settings(), &expected, "unlike an undisturbed create");
        let mut made = stage.world.calls_since(mark);
        made.retain(made_a_resource);
        let faults: Vec<_> = made.iter().map(|call| call.fault.as_deref()).collect();
        assert_eq!(faults, [Some("dropReply")], "only the dropped create should have made anything");

        stage.remove_subject();
        let mark = stage.world.mark();
        stage.world.configure(json!({"hiddenSeconds": 1, "flicker": true}));
        stage.create_subject();
        assert_alike(&stage.subject_settings(), &expected, "unlike an undisturbed create");
        assert_eq!(stage.world.calls_since(mark).into_iter().filter(made_a_resource).count(), 1);
    });
}

#[test]
fn every_kind_keeps_one_resource_when_a_create_lands_after_its_retry() {
    on_each_stage(Sweeps::Frequent, |stage| {
        let expected = stage.subject_settings();
        create_again_under(stage, "deliverLate");
        stage.world.await_held(1);
        let bound = stage.await_settled();
        stage.world.release_held();

        stage.world.eventually("the late resource to be removed", || stage.resources().len() == 1);
        // A late create under the same name may have disturbed the bound resource instead.
        stage.world.await_sweeps(2);
        assert_alike(&stage.subject_settings(), &expected, "unlike an undisturbed create");
        let status = stage.await_settled();
        assert_eq!((status.id, status.client_token), (bound.id, bound.client_token));
    });
}

/// Deletes the subject and applies it again, with this fault on its create. Returns a mark from between.
fn create_again_under(stage: &Stage, effect: &str) -> u64 {
    let create = stage.subject_create();
    stage.remove_subject();
    let mark = stage.world.mark();
    stage.world.fault(json!({"effect": effect, "action": create.action}));
    stage.create_subject();
    mark
}
