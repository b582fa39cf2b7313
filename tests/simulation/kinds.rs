//! Four small kinds, one for each way in which AWS identifies a resource and treats a token.

use serde_json::{Value, json};
use stayput::{
    api::{IfMissing, Ref},
    kinds::{Model, Resolved},
    plan::{Fields, Identity, KindInfo, RefKind, Reference},
};

pub struct Toy(KindInfo);

pub const NET: &str = "Net";
pub const SERVER: &str = "Server";
pub const TEMPLATE: &str = "Template";
pub const STORE: &str = "Store";

pub const ALL: [&dyn Model; 4] = [
    &toy(NET, Identity::Id, false),
    &toy(SERVER, Identity::Id, true),
    &toy(TEMPLATE, Identity::IdAndName, true),
    &toy(STORE, Identity::Name, false),
];

const fn toy(name: &'static str, identity: Identity, takes_token: bool) -> Toy {
    let if_missing = IfMissing::Recreate;
    Toy(KindInfo {
        name,
        plural: name,
        description: "",
        identity,
        global: false,
        takes_token,
        holds_data: false,
        if_missing,
        ..KindInfo::USUAL
    })
}

pub fn info(kind: &str) -> KindInfo {
    ALL.iter().map(|model| model.info()).find(|info| info.name == kind).unwrap()
}

/// `shape` is fixed, `size` changes in place, and a Server stands in a Net.
pub fn fields(spec: &Value) -> Fields {
    let mut fields = Fields::default();
    fields.set("shape", &spec["shape"]).fixed();
    fields.set("size", &spec["size"]);
    if let Some(id) = spec["netId"].as_str() {
        fields.reference("net", &Ref::to_id(id)).fixed();
    } else if let Some(name) = spec["net"].as_str() {
        fields.reference("net", &Ref::to_name(name)).fixed();
    }
    fields
}

fn net_of(spec: &Value) -> Option<Reference> {
    let name = spec["net"].as_str()?.to_owned();
    Some(Reference { kind: NET, name, namespace: None, need: RefKind::Id, at_create: true })
}

impl Model for Toy {
    fn info(&self) -> KindInfo {
        self.0
    }

    fn schema(&self) -> Value {
        json!({"properties": {"shape": {}, "size": {}, "net": {}}})
    }

    fn references(&self, spec: &Value) -> Result<Vec<Reference>, String> {
        Ok(Vec::from_iter(net_of(spec)))
    }

    fn resolve(&self, spec: &Value, known: &Resolved<'_>) -> Result<(Value, Fields), String> {
        let net_id = net_of(spec).and_then(|net| known.target(&net)?.id.clone());
        let resolved =
            json!({"shape": spec["shape"], "size": spec["size"], "net": spec["net"], "netId": net_id});
        let fields = fields(&resolved);
        Ok((resolved, fields))
    }
}
