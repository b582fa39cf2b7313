//! A kind's example and its edit, made fit to run in many worlds at once.

use std::{fs, path::Path};

use serde_json::{Value, json};
use stayput::kinds::Driver;

use crate::harness::documents;
use crate::harness::kind_named;

pub struct Example {
    /// Documents of other API groups, such as Secrets.
    pub supplies: Vec<Value>,
    pub prerequisites: Vec<Value>,
    pub subject: Value,
    pub edit: Value,
}

impl Example {
    /// `suffix` goes on every name in AWS, since accounts share bucket names and strangers share accounts.
    pub fn load(kind: &dyn Driver, suffix: &str) -> Self {
        let kind = &**kind.name();
        let file = format!("{}.yaml", kind.to_lowercase());
        let mut all = read(&format!("examples/kinds/{file}"));
        let mut edit = read(&format!("examples/kinds/edits/{file}")).pop().expect("the edit is empty");

        let names: Vec<String> =
            all.iter().filter_map(|document| Some(document["spec"]["name"].as_str()?.to_owned())).collect();
        for document in all.iter_mut().chain([&mut edit]) {
            names.iter().for_each(|name| rename_in_bucket_arns(document, name, suffix));
        }
        let (mut objects, supplies): (Vec<Value>, Vec<Value>) =
            all.into_iter().partition(|document| document["kind"].as_str().and_then(kind_named).is_some());
        for spec in objects.iter_mut().map(|object| &mut object["spec"]) {
            spec["deletionPolicy"] = json!("Delete");
            spec["ifMissing"] = json!("Recreate");
            if let Some(Value::String(name)) = spec.get_mut("name") {
                *name = format!("{name}-{suffix}");
            }
        }
        let subject = objects.pop().expect("the example is empty");
        assert_eq!(subject["kind"], kind, "the last document of examples/kinds/{file} is its subject");
        Self { supplies, prerequisites: objects, subject, edit }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.prerequisites.iter().chain([&self.subject])
    }

    /// For `--kinds`.
    pub fn kinds(&self) -> String {
        Vec::from_iter(self.objects().map(|object| object["kind"].as_str().unwrap())).join(",")
    }

    pub fn edited_subject(&self) -> Value {
        let mut edited = self.subject.clone();
        merge(&mut edited, &self.edit);
        edited
    }
}

pub fn name_of(manifest: &Value) -> String {
    format!("{}/{}", manifest["kind"].as_str().unwrap(), manifest["metadata"]["name"].as_str().unwrap())
}

fn read(path: &str) -> Vec<Value> {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
    documents(&text.unwrap_or_else(|error| panic!("every kind needs a file like {path}: {error}")))
}

/// A bucket's policy has to name the bucket.
fn rename_in_bucket_arns(value: &mut Value, name: &str, suffix: &str) {
    let mut text = value.to_string();
    for end in ["\"", "/", "\\\""] {
        text = text.replace(&format!(":s3:::{name}{end}"), &format!(":s3:::{name}-{suffix}{end}"));
    }
    *value = serde_json::from_str(&text).unwrap();
}

/// RFC 7386.
pub fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(patch) = patch else { return target.clone_from(patch) };
    let mut members = target.as_object().cloned().unwrap_or_default();
    for (key, value) in patch {
        if value.is_null() {
            members.remove(key);
        } else {
            merge(members.entry(key).or_insert(Value::Null), value);
        }
    }
    *target = Value::Object(members);
}
