//! The rules by which a bucket moves and expires its objects.

mod rule;

use aws_sdk_s3::types as sdk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::rule::Rule;
use super::{Setting, call, choice, layout, replication::Replication, require_distinct, text};
use crate::{
    aws::{Aws, OrMissing},
    plan::{Change, Failure, Fields, diff::fields::entry_path},
};

const RULES: &str = "lifecycle.rules";
const MINIMUM_SIZE: &str = "lifecycle.transitionDefaultMinimumObjectSize";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lifecycle {
    /// The rules, in no order. Any other is removed.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    rules: Vec<Rule>,
    /// Which small objects no transition moves, unless its filter gives a size.
    #[schemars(extend("enum" = ["all_storage_classes_128K", "varies_by_storage_class"]))]
    transition_default_minimum_object_size: Option<String>,
}

impl Setting for Lifecycle {
    const FIELD: &'static str = "lifecycle";

    fn lay_out(&self, fields: &mut Fields) {
        fields.list(RULES);
        for rule in &self.rules {
            fields.entry(RULES, &rule.id, layout::canonical(rule)).flickers().relies_on(Replication::FIELD);
        }
        // S3 has nowhere to keep it without a rule.
        if !self.rules.is_empty() {
            fields.set(MINIMUM_SIZE, &self.transition_default_minimum_object_size).flickers();
        }
    }

    fn check(&self) -> Result<(), String> {
        require_distinct(RULES, "id", self.rules.iter().map(|rule| &rule.id))?;
        self.rules.iter().try_for_each(|rule| {
            rule.check().map_err(|complaint| format!("{}: {complaint}", entry_path(RULES, &rule.id)))
        })
    }

    fn over(&self, mut present: Self, changes: &[Change]) -> Result<Self, Failure> {
        let is_changed = |path: &str| changes.iter().any(|change| change.path == path);
        present.rules.retain(|rule| !is_changed(&entry_path(RULES, &rule.id)));
        present
            .rules
            .extend(self.rules.iter().filter(|rule| is_changed(&entry_path(RULES, &rule.id))).cloned());
        if is_changed(MINIMUM_SIZE) {
            present.transition_default_minimum_object_size =
                self.transition_default_minimum_object_size.clone();
        }
        Ok(present)
    }

    async fn read(aws: &Aws, bucket: &str) -> Result<Self, Failure> {
        let call = call!(aws.get_bucket_lifecycle_configuration(bucket));
        let answer = aws.read("s3:GetLifecycleConfiguration", call.send()).await;
        Ok(answer.or_missing("NoSuchLifecycleConfiguration")?.map_or_else(Self::default, |answer| Self {
            rules: answer.rules.into_iter().flatten().map(Rule::from_sdk).collect(),
            transition_default_minimum_object_size: text(answer.transition_default_minimum_object_size),
        }))
    }

    async fn write(&self, aws: &Aws, bucket: &str) -> Result<(), Failure> {
        const ACTION: &str = "s3:PutLifecycleConfiguration";
        if self.rules.is_empty() {
            return aws.write(ACTION, call!(aws.delete_bucket_lifecycle(bucket)).send()).await.map(drop);
        }
        let rules = self.rules.iter().map(Rule::to_sdk).collect::<Result<_, _>>()?;
        let call = call!(aws.put_bucket_lifecycle_configuration(bucket))
            .lifecycle_configuration(
                sdk::BucketLifecycleConfiguration::builder().set_rules(Some(rules)).build()?,
            )
            .set_transition_default_minimum_object_size(choice(&self.transition_default_minimum_object_size));
        aws.write(ACTION, call.send()).await.map(drop)
    }
}
