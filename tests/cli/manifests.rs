//! How `stayput plan` finds and reads manifests.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    e2e::specs::*,
    harness::{Outcome, World, manifest},
};

const VPC: &str = "apiVersion: aws.stayput.dev/v1alpha1\nkind: Vpc\n";

fn plan(world: &World, files: &[(&str, &str)], arguments: &str) -> Outcome {
    for (name, text) in files {
        fs::create_dir_all(world.scratch(name).parent().unwrap()).unwrap();
        fs::write(world.scratch(name), text).unwrap();
    }
    let mut command = world.command(&["plan", "--cluster-name", "prod"]);
    Outcome::of(command.args(arguments.split_whitespace()).current_dir(world.scratch("")))
}

#[test]
fn a_directory_is_read_as_kubectl_reads_it() {
    let world = World::new();
    let anchored = format!(
        "\u{feff}# two\n---\n---\n{VPC}metadata: {{name: a, labels: &team {{team: web}}}}\n\
         spec: {{cidrBlock: 10.0.0.0/16, enableDnsSupport: yes, tags: *team}}\n---\napiVersion: apps/v1\nkind: Deployment\n"
    );
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [manifest("Vpc/b", vpc())]}).to_string();
    let deeper = manifest("Vpc/c", vpc()).to_string();
    let files = [
        ("all/a.yaml", &*anchored.replace('\n', "\r\n")),
        ("all/b.json", &list),
        ("all/empty.yml", ""),
        ("all/README.md", "not: [yaml"),
        ("all/deeper/c.yaml", &deeper),
    ];
    assert_snapshot!("directory", plan(&world, &files, "-f all").shown(0));
    assert_eq!(plan(&world, &[], "-Rf all -o json").json(0)["summary"], json!({"create": 3}));
}

#[test]
fn a_fault_names_the_file_the_document_and_the_field() {
    let world = World::new();
    let good = format!("{VPC}metadata: {{name: good}}\nspec: {{cidrBlock: 10.0.0.0/16}}\n---\n");
    let faults = [
        format!(
            "{VPC}metadata: {{name: a}}\nspec: {{cidrBlock: ten}}\n---\n{VPC}metadata: {{name: b}}\nspec: {{cidrBlok: x}}"
        ),
        format!("{VPC}metadata: {{name: a}}\nspec: {{cidrBlock: 10.0.0.0/16, ignoreFields: [colour]}}"),
        format!("{VPC}metadata: {{name: a, namespace: other}}"),
        format!("{VPC}metadata: {{name: ../secrets}}"),
        format!("{VPC}metadata: {{name: 12}}"),
        format!("{VPC}spec: {{"),
        VPC.to_owned(),
        VPC.replace("Vpc", "VPC"),
        VPC.replace("v1alpha1", "v2"),
        "just text".to_owned(),
    ];
    let shown =
        faults.map(|fault| plan(&world, &[("web.yaml", &format!("{good}{fault}"))], "-f web.yaml").shown(1));
    assert_snapshot!("faults", shown.join("\n"));

    let files = [("empty.yaml", "# nothing\n"), ("bare/README.md", ""), ("huge.yaml", &" ".repeat(33 << 20))];
    let shown = ["empty.yaml", "bare", "absent.yaml", "huge.yaml"]
        .map(|path| plan(&world, &files, &format!("-f {path}")).shown(1));
    assert_snapshot!("unreadable", shown.concat());
}

#[test]
fn a_namespace_may_come_along_with_its_objects() {
    let world = World::new();
    let namespace = format!("future-{}", world.account);
    let text = format!("{VPC}metadata: {{name: a}}\nspec: {{cidrBlock: 10.0.0.0/16}}\n");
    let both = format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {namespace}}}\n---\n{text}");
    let files = [("alone.yaml", &*text), ("both.yaml", &*both)];
    assert_contains(
        &plan(&world, &files, &format!("-f alone.yaml -n {namespace}")).shown(1),
        &["namespaces", "not found"],
    );
    let planned = plan(&world, &[], &format!("-f both.yaml -n {namespace} -o json")).json(0);
    assert_eq!(
        [&planned["objects"][0]["namespace"], &planned["objects"][0]["action"]],
        [&namespace, "create"]
    );
}
