//! Getting credentials, and learning whose they are.

use std::time::{Duration, SystemTime};

use aws_config::{SdkConfig, default_provider::credentials::DefaultCredentialsChain};
use aws_credential_types::{
    Credentials,
    provider::{ProvideCredentials, SharedCredentialsProvider},
};
use aws_types::sdk_config::Builder;

use super::{
    error::{self, required},
    metrics::CallMetrics,
};
use crate::{
    api::account::Role,
    plan::{Failure, FailureClass},
};

pub(super) const CALL_DEADLINE: Duration = Duration::from_secs(30);
/// How CloudTrail names the controller in an assumed role.
const SESSION_NAME: &str = "stayput";

#[derive(Clone, Debug)]
pub struct Caller {
    pub account: String,
    pub arn: String,
}

pub(super) async fn default_chain(config: &SdkConfig) -> SharedCredentialsProvider {
    SharedCredentialsProvider::new(
        DefaultCredentialsChain::builder().region(config.region().cloned()).build().await,
    )
}

pub(super) async fn from_chain(
    config: &SdkConfig,
    chain: Option<SharedCredentialsProvider>,
    metrics: &CallMetrics,
) -> Result<(Caller, Credentials), Failure> {
    const ACTION: &str = "sts:GetCallerIdentity";
    let none = |why: &str| Failure::new(FailureClass::Denied, format!("no AWS credentials: {why}"));
    let chain = chain.ok_or_else(|| none("no provider is set up"))?;
    let credentials = match tokio::time::timeout(CALL_DEADLINE, chain.provide_credentials()).await {
        Ok(provided) => provided.map_err(|error| none(&error::causes(&error)))?,
        Err(_) => {
            return Err(Failure::new(FailureClass::Busy, "the credential chain did not answer in time"));
        }
    };
    let identity = sts(config, &credentials).get_caller_identity().send().await;
    let identity = metrics.counted(ACTION, identity.map_err(|error| error::from_sdk(ACTION, &error)))?;
    let caller =
        Caller { account: required(identity.account, "the account")?, arn: identity.arn.unwrap_or_default() };
    Ok((caller, credentials))
}

pub(super) async fn assume(
    config: &SdkConfig,
    own: &Credentials,
    role: &Role,
    metrics: &CallMetrics,
) -> Result<(Caller, Credentials), Failure> {
    const ACTION: &str = "sts:AssumeRole";
    let call = sts(config, own).assume_role().role_arn(&role.arn).role_session_name(SESSION_NAME);
    let assumed = call.set_external_id(role.external_id.clone()).send().await;
    let assumed = metrics.counted(ACTION, assumed.map_err(|error| error::from_sdk(ACTION, &error)))?;

    let arn = required(assumed.assumed_role_user, "the assumed role")?.arn;
    let account = required(arn.split(':').nth(4), "the assumed role's account")?.to_owned();
    let keys = required(assumed.credentials, "the credentials")?;
    let expiry = SystemTime::try_from(keys.expiration).ok();
    let credentials = Credentials::new(
        keys.access_key_id,
        keys.secret_access_key,
        Some(keys.session_token),
        expiry,
        ACTION,
    );
    Ok((Caller { account, arn }, credentials))
}

pub(super) fn with_credentials(config: &SdkConfig, credentials: &Credentials) -> Builder {
    config.to_builder().credentials_provider(SharedCredentialsProvider::new(credentials.clone()))
}

fn sts(config: &SdkConfig, credentials: &Credentials) -> aws_sdk_sts::Client {
    aws_sdk_sts::Client::new(&with_credentials(config, credentials).build())
}
