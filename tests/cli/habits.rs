//! What every command does as kubectl would.

use std::process::Command;

use serde_json::{Value, json};

use super::on_a_terminal;
use crate::{
    e2e::specs::*,
    harness::{Outcome, World, binary},
};

#[test]
fn objects_are_selected_by_namespace_label_kind_and_name() {
    let (world, other) = (World::new(), World::new());
    apply_network(&world);
    other.apply("Vpc/far", vpc());
    for (world, object) in [(&world, "Subnet/main"), (&other, "Vpc/far")] {
        world.patch(object, json!({"metadata": {"labels": {"case": other.account}}}));
    }
    let kinds = |line: &str| -> Value {
        let report = world.stayput(&format!("{line} -o json")).json(0);
        report["objects"].as_array().unwrap().iter().map(|object| object["kind"].clone()).collect()
    };
    assert_eq!(kinds("status"), json!(["Vpc", "Subnet"]));
    assert_eq!(kinds("status VPC/Main"), json!(["Vpc"]));
    assert_eq!(kinds("status subnets.aws.stayput.dev"), json!(["Subnet"]));
    assert_eq!(kinds(&format!("-n {} status", other.namespace)), json!(["Vpc"]));
    assert_eq!(kinds(&format!("status -A -l case={}", other.account)), json!(["Subnet", "Vpc"]));

    let kubeconfig = &world.caller("person")["KUBECONFIG"];
    let config: Value = serde_saphyr::from_str(&std::fs::read_to_string(kubeconfig).unwrap()).unwrap();
    let context = config["current-context"].as_str().unwrap();
    assert_eq!(kinds(&format!("status vpc --kubeconfig {kubeconfig} --context {context}")), json!(["Vpc"]));
    for (line, cause) in [
        ("status --context absent", "absent"),
        ("drift vpc/absent", "there is no Vpc/absent in the namespace"),
        ("status -l a=b=c", "expected"),
        ("status --wait -l a=b", "nothing to wait for"),
        ("plan --no-such-flag", "--no-such-flag"),
    ] {
        assert_contains(&world.stayput(line).shown(1), &[cause]);
    }
}

#[test]
fn only_a_terminal_gets_colour_and_a_closed_pipe_is_no_error() {
    let world = World::new();
    world.apply("Vpc/main", vpc());
    assert!(!world.stayput("status").out.contains('\u{1b}'));
    assert_contains(&on_a_terminal(&world, "status", "", &[]), &["\u{1b}[33mVpc/main"]);
    let plain = on_a_terminal(&world, "status", "", &[("NO_COLOR", "1")]);
    assert!(plain.contains("Vpc/main") && !plain.contains('\u{1b}'), "{plain}");

    for line in [&["status"][..], &["crds"], &["completion", "zsh"], &["plan", "--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Outcome::of(world.command(line).stdout(writer)).shown(0), "");
    }
}

#[test]
fn it_completes_in_bash_and_runs_as_a_kubectl_plugin() {
    let world = World::new();
    let script = world.stayput("completion bash").out
        + "\nCOMP_WORDS=(stayput plan --det); COMP_CWORD=2; _stayput stayput --det plan; echo $COMPREPLY";
    std::fs::write(world.scratch("script"), script).unwrap();
    assert_eq!(
        Outcome::of(Command::new("bash").arg(world.scratch("script"))).shown(0),
        "--detailed-exitcode\n"
    );

    std::os::unix::fs::symlink(binary(), world.scratch("kubectl-stayput")).unwrap();
    let path = format!("{}:{}", world.scratch("").display(), std::env::var("PATH").unwrap());
    let mut kubectl = Command::new("kubectl");
    let shown =
        Outcome::of(kubectl.env("PATH", path).args(["stayput", "drift", "-n", &world.namespace])).shown(0);
    assert_contains(&shown, &["no drift"]);
}
