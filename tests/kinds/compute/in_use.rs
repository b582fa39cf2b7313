//! What instances and groups rely on, and AWS would let go from under them.

use aws_sdk_autoscaling::types::LaunchTemplateSpecification;
use aws_sdk_ec2::types::IamInstanceProfileSpecification;

use super::*;

const PROFILE: &str = "InstanceProfile/web";

#[test]
fn an_instance_is_given_the_profile_that_was_made_again_under_its_name() {
    let world = World::new();
    let _controller = world.start();
    network(&world);
    apply_profile(&world, "web");
    let id = ready(&world, "Instance/web", instance(json!({"instanceProfile": named("web")})));
    let held = || read_instance(&world, &id).iam_instance_profile.unwrap().id.unwrap();
    let (first, iam) = (held(), aws_sdk_iam::Client::new(&world.aws_config()));
    world.edit(PROFILE, json!({"suspend": true}));
    world.await_condition(PROFILE, stayput::api::ConditionType::Drifted, "Suspended");
    let role = world.await_ready("IamRole/web");
    block_on(iam.remove_role_from_instance_profile().instance_profile_name("web").role_name(role).send())
        .unwrap();
    block_on(iam.delete_instance_profile().instance_profile_name("web").send()).unwrap();
    world.edit(PROFILE, json!({"suspend": false}));

    world.eventually("another association", || held() != first);
    let profile = block_on(iam.get_instance_profile().instance_profile_name("web").send()).unwrap();
    assert_eq!(held(), profile.instance_profile.unwrap().instance_profile_id);
    world.await_all_ready();
    world.assert_quiet();
}

#[test]
fn a_profile_and_its_role_wait_for_an_instance_that_no_object_manages() {
    let world = World::new();
    let _controller = world.start();
    apply_profile(&world, "web");
    let server = launch_by_hand(&world, &network(&world), None);
    world.await_all_ready();
    let profile = IamInstanceProfileSpecification::builder().name("web").build();
    let call =
        world.ec2().associate_iam_instance_profile().instance_id(&server).iam_instance_profile(profile);
    block_on(call.send()).unwrap();

    let mark = world.mark();
    world.delete(PROFILE);
    world.delete("IamRole/web");
    await_message(&world, PROFILE, &["still used by", &server]);
    world.assert_no_aws_writes_since(mark);
    block_on(world.ec2().terminate_instances().instance_ids(&server).send()).unwrap();
    world.await_gone("IamRole/web");
}

#[test]
fn a_template_keeps_the_version_of_a_group_that_no_object_manages_and_waits_for_it() {
    let world = World::new();
    let _controller = start_patiently(&world);
    let (web, subnet) = ("LaunchTemplate/web", network(&world));
    let id = ready(&world, web, template(json!({})));
    world.control::<Value>("POST", &format!("templates/{id}/versions?count=1003"), json!({}));
    let pinned = LaunchTemplateSpecification::builder().launch_template_id(&id).version("2").build();
    let call = autoscaling(&world)
        .create_auto_scaling_group()
        .auto_scaling_group_name("theirs")
        .min_size(0)
        .max_size(1);
    block_on(call.launch_template(pinned).vpc_zone_identifier(subnet).send()).unwrap();

    edit(&world, web, json!({"instanceType": "t3.large"}));
    let pruned = world.calls_to("DeleteLaunchTemplateVersions").remove(0).params;
    let pruned = pruned
        .iter()
        .filter(|(name, _)| name.starts_with("LaunchTemplateVersion."))
        .map(|(_, number)| number);
    assert_eq!(Vec::from_iter(pruned), ["3", "4"]);

    world.delete(web);
    await_message(&world, web, &["still used by the Auto Scaling group theirs"]);
    block_on(autoscaling(&world).delete_auto_scaling_group().auto_scaling_group_name("theirs").send())
        .unwrap();
    world.await_gone(web);
}
