//! What the record of calls has to show, whatever went wrong on the way.

use std::collections::{BTreeMap, BTreeSet};

use crate::harness::{Call, Resource};

/// Whether the call made a resource for an object, unlike one that makes a group launch instances.
pub fn made_a_resource(call: &Call) -> bool {
    !call.created.is_empty() && call.token_tag.is_some()
}

/// Every attempt at a create, whether or not it landed.
fn creates(calls: &[Call]) -> impl Iterator<Item = &Call> {
    let actions: BTreeSet<&String> =
        calls.iter().filter(|call| made_a_resource(call)).map(|call| &call.action).collect();
    assert!(!actions.is_empty(), "the record shows no create with a token tag");
    calls.iter().filter(move |call| actions.contains(&call.action))
}

/// Each attempt needs an intent of its own, which the API server has accepted before it is sent.
pub fn assert_tokens_were_stored_first(calls: &[Call]) {
    let mut last_attempts: BTreeMap<&String, u64> = BTreeMap::new();
    for create in creates(calls) {
        let token = create.token_tag.as_ref().unwrap_or_else(|| panic!("no token tag in {create}"));
        let since = last_attempts.insert(token, create.seq).unwrap_or_default();
        let is_stored = calls.iter().any(|write| {
            let intent = &write.body["status"]["pendingOperation"];
            let landed_in_time = write.landed_seq.is_some_and(|seq| since < seq && seq < create.seq);
            write.succeeded() && landed_in_time && intent["type"] == "Create" && intent["token"] == *token
        });
        assert!(is_stored, "status did not hold the token before {create}");
    }
}

pub fn assert_one_request_per_token(calls: &[Call]) {
    let as_tags = creates(calls).filter_map(|call| Some((call.token_tag.as_ref()?, call)));
    let as_client_tokens = calls.iter().filter_map(|call| Some((call.client_token.as_ref()?, call)));
    let mut first_uses = BTreeMap::new();
    for (token, call) in as_tags.chain(as_client_tokens) {
        let first = *first_uses.entry(token).or_insert(call);
        assert!(first.request_hash == call.request_hash, "{token} went with both {first} and {call}");
        let can_be_replayed = call.client_token.as_ref() == Some(token);
        assert!(first.seq == call.seq || can_be_replayed, "{call} repeats {first} without a client token");
    }
}

pub fn assert_untouched(strangers: &[Resource], calls: &[Call]) {
    for write in calls.iter().filter(|call| call.is_aws_write()) {
        for Resource { id, name, .. } in strangers {
            let is_named =
                write.mentions(id) || write.params.values().any(|value| Some(value) == name.as_ref());
            assert!(!is_named, "{write} names the stranger {id}");
        }
    }
}
