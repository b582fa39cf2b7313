//! One task per Account: it shows whether the credentials work, and keeps an Account in use alive.

use std::sync::Arc;

use tokio::time::Instant;

use crate::{
    api::{self, Object, account::AccountSpec},
    engine::{cache::mailbox::Mailbox, context::Engine, ports::ClusterError},
    plan::{self, AccountInput},
};

pub async fn run(engine: Arc<Engine>, mailbox: Arc<Mailbox>) {
    if !engine.config.shard.holds_account(&mailbox.key.name) {
        return;
    }
    let work = async {
        let mut is_ours = false;
        loop {
            let Some(object) = engine.store.lock().get(&mailbox.key, &mailbox.uid) else { return };
            let spec: Result<AccountSpec, String> = api::parse_spec(&object.spec.unpack());
            // With --watch-namespaces, an Account for other namespaces is another controller's.
            let watched = &engine.config.namespaces;
            is_ours |= watched.is_empty()
                || spec.as_ref().is_ok_and(|spec| watched.iter().any(|namespace| spec.allows(namespace)))
                || !engine.store.lock().users_of_account(&object.key.name).is_empty();
            if is_ours && let Err(error) = reconcile(&engine, &object, spec).await {
                tracing::warn!(account = object.key.name, %error, "cannot write to Kubernetes");
            }
            mailbox.wait(Some(Instant::now() + engine.config.refresh_interval)).await;
        }
    };
    engine.stopping.run_until_cancelled(work).await;
}

async fn reconcile(
    engine: &Engine,
    object: &Object,
    spec: Result<AccountSpec, String>,
) -> Result<(), ClusterError> {
    let users = || engine.store.lock().users_of_account(&object.key.name);
    // A reconcile that saw the Account open may be about to announce a create.
    if object.deleting && users().is_empty() {
        engine.queues.drain(&object.key.name, engine.config.concurrency).await;
    }
    let users = users();
    let needs_finalizer = !object.deleting || (object.has_finalizer() && !users.is_empty());
    if needs_finalizer != object.has_finalizer() {
        return engine.set_finalizer(object, needs_finalizer).await.map(drop);
    }
    let sign_in = match spec {
        Ok(spec) => Ok(engine.ports.cloud.account(spec.role().as_ref()).await),
        Err(why) => Err(why),
    };
    let status = plan::account_status(&AccountInput {
        object,
        users: &users,
        sign_in,
        now: engine.now(),
        window: engine.config.options.window,
    });
    if status != object.status {
        let written = engine.ports.cluster.write_status(object, &status).await?;
        engine.store.lock().update(written);
    }
    Ok(())
}
