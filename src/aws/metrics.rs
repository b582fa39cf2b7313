//! The count of AWS calls.

use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};

#[derive(Clone, Default)]
pub struct CallMetrics(Family<[(&'static str, &'static str); 2], Counter>);

impl CallMetrics {
    pub fn register(&self, registry: &mut Registry) {
        registry.register("aws_calls", "Calls to AWS, by action and outcome", self.0.clone());
    }

    pub(super) fn count(&self, action: &'static str, succeeded: bool) {
        let outcome = if succeeded { "success" } else { "failure" };
        self.0.get_or_create(&[("action", action), ("outcome", outcome)]).inc();
    }
}
