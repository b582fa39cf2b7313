//! The CustomResourceDefinitions, and what kubectl makes of them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Command,
};

use serde_json::{Value, json};

use super::specs::*;
use crate::harness::all_kinds;
use crate::harness::{World, binary, documents, manifest};

fn files(directory: &Path) -> BTreeMap<String, String> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn checked_in_files_match_the_types() {
    let fresh = tempfile::tempdir().unwrap();
    assert!(
        Command::new(binary()).args(["crds", "--output-dir"]).arg(fresh.path()).status().unwrap().success()
    );
    let (fresh, checked_in) = (files(fresh.path()), files(Path::new("crds")));
    let stale: BTreeSet<_> = fresh
        .keys()
        .chain(checked_in.keys())
        .filter(|&name| fresh.get(name) != checked_in.get(name))
        .collect();
    assert!(stale.is_empty(), "run `cargo run -- crds --output-dir crds` to renew {stale:?}");
}

fn undescribed(schema: &Value, path: &str, found: &mut Vec<String>) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        if field["description"].as_str().is_none_or(str::is_empty) {
            found.push(path.clone());
        }
        for nested in [field, &field["items"], &field["additionalProperties"]] {
            undescribed(nested, &path, found);
        }
    }
}

#[test]
fn every_field_has_a_description() {
    let printed = Command::new(binary()).arg("crds").output().unwrap().stdout;
    let definitions = documents(&String::from_utf8(printed).unwrap());
    assert_eq!(definitions.len(), all_kinds().len() + ["Account", "ControllerInfo"].len());
    let mut found = Vec::new();
    for definition in &definitions {
        let schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        assert!(schema["description"].is_string() && schema["properties"].is_object());
        undescribed(schema, definition["spec"]["names"]["kind"].as_str().unwrap(), &mut found);
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn object_that_no_controller_has_seen_has_observed_generation_minus_one() {
    let world = World::new();
    for object in world.apply_file(WEB) {
        assert_eq!(world.get(&object)["status"], json!({"observedGeneration": -1}), "{object}");
    }
}

#[test]
fn kubectl_get_shows_id_readiness_drift_and_age() {
    let world = World::new();
    let _controller = world.start();
    world.apply("Vpc/main", vpc());
    world.await_ready("Vpc/main");

    let table = world.kubectl(&["get", "stayput"]);
    let mut rows = table.lines().map(str::split_whitespace);
    let row: BTreeMap<&str, &str> = rows.next().unwrap().zip(rows.next().unwrap()).collect();
    let id = world.resource_of("Vpc/main").id;
    assert_eq!([row["ID"], row["READY"], row["DRIFTED"]], [&id, "True", "False"], "{table}");
    assert!(row["AGE"].starts_with(|first: char| first.is_ascii_digit()), "{table}");
}

#[test]
fn a_field_that_server_side_apply_empties_is_stored_as_empty() {
    let world = World::new();
    let disk = json!({"deviceName": "/dev/xvda", "ebs": {"volumeSize": 8}});
    let full = json!({"tags": {"a": "b"}, "keyPair": {"name": "a"}, "blockDeviceMappings": [disk]});
    let empty = json!({"tags": {}, "keyPair": {}, "blockDeviceMappings": []});
    for spec in [full, empty] {
        world.apply("LaunchTemplate/web", spec.clone());
        assert_eq!(world.get("LaunchTemplate/web")["spec"], spec);
    }
    let twice = manifest("LaunchTemplate/web", json!({"blockDeviceMappings": [disk, disk]}));
    assert_contains(&world.try_apply(&twice).unwrap_err(), &["each deviceName may be given once"]);
}
