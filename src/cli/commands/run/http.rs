//! The controller's probes and metrics.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::Context;
use axum::{
    Router,
    http::{StatusCode, header},
    routing::get,
};
use prometheus_client::{encoding::text::encode, registry::Registry};

use crate::engine::{Health, Metrics};

const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves in the background. A controller is ready once it has started, unless it cannot see the cluster or
/// write to it. Neither standing by nor an AWS outage takes a pod out of service.
pub async fn serve(
    address: SocketAddr,
    registry: Registry,
    engine: Arc<Metrics>,
    health: Arc<Health>,
    ready: Arc<AtomicBool>,
) -> anyhow::Result<()> {
    let listener = tokio::net::TcpListener::bind(&to_try(address)[..])
        .await
        .with_context(|| format!("cannot listen on {address}; choose another with --http-address"))?;
    tracing::info!(address = %listener.local_addr()?, "serving probes and metrics");

    let readyz = move || async move {
        let problems: String = health.problems().into_iter().map(|problem| problem.message + "\n").collect();
        match (ready.load(Ordering::Relaxed), problems.is_empty()) {
            (true, true) => (StatusCode::OK, "ok\n".to_owned()),
            (true, false) => (StatusCode::SERVICE_UNAVAILABLE, problems),
            (false, _) => (StatusCode::SERVICE_UNAVAILABLE, "starting\n".to_owned()),
        }
    };
    let registry = Arc::new(registry);
    let metrics = move || async move {
        engine.take_stock();
        let mut body = String::new();
        let encoded = encode(&mut body, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
        encoded.map(|()| ([(header::CONTENT_TYPE, OPENMETRICS)], body))
    };
    let routes = Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(readyz))
        .route("/metrics", get(metrics));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}

/// `0.0.0.0` stands for every address, since a pod may have IPv6 alone. `[::]` serves both where it exists.
fn to_try(address: SocketAddr) -> Vec<SocketAddr> {
    let both =
        (address.ip() == Ipv4Addr::UNSPECIFIED).then(|| (Ipv6Addr::UNSPECIFIED, address.port()).into());
    both.into_iter().chain([address]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_wildcard_address_takes_in_ipv6() {
        let tried = |address: &str| format!("{:?}", super::to_try(address.parse().unwrap()));
        assert_eq!(tried("0.0.0.0:8080"), "[[::]:8080, 0.0.0.0:8080]");
        assert_eq!(tried("127.0.0.1:8080"), "[127.0.0.1:8080]");
    }
}
