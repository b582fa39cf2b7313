//! The count of AWS calls.

use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};

use super::error::is_throttle;
use crate::plan::{Failure, FailureClass};

#[derive(Clone, Default)]
pub struct CallMetrics {
    calls: Family<[(&'static str, &'static str); 2], Counter>,
    throttles: Counter,
}

impl CallMetrics {
    pub fn register(&self, registry: &mut Registry) {
        registry.register("aws_calls", "Calls to AWS, by action and outcome", self.calls.clone());
        registry.register("aws_throttles", "Calls that AWS refused for their rate", self.throttles.clone());
    }

    pub(super) fn counted<T>(&self, action: &'static str, result: Result<T, Failure>) -> Result<T, Failure> {
        let outcome = match &result {
            Ok(_) => "success",
            Err(failure) if is_throttle(failure) => {
                self.throttles.inc();
                "throttled"
            }
            // It is how S3 and IAM say that a setting is not set.
            Err(failure) if failure.class == FailureClass::NotFound => "not_found",
            Err(_) => "failure",
        };
        self.calls.get_or_create(&[("action", action), ("outcome", outcome)]).inc();
        result
    }
}
