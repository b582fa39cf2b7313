//! Who is told of what happens to a bucket's objects.

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Setting, call, require_distinct, resolved};
use crate::{api::Arn, aws::Aws, plan::Failure};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Notifications {
    /// Whether every event goes to EventBridge.
    #[serde(default)]
    event_bridge: bool,
    /// The SQS queues to tell.
    #[serde(default)]
    #[schemars(length(max = 200))]
    queues: Vec<Notification>,
    /// The SNS topics to tell.
    #[serde(default)]
    #[schemars(length(max = 200))]
    topics: Vec<Notification>,
    /// The Lambda functions to invoke.
    #[serde(default)]
    #[schemars(length(max = 200))]
    lambda_functions: Vec<Notification>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Notification {
    /// A name that no other notification of the bucket has.
    #[schemars(length(min = 1, max = 255))]
    id: String,
    /// The ARN of the queue, topic or function, whose policy has to let S3 in.
    arn: Arn,
    /// The events, such as s3:ObjectCreated:*.
    #[schemars(length(min = 1, max = 50), inner(pattern("^s3:")))]
    events: Vec<String>,
    /// What an object's key starts with.
    #[schemars(length(max = 1024))]
    prefix: Option<String>,
    /// What an object's key ends with.
    #[schemars(length(max = 1024))]
    suffix: Option<String>,
}

impl Notification {
    fn new(
        id: Option<String>,
        arn: String,
        events: &[sdk::Event],
        filter: Option<sdk::NotificationConfigurationFilter>,
    ) -> Self {
        let rules = filter.and_then(|filter| filter.key?.filter_rules).unwrap_or_default();
        // S3 takes "prefix" and answers "Prefix".
        let value_of = |wanted: &str| {
            let is_it = |name: &sdk::FilterRuleName| name.as_str().eq_ignore_ascii_case(wanted);
            rules.iter().find(|rule| rule.name().is_some_and(is_it))?.value.clone()
        };
        Self {
            id: id.unwrap_or_default(),
            arn: Arn::Text(arn),
            events: events.iter().map(ToString::to_string).collect(),
            prefix: value_of("prefix"),
            suffix: value_of("suffix"),
        }
    }

    fn filter(&self) -> Option<sdk::NotificationConfigurationFilter> {
        let ends = [(sdk::FilterRuleName::Prefix, &self.prefix), (sdk::FilterRuleName::Suffix, &self.suffix)];
        let rules = ends.into_iter().filter_map(|(name, value)| {
            let value = value.as_ref().filter(|value| !value.is_empty())?;
            Some(sdk::FilterRule::builder().name(name).value(value).build())
        });
        let rules = Some(rules.collect::<Vec<_>>()).filter(|rules| !rules.is_empty())?;
        let key = sdk::S3KeyFilter::builder().set_filter_rules(Some(rules)).build();
        Some(sdk::NotificationConfigurationFilter::builder().key(key).build())
    }
}

/// The SDK has three types that differ only in the name of their ARN.
macro_rules! to_sdk {
    ($notifications:expr, $type:ident, $arn:ident) => {{
        let build = |one: &Notification| -> Result<_, Failure> {
            let events = one.events.iter().map(|event| event.as_str().into()).collect();
            let builder = sdk::$type::builder().id(&one.id).$arn(resolved(&one.arn)?);
            Ok(builder.set_events(Some(events)).set_filter(one.filter()).build()?)
        };
        Some($notifications.iter().map(build).collect::<Result<_, _>>()?)
    }};
}

macro_rules! from_sdk {
    ($configurations:expr, $arn:ident) => {{
        let all = $configurations.into_iter().flatten();
        all.map(|one| Notification::new(one.id, one.$arn, &one.events, one.filter)).collect()
    }};
}

impl Setting for Notifications {
    const FIELD: &'static str = "notifications";

    fn check(&self) -> Result<(), String> {
        let all = self.queues.iter().chain(&self.topics).chain(&self.lambda_functions);
        require_distinct(Self::FIELD, "id", all.map(|notification| &notification.id))
    }

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let call = call!(aws.get_bucket_notification_configuration(bucket));
        let answer = aws.read("s3:GetBucketNotification", call.send()).await?;
        Ok(Self {
            event_bridge: answer.event_bridge_configuration.is_some(),
            queues: from_sdk!(answer.queue_configurations, queue_arn),
            topics: from_sdk!(answer.topic_configurations, topic_arn),
            lambda_functions: from_sdk!(answer.lambda_function_configurations, lambda_function_arn),
        })
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        let event_bridge = self.event_bridge.then(|| sdk::EventBridgeConfiguration::builder().build());
        let functions = to_sdk!(self.lambda_functions, LambdaFunctionConfiguration, lambda_function_arn);
        let configuration = sdk::NotificationConfiguration::builder()
            .set_event_bridge_configuration(event_bridge)
            .set_queue_configurations(to_sdk!(self.queues, QueueConfiguration, queue_arn))
            .set_topic_configurations(to_sdk!(self.topics, TopicConfiguration, topic_arn))
            .set_lambda_function_configurations(functions);
        let call = call!(aws.put_bucket_notification_configuration(bucket));
        let call = call.notification_configuration(configuration.build());
        aws.write("s3:PutBucketNotification", call.send()).await.map(drop)
    }
}
