//! Stopping and starting, and the changes that AWS makes only in between.
//!
//! Each call takes the next step from what AWS shows, so a crash at any point loses nothing.

use aws_sdk_ec2::{
    operation::modify_instance_attribute::builders::ModifyInstanceAttributeFluentBuilder as Modification,
    primitives::Blob,
    types::{AttributeValue, SecureBlobAttributeValue},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    STATE,
    read::ARCHITECTURE,
    settings::flag,
    spec::{InstanceSpec, State},
};
use crate::{
    aws::{Aws, OrMissing},
    kinds::{Update, ec2::launch::USER_DATA},
    plan::{Change, Failure, FailureClass, Fields, fields::hash},
};

const MODIFY: &str = "ec2:ModifyInstanceAttribute";
const START: &str = "ec2:StartInstances";

pub fn lay_out(spec: &InstanceSpec, fields: &mut Fields) {
    for (path, value) in [
        ("instanceType", json!(spec.instance_type)),
        ("ebsOptimized", json!(spec.launch.ebs_optimized)),
        (USER_DATA, json!(spec.launch.user_data())),
    ] {
        let field = fields.set(path, value);
        let field = if path == USER_DATA { field.secret() } else { field };
        if spec.allows_restart() {
            field.interrupts(STATE);
        }
    }
}

pub fn vet(update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let paths: Vec<&str> = needing_a_stop(update).map(|change| change.path.as_str()).collect();
    let stops_anyway =
        matches!(state(update), Some("stopping" | "stopped")) || target(update) == Some(State::Stopped);
    if paths.is_empty() || stops_anyway || update.wanted.allows_restart() {
        return Ok(());
    }
    let (id, paths) = (update.id(), paths.join(" and "));
    let message =
        format!("{id} has to stop for a change of {paths}; set allowRestart: true or state: Stopped");
    Err(Failure::new(FailureClass::RestartRequired, message))
}

/// `vet` has let the update through.
pub async fn apply(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let (id, target) = (update.id(), target(update));
    let is_only_state = needing_a_stop(update).next().is_none();
    let waiting = || Failure::new(FailureClass::Busy, format!("waiting for {id} to stop"));
    match state(update) {
        Some("stopping") => Err(waiting()),
        Some("stopped") => modify_and_start(aws, update, target == Some(State::Running)).await,
        _ if target == Some(State::Stopped) => {
            stop(aws, id).await?;
            if is_only_state { Ok(()) } else { Err(waiting()) }
        }
        _ if is_only_state => Ok(()),
        _ => {
            check_before_stopping(aws, update).await?;
            stop(aws, id).await?;
            Err(waiting())
        }
    }
}

fn state<'a>(update: &Update<'a, InstanceSpec>) -> Option<&'a str> {
    update.present.found.outputs.get(STATE).map(String::as_str)
}

fn target(update: &Update<'_, InstanceSpec>) -> Option<State> {
    let change = update.changes.iter().find(|change| change.path == STATE)?;
    State::deserialize(change.desired.as_ref()?).ok()
}

fn needing_a_stop<'a>(update: &Update<'a, InstanceSpec>) -> impl Iterator<Item = &'a Change> {
    update.changes.iter().filter(|change| change.path != STATE)
}

fn modifications(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Vec<Modification> {
    let wanted = update.wanted;
    let calls = needing_a_stop(update).map(|change| {
        let call = aws.ec2.modify_instance_attribute().instance_id(update.id());
        match change.path.as_str() {
            USER_DATA => {
                // Unlike at a launch, the SDK does the base64 here.
                let text = Blob::new(wanted.launch.user_data().unwrap_or_default());
                call.user_data(SecureBlobAttributeValue::builder().value(text).build())
            }
            "ebsOptimized" => call.ebs_optimized(flag(wanted.launch.ebs_optimized)),
            _ => call.instance_type(AttributeValue::builder().value(&wanted.instance_type).build()),
        }
    });
    calls.collect()
}

/// A change that AWS refuses must not keep the instance down.
async fn modify_and_start(aws: &Aws, update: &Update<'_, InstanceSpec>, start: bool) -> Result<(), Failure> {
    let mut outcome = Ok(());
    for call in modifications(aws, update) {
        match aws.write(MODIFY, call.send()).await {
            Ok(_) => {}
            Err(failure) if failure.is_passing() => return Err(failure),
            Err(failure) => {
                refusal(aws, update, Some(failure.to_string())).await?;
                outcome = Err(failure);
            }
        }
    }
    if start {
        aws.write(START, aws.ec2.start_instances().instance_ids(update.id()).send()).await?;
    }
    outcome
}

/// What AWS first said against these very changes. Remembered, or every retry would cost a restart.
async fn refusal(
    aws: &Aws,
    update: &Update<'_, InstanceSpec>,
    news: Option<String>,
) -> Result<Option<String>, Failure> {
    let changes: Value = needing_a_stop(update).map(|change| json!([change.path, change.desired])).collect();
    aws.memo().get_or_read(format!("refused {} {}", update.id(), hash(&changes)), async { Ok(news) }).await
}

async fn check_before_stopping(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let id = update.id();
    if let Some(refusal) = refusal(aws, update, None).await? {
        let message = format!("{id} is not stopped again for this change; stop it to retry. {refusal}");
        return Err(Failure::new(FailureClass::Rejected, message));
    }
    if update.touches("instanceType") {
        check_type(aws, update).await?;
    }
    // A dry run always fails; its code tells whether the real call would be allowed.
    let mut answers =
        vec![aws.read(START, aws.ec2.start_instances().instance_ids(id).dry_run(true).send()).await.err()];
    for call in modifications(aws, update) {
        answers.push(aws.read(MODIFY, call.dry_run(true).send()).await.err());
    }
    answers.into_iter().flatten().find(|failure| failure.class == FailureClass::Denied).map_or(Ok(()), Err)
}

async fn check_type(aws: &Aws, update: &Update<'_, InstanceSpec>) -> Result<(), Failure> {
    let name = update.wanted.instance_type.as_str();
    let call = aws.ec2.describe_instance_types().instance_types(name.into());
    let answer = aws.read("ec2:DescribeInstanceTypes", call.send()).await;
    let answer =
        answer.or_missing("InvalidInstanceType").or_missing("InvalidInstanceType.NotFound")?.flatten();
    let offered = answer.as_ref().and_then(|answer| answer.instance_types().first()?.processor_info());
    let problem = match (offered, update.present.found.outputs.get(ARCHITECTURE)) {
        (None, _) => format!("{} has no type {name}", aws.region()),
        (Some(processor), Some(needed))
            if !processor.supported_architectures().iter().any(|it| it.as_str() == needed) =>
        {
            format!("{name} cannot run the {needed} image of {}", update.id())
        }
        _ => return Ok(()),
    };
    Err(Failure::new(FailureClass::Rejected, format!("spec.instanceType: {problem}")))
}

async fn stop(aws: &Aws, id: &str) -> Result<(), Failure> {
    aws.write("ec2:StopInstances", aws.ec2.stop_instances().instance_ids(id).send()).await.map(drop)
}
