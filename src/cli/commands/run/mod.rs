//! `stayput run`

mod cluster_name;
mod http;
mod logging;
mod publish;

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    num::{NonZeroU16, NonZeroU32},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::{
    api::{
        DeletionPolicy, Shard,
        controller_info::{ControllerInfo, default_lease_name},
    },
    aws::{CallMetrics, DEFAULT_RATE_PERCENT, EventQueue, Sessions},
    cli::support::{
        arguments::{self, duration, object_name, queue_url},
        cluster::Cluster,
        connect,
        selection::KindArgs,
    },
    engine::{
        self, Amazon, Config, Election, Ended, Following, Health, Kubernetes, Metrics, Ports, ports::System,
    },
    kinds::{Registry, SharedRegistry},
    plan::{Options, diff::fields::hash},
};

/// How long calls in flight get to finish; inside Kubernetes' default grace period of 30 s.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(20);
/// Longer than the gap between two objects of one apply, and than AWS's reads usually lag.
const SETTLE_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Marks this cluster's resources in AWS. A rebuilt cluster must give the same name to find them
    /// again, and no two live clusters may share one
    #[arg(long, value_name = "NAME", value_parser = arguments::cluster_name)]
    cluster_name: String,
    /// Go ahead although the last controller had another --cluster-name, and retag every resource
    #[arg(long)]
    allow_rename: bool,
    /// How often AWS is read for drift
    #[arg(long, default_value = "30s", value_name = "DURATION", value_parser = duration)]
    refresh_interval: Duration,
    /// Calls a second, per account and region, for settings that AWS gives one resource at a time
    #[arg(long, default_value = "5", value_name = "CALLS")]
    refresh_budget: NonZeroU32,
    /// How much of AWS's default request rates to use. Go past 100 if AWS has raised the account's
    #[arg(long, default_value_t = DEFAULT_RATE_PERCENT, value_name = "PERCENT")]
    aws_rate_percent: NonZeroU16,
    /// An SQS queue of change events, so that drift is undone at once and its author is known
    #[arg(long, value_name = "URL", value_parser = queue_url)]
    events_queue_url: Option<String>,
    /// Take events off that queue even under --read-only. Give it only if no other controller needs them
    #[arg(long, requires = "events_queue_url")]
    consume_events: bool,
    /// How long a write may take to show in AWS's reads. Too short a window risks duplicates
    #[arg(long, default_value = "5m", value_name = "DURATION", value_parser = duration)]
    consistency_window: Duration,
    /// What deleting an object does to its resource, unless the spec or the kind says otherwise
    #[arg(long, default_value = "Delete", value_name = "POLICY", ignore_case = true)]
    default_deletion_policy: DeletionPolicy,
    /// The longest that a hold, by tag or by annotation, suspends correction; 0 ignores holds
    #[arg(long, default_value = "24h", value_name = "DURATION", value_parser = humantime::parse_duration)]
    max_hold: Duration,
    /// Read AWS and show what differs, but never write to it
    #[arg(long)]
    read_only: bool,
    /// Refuse objects that no Account governs, instead of using the controller's own credentials
    #[arg(long)]
    require_account: bool,
    /// How many objects of one kind, Account and region are worked on at once. Edits queue apart
    #[arg(long, default_value = "32", value_name = "COUNT")]
    concurrency: NonZeroU16,
    /// Watch only these namespaces [default: all]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    watch_namespaces: Vec<String>,
    /// Work only for these Accounts. "default" takes in the objects that name none [default: all]
    #[arg(long, value_delimiter = ',', value_name = "A,B", value_parser = object_name)]
    accounts: Vec<String>,
    /// Work for all Accounts but these, which other controllers have
    #[arg(long, value_delimiter = ',', value_name = "A,B", value_parser = object_name, conflicts_with = "accounts")]
    except_accounts: Vec<String>,
    #[command(flatten)]
    kinds: KindArgs,
    /// Where /healthz, /readyz and /metrics are served. 0.0.0.0 takes in IPv6 too
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "IP:PORT")]
    http_address: SocketAddr,
    /// Act only while holding a Lease, so that other replicas can stand by
    #[arg(long)]
    leader_elect: bool,
    /// The namespace of that Lease [default: the pod's, or the kubeconfig context's]
    #[arg(long, value_name = "NAMESPACE")]
    leader_elect_namespace: Option<String>,
    /// The name of that Lease [default: stayput, with a hash of --accounts or --except-accounts]
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    leader_elect_name: Option<String>,
    #[command(flatten)]
    logging: logging::Args,
}

impl Args {
    fn shard(&self) -> Shard {
        let sorted = |names: &[String]| BTreeSet::from_iter(names).into_iter().cloned().collect();
        Shard { accounts: sorted(&self.accounts), except_accounts: sorted(&self.except_accounts) }
    }

    /// A message reaches one reader only, and even a look at it hides it from the others for a while.
    fn queue_to_consume(&self) -> Option<String> {
        let url = self.events_queue_url.clone()?;
        if self.read_only && !self.consume_events {
            tracing::warn!(
                "--read-only leaves the events queue to the controller that writes; see --consume-events"
            );
            return None;
        }
        Some(url)
    }

    fn lease_name(&self) -> String {
        match (&self.leader_elect_name, self.shard()) {
            (Some(name), _) => name.clone(),
            (None, shard) if shard.is_whole() => default_lease_name(),
            (None, shard) => format!("{}-{}", default_lease_name(), hash(&serde_json::json!(shard))),
        }
    }
}

pub fn run(args: Args, kinds: Registry) -> anyhow::Result<()> {
    logging::init(&args.logging)?;
    // Each kind in each watched namespace takes a connection.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
    tokio::runtime::Runtime::new()?.block_on(async {
        let stopping = stop_on_signal()?;
        let Some(controller) =
            stopping.run_until_cancelled(Controller::start(&args, &kinds)).await.transpose()?
        else {
            return Ok(());
        };
        if let Some(namespace) = &controller.info.lease_namespace {
            let election = Election::new(
                controller.client.clone(),
                namespace,
                controller.info.lease_name.clone(),
                controller.identity.clone(),
            );
            controller.work_while_leading(election, &stopping).await;
        } else {
            controller.work(&stopping).await;
        }
        tracing::info!("stopped");
        Ok(())
    })
}

struct Controller {
    config: Config,
    kinds: Registry,
    info: ControllerInfo,
    client: kube::Client,
    identity: String,
    cluster: Arc<Kubernetes>,
    ports: Ports,
}

impl Controller {
    async fn start(args: &Args, natives: &Registry) -> anyhow::Result<Self> {
        let chosen = choose_kinds(&args.kinds, natives).await?;
        let named =
            Vec::from_iter(chosen.iter().map(|kind| kind.name().clone()).filter(|_| args.kinds.is_given()));
        // Generated kinds join these as their CRDs are seen.
        let kinds = natives.only(|kind| chosen.get(kind).is_some());
        let shared = SharedRegistry::new(kinds.clone());
        let (mut registry, calls) =
            (prometheus_client::registry::Registry::with_prefix("stayput"), CallMetrics::default());
        let (metrics, health) = (Arc::new(Metrics::default()), Arc::new(Health::default()));
        health.register(&mut registry);
        calls.register(&mut registry);
        metrics.register(&mut registry);
        let ready = Arc::new(AtomicBool::new(false));
        http::serve(
            args.http_address,
            registry,
            Arc::clone(&metrics),
            Arc::clone(&health),
            Arc::clone(&ready),
        )
        .await?;

        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "stayput".to_owned());
        let identity = format!("{host}_{}", uuid::Uuid::new_v4().simple());
        let namespaces: Vec<String> = args
            .watch_namespaces
            .iter()
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty())
            .collect();
        let client = connect::kubernetes().await?;
        let takes_generated = named.is_empty() || named.iter().any(|kind| natives.get(kind).is_none());
        let following = takes_generated.then(|| Following { kinds: shared.clone(), wanted: named.clone() });
        let cluster = Arc::new(
            Kubernetes::new(client.clone(), &kinds, identity.clone(), &namespaces).following(following),
        );
        connect::check_crds(&cluster).await?;

        let aws = aws_config::load_from_env().await;
        let options = Options {
            cluster: args.cluster_name.clone(),
            default_region: connect::region(&aws)?,
            default_deletion_policy: args.default_deletion_policy,
            window: args.consistency_window,
            max_hold: args.max_hold,
            read_only: args.read_only,
            require_account: args.require_account,
            settle_time: Some(SETTLE_TIME.min(args.consistency_window / 2)),
        };
        let sessions = Sessions::new(&aws, args.refresh_budget, calls);
        let sessions = Arc::new(sessions.read_only(args.read_only).rate_percent(args.aws_rate_percent));
        let caller = connect::check_credentials(&sessions).await?;

        let lease_namespace = args.leader_elect_namespace.as_deref().unwrap_or(client.default_namespace());
        let lease_namespace = args.leader_elect.then(|| lease_namespace.to_owned());
        let queue = args
            .queue_to_consume()
            .map(|url| Arc::new(EventQueue::new(Arc::clone(&sessions), url, &options.default_region)));
        let config = Config {
            options,
            refresh_interval: args.refresh_interval,
            concurrency: args.concurrency.get().into(),
            namespaces,
            shard: args.shard(),
        };
        let info = publish::describe(&config, &named, caller.account, args.lease_name(), lease_namespace);
        if !args.allow_rename {
            let reader = Cluster { client: client.clone(), kinds: kinds.clone(), namespace: String::new() };
            cluster_name::require_unchanged(&reader, &info).await?;
        }
        ready.store(true, Ordering::Relaxed);
        let ports = Ports {
            cluster: cluster.clone(),
            cloud: Arc::new(Amazon::new(shared, sessions)),
            host: Arc::new(System),
            metrics,
            health,
            queue,
        };
        Ok(Self { config, kinds, info, client, identity, cluster, ports })
    }

    async fn work(&self, stopping: &CancellationToken) {
        let (config, ports) = (&self.config, &self.ports);
        let engine = async {
            loop {
                let (kinds, watch) = (self.kinds.models(), self.cluster.watch());
                let ended =
                    engine::run(config.clone(), ports.clone(), kinds, watch, stopping.child_token()).await;
                ports.health.forget();
                if ended == Ended::Stopped {
                    break;
                }
            }
        };
        let grace = async {
            stopping
                .run_until_cancelled(publish::keep_published(&self.client, self.info.clone(), &ports.health))
                .await;
            stopping.cancelled().await;
            tokio::time::sleep(SHUTDOWN_GRACE).await;
        };
        tokio::select! {
            () = engine => {}
            () = grace => tracing::warn!("stopping with calls in flight; their intents are in status"),
        }
    }

    async fn work_while_leading(&self, mut election: Election, stopping: &CancellationToken) {
        tracing::info!(identity = self.identity, "standing by");
        while stopping.run_until_cancelled(election.win()).await.is_some() {
            tracing::info!("leading");
            tokio::select! {
                biased;
                () = election.hold() => tracing::warn!("lost the Lease; standing by"),
                () = self.work(stopping) => break,
            }
            self.ports.health.forget();
        }
        election.resign().await;
    }
}

/// The cluster is asked only about a name that this release does not know, as one from `stayput crds --schema`.
async fn choose_kinds(args: &KindArgs, natives: &Registry) -> anyhow::Result<Registry> {
    let unknown = match args.chosen(natives) {
        Ok(chosen) => return Ok(chosen),
        Err(unknown) => unknown,
    };
    let with_installed = async {
        let mut cluster = Cluster {
            client: connect::kubernetes().await?,
            kinds: natives.clone(),
            namespace: String::new(),
        };
        cluster.add_installed().await?;
        args.chosen(&cluster.kinds)
    };
    with_installed.await.map_err(|_| unknown)
}

fn stop_on_signal() -> std::io::Result<CancellationToken> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let stopping = CancellationToken::new();
    let stop = stopping.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
        stop.cancel();
    });
    Ok(stopping)
}
