//! A queue of change events. moto sends none, so a test says what has happened.

use serde_json::{Value, json};

use super::{Launch, World, block_on};

pub const ALICE: &str = "arn:aws:sts::111122223333:assumed-role/admin/alice";

pub struct Queue<'a> {
    world: &'a World,
    sqs: aws_sdk_sqs::Client,
    pub url: String,
}

impl<'a> Queue<'a> {
    pub fn new(world: &'a World) -> Self {
        let sqs = aws_sdk_sqs::Client::new(&world.aws_config());
        let url = block_on(sqs.create_queue().queue_name("events").send()).unwrap().queue_url.unwrap();
        Self { world, sqs, url }
    }

    /// A controller that sweeps only as it starts, so that events alone show it drift.
    pub fn controller(&self) -> Launch<'a> {
        self.world
            .controller("controller")
            .flag("--events-queue-url", &self.url)
            .flag("--refresh-interval", "1h")
    }

    /// The event of a call by [`ALICE`]. `call` is as in `ec2:CreateTags`.
    pub fn event(&self, call: &str, request: Value) -> Value {
        let (service, action) = call.split_once(':').unwrap();
        json!({
            "version": "0",
            "id": uuid::Uuid::new_v4().to_string(),
            "detail-type": "AWS API Call via CloudTrail",
            "source": format!("aws.{service}"),
            "account": self.world.account,
            "time": format!("{:.0}", jiff::Timestamp::now()),
            "region": "us-east-1",
            "resources": [],
            "detail": {
                "eventSource": format!("{service}.amazonaws.com"),
                "eventName": action,
                "userIdentity": {"type": "AssumedRole", "arn": ALICE},
                "userAgent": "aws-cli/2",
                "requestParameters": request,
                "responseElements": null,
            },
        })
    }

    pub fn send(&self, body: impl ToString) {
        block_on(self.sqs.send_message().queue_url(&self.url).message_body(body.to_string()).send()).unwrap();
    }

    /// Waits until every message has been received and deleted.
    pub fn await_empty(&self) {
        self.world.eventually("the queue to be empty", || {
            let call = self.sqs.get_queue_attributes().queue_url(&self.url).attribute_names("All".into());
            let attributes = block_on(call.send()).unwrap().attributes.unwrap();
            let mut counts = attributes.iter().filter(|(name, _)| name.as_str().starts_with("Approximate"));
            counts.all(|(_, count)| count == "0")
        });
    }

    pub fn delete(self) {
        block_on(self.sqs.delete_queue().queue_url(&self.url).send()).unwrap();
    }
}
