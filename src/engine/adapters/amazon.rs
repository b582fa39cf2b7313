//! The `Cloud` port on real AWS.

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;

use super::batch::Batcher;
use crate::{
    api::{account::Role, ownership},
    aws::{Aws, Pace, Sessions},
    engine::ports::{Cloud, Errand, Place},
    kinds::{self, Create, Driver, Listed, Survey, Update},
    plan::{Failure, FailureClass, Identity, Scope, diff::Actual},
};

type Batchers = Mutex<BTreeMap<(&'static str, Scope, Errand), Arc<Batcher>>>;

pub struct Amazon {
    sessions: Arc<Sessions>,
    by_id: Batchers,
    by_owner: Batchers,
}

impl Amazon {
    pub fn new(sessions: Arc<Sessions>) -> Self {
        Self { sessions, by_id: Mutex::default(), by_owner: Mutex::default() }
    }

    async fn open(&self, at: Place<'_>) -> Result<(&'static dyn Driver, Aws), Failure> {
        let unknown = || Failure::new(FailureClass::Rejected, format!("there is no kind {}", at.kind));
        let driver = kinds::by_name(at.kind).ok_or_else(unknown)?;
        let (urgent, routine) = (at.errand == Errand::Urgent, at.errand == Errand::Routine);
        Ok((
            driver,
            self.sessions.clients(at.scope).await?.paced(Pace { urgent, routine, send_by: at.send_by }),
        ))
    }
}

/// `None` for a kind that goes by name, which AWS mostly gives one at a time.
fn batcher(all: &Batchers, at: Place<'_>, driver: &dyn Driver) -> Option<Arc<Batcher>> {
    (driver.info().identity != Identity::Name).then(|| {
        let key = (at.kind, at.scope.clone(), at.errand);
        Arc::clone(all.lock().entry(key).or_insert_with(|| Arc::new(Batcher::new(at.errand))))
    })
}

#[async_trait]
impl Cloud for Amazon {
    async fn account(&self, role: Option<&Role>) -> Result<String, Failure> {
        Ok(self.sessions.caller(role).await?.account)
    }

    async fn survey(&self, at: Place<'_>, cluster: &str) -> Result<Survey, Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.survey(&aws, &[(ownership::CLUSTER, cluster)]).await
    }

    async fn read(&self, at: Place<'_>, ids: &[String]) -> Result<Vec<Listed>, Failure> {
        let (driver, aws) = self.open(at).await?;
        let ([id], Some(batcher)) = (ids, batcher(&self.by_id, at, driver)) else {
            return driver.read(&aws, ids).await;
        };
        let call = move |ids: Vec<String>| async move { driver.read(&aws, &ids).await };
        batcher.read(id, call, |listed| listed.found.id == *id).await
    }

    async fn find(&self, at: Place<'_>, owner: &str, names: &[String]) -> Result<Vec<Listed>, Failure> {
        let (driver, aws) = self.open(at).await?;
        let Some(batcher) = batcher(&self.by_owner, at, driver) else {
            return driver.find(&aws, owner, names).await;
        };
        let call = move |owners: Vec<String>| async move { driver.find_for_all(&aws, &owners).await };
        batcher.read(owner, call, |listed| listed.found.tag(ownership::OWNER) == Some(owner)).await
    }

    async fn inspect(
        &self,
        at: Place<'_>,
        listed: &Listed,
        wanted: &Value,
    ) -> Result<(Listed, Actual), Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.inspect(&aws, listed, Some(wanted)).await
    }

    async fn inspect_all(&self, at: Place<'_>, listed: &Listed, wanted: &Value) -> Result<Actual, Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.inspect_all(&aws, listed, wanted).await
    }

    async fn prepare(&self, at: Place<'_>, spec: &Value) -> Result<Value, Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.prepare(&aws, spec).await
    }

    async fn create(&self, at: Place<'_>, create: Create<'_, Value>) -> Result<String, Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.create(&aws, create).await
    }

    async fn update(&self, at: Place<'_>, update: Update<'_, Value>) -> Result<(), Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.update(&aws, update).await
    }

    async fn delete(&self, at: Place<'_>, id: &str, spec: &Value) -> Result<(), Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.delete(&aws, id, spec).await
    }
}
