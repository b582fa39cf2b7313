//! `stayput iam-policy`

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{output, selection::KindArgs};

pub const EXAMPLES: &str = "\
Examples:
  stayput iam-policy > policy.json
  stayput iam-policy --kinds vpc,subnet,securitygroup --read-only";

/// In characters, without white space.
const MANAGED_POLICY_LIMIT: usize = 6144;
const PASS_ROLE: &str = "iam:PassRole";
const SERVICE_ROLE: &str = "iam:CreateServiceLinkedRole";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    kinds: KindArgs,
    /// Only the reads: for run --read-only, plan, import and orphans
    #[arg(long)]
    read_only: bool,
    /// The roles that may be given to instances, fleets and bucket replication. May hold *
    #[arg(long, default_value = "*", value_delimiter = ',', value_name = "ARN")]
    pass_role: Vec<String>,
    /// Also allow assuming these roles, as Accounts name them. May hold *
    #[arg(long, value_delimiter = ',', value_name = "ARN")]
    assume_role: Vec<String>,
    /// Also allow reading these queues of change events. May hold *
    #[arg(long, value_delimiter = ',', value_name = "ARN")]
    events_queue: Vec<String>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let permissions = args.kinds.chosen().into_iter().map(|kind| kind.permissions());
    let mut actions: BTreeSet<&str> = permissions
        .flat_map(|it| it.read.iter().chain(it.write.iter().filter(|_| !args.read_only)))
        .copied()
        .collect();

    let mut narrow = Vec::new();
    if actions.remove(PASS_ROLE) {
        narrow.push(allow(json!(PASS_ROLE), json!(args.pass_role)));
    }
    if actions.remove(SERVICE_ROLE) {
        let mut statement = allow(json!(SERVICE_ROLE), json!("*"));
        statement["Condition"] = json!({"StringEquals": {"iam:AWSServiceName": "autoscaling.amazonaws.com"}});
        narrow.push(statement);
    }
    if !args.assume_role.is_empty() {
        narrow.push(allow(json!("sts:AssumeRole"), json!(args.assume_role)));
    }
    if !args.events_queue.is_empty() {
        narrow.push(allow(json!(["sqs:DeleteMessage", "sqs:ReceiveMessage"]), json!(args.events_queue)));
    }
    let mut by_service: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
    actions
        .into_iter()
        .for_each(|action| by_service.entry(action.split(':').next()).or_default().push(action));
    let statements: Vec<Value> =
        by_service.into_values().map(|actions| allow(json!(actions), json!("*"))).chain(narrow).collect();

    let policy = json!({"Version": "2012-10-17", "Statement": statements});
    if policy.to_string().len() > MANAGED_POLICY_LIMIT {
        output::note("note: this is too long for a managed policy; put it on the role as an inline one");
    }
    output::print(&output::json(&policy)?)
}

fn allow(action: Value, resource: Value) -> Value {
    json!({"Effect": "Allow", "Action": action, "Resource": resource})
}
