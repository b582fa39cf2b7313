//! Whether the person's AWS credentials and the region work.

use super::Check;
use crate::{
    api::controller_info::ControllerInfo,
    cli::support::{
        account::{self, Reader},
        connect::SIGN_IN,
    },
    plan::{FailureClass, Scope},
};

const IDENTITY: &str = "AWS identity";
const REGION: &str = "AWS region";

pub(super) async fn check(args: &account::Args, info: Option<&ControllerInfo>) -> Vec<Check> {
    let reader = match Reader::new(args, info).await {
        Ok(reader) => reader,
        Err(_) => {
            return vec![Check::failed(
                REGION,
                "none is set".to_owned(),
                "Set AWS_REGION, or give --region.",
            )];
        }
    };
    let caller = match reader.sessions.caller(None).await {
        Ok(caller) => caller,
        Err(failure) => return vec![Check::failed(IDENTITY, failure.to_string(), SIGN_IN)],
    };
    let identity = match info.filter(|info| info.account_id != caller.account) {
        None => Check::ok(IDENTITY, format!("you are {}", caller.arn)),
        Some(info) => {
            let found =
                format!("you are {}, but the controller is in account {}", caller.arn, info.account_id);
            Check::warning(
                IDENTITY,
                found,
                "`stayput plan` needs credentials for the account that it is to read.",
            )
        }
    };
    let scope = Scope { account: caller.account, region: reader.region.clone(), role: None };
    let read = async {
        let aws = reader.sessions.clients(&scope).await?;
        aws.read("ec2:DescribeVpcs", aws.ec2.describe_vpcs().max_results(5).send()).await
    };
    let region = match read.await {
        Ok(_) => Check::ok(REGION, format!("{} answers", scope.region)),
        Err(failure) if failure.class == FailureClass::Denied => {
            let remedy = "Allow the Describe, Get and List actions, and check that the account has opted in to the region.";
            Check::failed(REGION, format!("{}: {failure}", scope.region), remedy)
        }
        Err(failure) => Check::failed(
            REGION,
            format!("{}: {failure}", scope.region),
            "Check the region's name, and the network.",
        ),
    };
    vec![identity, region]
}
