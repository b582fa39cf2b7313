//! Buckets, and what their tests share.

mod contents;
mod lag;
mod names;
mod order;
mod ownership;
mod policies;
mod replication;
mod settings;

use serde_json::{Value, json};

use super::steps::*;
use crate::{
    e2e::{
        hand,
        specs::{assert_contains, denial},
    },
    harness::{World, block_on},
};

const BUCKET: &str = "Bucket/data";

fn arn_of(kind: &str, name: &str) -> Value {
    json!({"arnOf": {"kind": kind, "name": name}})
}

fn role_for(service: &str) -> Value {
    let trust = json!({"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"});
    json!({"assumeRolePolicyDocument": {"Version": "2012-10-17", "Statement": [trust]}})
}

fn actions_since(world: &World, mark: u64) -> Vec<String> {
    world.aws_writes_since(mark).into_iter().map(|call| call.action).collect()
}
