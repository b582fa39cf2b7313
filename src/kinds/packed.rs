//! A listed resource, for keeping by the thousand.

use serde::Serialize;

use super::resource::{Observed, Resource};
use crate::{
    api::ownership,
    plan::{Failure, FailureClass},
};

#[derive(Clone, Debug, Hash)]
pub struct PackedObserved {
    /// Its tags, outputs and spec are one text, in the place of the spec.
    resource: Box<Resource<Box<str>>>,
    owner: Option<Box<str>>,
}

impl<Spec: Serialize> Resource<Spec> {
    pub fn pack(self) -> Result<PackedObserved, Failure> {
        let Self { mut meta, spec, unverifiable } = self;
        let owner = meta.tag(ownership::OWNER).map(Box::from);
        let parts = (std::mem::take(&mut meta.tags), std::mem::take(&mut meta.outputs), spec);
        let text = serde_json::to_string(&parts).map_err(unreadable)?;
        Ok(PackedObserved {
            resource: Box::new(Resource { meta, spec: text.as_str().into(), unverifiable }),
            owner,
        })
    }
}

impl PackedObserved {
    pub fn id(&self) -> &str {
        &self.resource.meta.id
    }

    /// Its owner tag.
    pub fn owner(&self) -> Option<&str> {
        self.owner.as_deref()
    }

    pub fn unpack(self) -> Result<Observed, Failure> {
        let Resource { mut meta, spec: text, unverifiable } = *self.resource;
        let spec;
        (meta.tags, meta.outputs, spec) = serde_json::from_str(&text).map_err(unreadable)?;
        Ok(Resource { meta, spec, unverifiable })
    }
}

fn unreadable(error: serde_json::Error) -> Failure {
    Failure::new(FailureClass::Rejected, format!("a listed resource cannot be kept as JSON: {error}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plan::ResourceMeta;

    #[test]
    fn a_packed_resource_shows_its_id_and_owner_and_comes_back_whole() {
        let mut meta = ResourceMeta { id: "vpc-1".to_owned(), ..ResourceMeta::default() };
        meta.tags.insert(ownership::OWNER.to_owned(), "Vpc/shop/\"web\"".to_owned());
        meta.output("cidrBlock", Some("10.0.0.0/16"));
        let spec = json!({"none": null, "list": [1, "two"]});
        let packed =
            Resource { meta: meta.clone(), spec: &spec, unverifiable: vec!["image"] }.pack().unwrap();
        assert_eq!((packed.id(), packed.owner()), ("vpc-1", Some("Vpc/shop/\"web\"")));
        let back = packed.unpack().unwrap();
        assert_eq!((back.meta, back.spec, back.unverifiable), (meta, spec, vec!["image"]));
    }
}
