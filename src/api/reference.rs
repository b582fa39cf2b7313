//! A pointer from one resource to another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.name) != has(self.id)",
    "message": "give exactly one of name and id",
}]))]
pub struct Ref {
    /// The name of an object in the same namespace.
    #[schemars(length(min = 1, max = 253))]
    pub name: Option<String>,
    /// The AWS ID of a resource that Stayput does not manage.
    #[schemars(length(min = 1, max = 255))]
    pub id: Option<String>,
}

impl Ref {
    pub fn to_id(id: impl Into<String>) -> Self {
        Self { name: None, id: Some(id.into()) }
    }

    /// The ID or, until that is known, the object's name.
    pub fn as_str(&self) -> &str {
        self.id.as_deref().or(self.name.as_deref()).unwrap_or_default()
    }
}
