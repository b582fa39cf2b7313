//! AWS, as a person's command sees it: with that person's credentials, and only to read.

use std::{num::NonZeroU32, sync::Arc};

use anyhow::{Context, anyhow};
use aws_config::Region;
use futures::{StreamExt, stream};

use super::{
    arguments,
    cluster::{Cluster, call},
    connect, output,
};
use crate::{
    api::{
        self,
        account::{self, AccountSpec},
        controller_info::ControllerInfo,
    },
    aws::{Aws, CallMetrics, Sessions},
    engine::RawObject,
    kinds::{Driver, Observed, PackedObserved, Scan},
    plan::{Failure, Scope},
};

/// How many resources are read at once. AWS's limits are the account's, so the controller shares them.
pub const READERS: usize = 4;

/// What the controller publishes, for where it has not or is to be overruled.
#[derive(clap::Args)]
#[group(id = "aws")]
pub struct Args {
    /// The controller's --cluster-name [default: what it has published]
    #[arg(long, value_name = "NAME", value_parser = arguments::cluster_name)]
    cluster_name: Option<String>,
    /// The region of objects that name none [default: the controller's, then your AWS profile's]
    #[arg(long)]
    pub region: Option<String>,
}

impl Args {
    pub fn cluster_name(&self, controller: Option<&ControllerInfo>) -> anyhow::Result<String> {
        let published = controller.map(|info| info.cluster_name.clone());
        self.cluster_name.clone().or(published).context(
            "no controller has published its cluster name for this namespace; give it with --cluster-name",
        )
    }
}

pub struct Reader {
    pub sessions: Arc<Sessions>,
    pub region: String,
}

impl Reader {
    pub async fn new(args: &Args, controller: Option<&ControllerInfo>) -> anyhow::Result<Self> {
        let mut loader = aws_config::from_env();
        if let Some(region) = args.region.clone().or(controller.map(|info| info.region.clone())) {
            loader = loader.region(Region::new(region));
        }
        let config = loader.load().await;
        let sessions = Sessions::new(&config, NonZeroU32::MAX, CallMetrics::default());
        Ok(Self { region: connect::region(&config)?, sessions: Arc::new(sessions.for_a_person()) })
    }

    /// Where to look: through this Account, or with the person's own credentials.
    pub async fn scope(&self, args: &Args, through: Option<&AccountSpec>) -> anyhow::Result<Scope> {
        let role = through.and_then(AccountSpec::role);
        let caller = self.sessions.caller(role.as_ref()).await;
        let account = caller
            .map_err(|failure| anyhow!("cannot sign in to AWS. {}\n{failure}", connect::SIGN_IN))?
            .account;
        let region = args.region.clone().or(through.and_then(|account| account.region.clone()));
        Ok(Scope { account, region: region.unwrap_or_else(|| self.region.clone()), role })
    }
}

pub async fn account_named(cluster: &Cluster, name: &str) -> anyhow::Result<AccountSpec> {
    let raw = call(cluster.api::<RawObject>(account::KIND, None).get(name)).await?;
    api::parse_spec(&raw.parse(&account::KIND.into()).spec.unpack())
        .map_err(|why| anyhow!("Account/{name}: {why}"))
}

/// Every live resource of a kind that has these tags.
pub async fn inventory(
    kind: &dyn Driver,
    aws: &Aws,
    tags: &[(&str, &str)],
) -> Result<Vec<Observed>, Failure> {
    let mut all = match kind.scan(aws, tags).await? {
        Scan::Resources(resources) => {
            resources.into_iter().map(PackedObserved::unpack).collect::<Result<_, _>>()?
        }
        Scan::Impossible(why) => {
            output::note(&format!("warning: {} is left out: {why}", kind.name()));
            Vec::new()
        }
        Scan::Names(names) => read_names(kind, aws, &names).await?,
    };
    all.retain(|Observed { meta: found, .. }| found.is_alive() && !found.foreign && found.has_tags(tags));
    all.sort_by(|one, other| one.meta.id.cmp(&other.meta.id));
    Ok(all)
}

/// One resource whose own policy shuts us out must not hide all the others.
async fn read_names(kind: &dyn Driver, aws: &Aws, names: &[String]) -> Result<Vec<Observed>, Failure> {
    let read = async |name| (name, kind.read(aws, std::slice::from_ref(name)).await);
    let (mut reads, mut all) = (stream::iter(names).map(read).buffered(READERS), Vec::new());
    while let Some((name, read)) = reads.next().await {
        match read {
            Ok(listed) => all.extend(listed),
            Err(failure) if failure.is_transient() => return Err(failure),
            Err(failure) => output::note(&format!("warning: cannot read {} {name}: {failure}", kind.name())),
        }
    }
    Ok(all)
}
