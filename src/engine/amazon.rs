//! The `Cloud` port on real AWS.

use async_trait::async_trait;
use serde_json::Value;

use super::ports::{Cloud, Place};
use crate::{
    api::{account::Role, ownership},
    aws::{Aws, Sessions},
    kinds::{self, Create, Driver, Listed, Survey, Update},
    plan::{Failure, FailureClass, diff::Actual},
};

pub struct Amazon(pub Sessions);

impl Amazon {
    async fn open(&self, at: Place<'_>) -> Result<(&'static dyn Driver, Aws), Failure> {
        let unknown = || Failure::new(FailureClass::Rejected, format!("there is no kind {}", at.kind));
        let driver = kinds::by_name(at.kind).ok_or_else(unknown)?;
        let aws = self.0.clients(at.scope).await?;
        Ok((driver, if at.budgeted { aws.budgeted() } else { aws }))
    }
}

#[async_trait]
impl Cloud for Amazon {
    async fn account(&self, role: Option<&Role>) -> Result<String, Failure> {
        Ok(self.0.caller(role).await?.account)
    }

    async fn survey(&self, at: Place<'_>, cluster: &str) -> Result<Survey, Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.survey(&aws, &[(ownership::CLUSTER, cluster)]).await
    }

    async fn read(&self, at: Place<'_>, ids: &[String]) -> Result<Vec<Listed>, Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.read(&aws, ids).await
    }

    async fn find(&self, at: Place<'_>, owner: &str, names: &[String]) -> Result<Vec<Listed>, Failure> {
        let (driver, aws) = self.open(at).await?;
        driver.find(&aws, owner, names).await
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
