//! Changing the size and speed of a volume, whether it is a Volume or an Instance's disk.

use aws_sdk_ec2::types::VolumeModificationState::{Modifying, Optimizing};

use super::{describe::with, launch::Ebs};
use crate::{
    aws::Aws,
    plan::{Failure, FailureClass},
};

const GP3: [&str; 2] = ["gp3", "gp3a"];
const LEAST_GP3_IOPS: i32 = 3000;
const LEAST_GP3_THROUGHPUT: i32 = 125;

/// Gives the volume what `wanted` sets, in one call: AWS allows only four a day.
pub async fn modify(aws: &Aws, id: &str, present: &Ebs, wanted: &Ebs) -> Result<(), Failure> {
    let request = request(present, wanted);
    if request == Ebs::default() {
        return Ok(());
    }
    let (size, kind) = (present.volume_size.unwrap_or_default(), present.volume_type.as_deref());
    let standing = format!("{id} is {size} GiB of {}", kind.unwrap_or_default());
    if let Some(smaller) = request.volume_size.filter(|&wanted| wanted < size) {
        let message =
            format!("{standing}, and AWS cannot shrink a volume to {smaller} GiB; ask for {size} or more");
        return Err(Failure::new(FailureClass::Rejected, message));
    }
    if let Some(state) = unfinished_modification(aws, id).await? {
        let message = format!("{standing}; waiting for its last modification, which is still {state}");
        return Err(Failure::new(FailureClass::InProgress, message));
    }
    let call = aws
        .ec2
        .modify_volume()
        .volume_id(id)
        .set_size(request.volume_size)
        .set_volume_type(request.volume_type.as_deref().map(Into::into))
        .set_iops(request.iops)
        .set_throughput(request.throughput);
    let answer = aws.write("ec2:ModifyVolume", call.send()).await;
    answer
        .map(drop)
        .map_err(|failure| Failure { message: format!("{standing}: {}", failure.message), ..failure })
}

fn request(present: &Ebs, wanted: &Ebs) -> Ebs {
    let moved = |wanted: Option<i32>, present| wanted.filter(|_| wanted != present);
    let mut request = Ebs {
        volume_size: moved(wanted.volume_size, present.volume_size),
        volume_type: wanted.volume_type.clone().filter(|_| wanted.volume_type != present.volume_type),
        iops: moved(wanted.iops, present.iops),
        throughput: moved(wanted.throughput, present.throughput),
        ..Ebs::default()
    };
    // A new type that comes without IOPS falls back to that type's default.
    if request.volume_type.is_some() && request.takes_iops() {
        let least = if request.is_one_of(&GP3) { LEAST_GP3_IOPS } else { 0 };
        request.iops = wanted.iops.or(present.iops.map(|iops| iops.max(least)));
    }
    // The same goes for throughput, of which gp3 allows a quarter of a MiB for each operation.
    if request.is_one_of(&GP3) {
        let most = request.iops.unwrap_or(LEAST_GP3_IOPS) / 4;
        let carried = throughput_of(present).map(|present| present.min(most));
        request.throughput = wanted.throughput.or(carried.filter(|&it| it > LEAST_GP3_THROUGHPUT));
    }
    request
}

/// The MiB a second that a volume can reach, by AWS's figures for its type. AWS matches gp2 by itself.
fn throughput_of(volume: &Ebs) -> Option<i32> {
    let per_tib = |rate: i32, most| Some((volume.volume_size?.saturating_mul(rate) / 1024).min(most));
    match volume.volume_type.as_deref()? {
        "io1" if volume.iops? <= 32_000 => Some((volume.iops? / 4).min(500)),
        "io1" | "io2" | "io2a" => Some((volume.iops? / 4).min(1000)),
        "st1" => per_tib(250, 500),
        "sc1" => per_tib(80, 250),
        _ => volume.throughput,
    }
}

async fn unfinished_modification(aws: &Aws, id: &str) -> Result<Option<String>, Failure> {
    let call = aws.ec2.describe_volumes_modifications().set_filters(with("volume-id", id));
    let page = |token| call.clone().set_next_token(token).send();
    let all = aws
        .read_pages("ec2:DescribeVolumesModifications", page, |page| {
            (page.volumes_modifications, page.next_token)
        })
        .await?;
    let mut states = all.into_iter().filter_map(|modification| modification.modification_state);
    Ok(states.find(|state| matches!(state, Modifying | Optimizing)).map(|state| state.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_type_keeps_the_iops_that_it_can_take() {
        let disk = |kind: &str, iops| Ebs { volume_type: Some(kind.into()), iops, ..Ebs::default() };
        for (present, wanted, sent) in [
            (disk("io1", Some(4000)), disk("gp3", Some(4000)), Some(4000)),
            (disk("io1", Some(4000)), disk("gp3", None), Some(4000)),
            (disk("io1", Some(100)), disk("gp3", None), Some(3000)),
            (disk("io1", Some(4000)), disk("gp2", None), None),
            (disk("gp2", None), disk("gp3", None), None),
        ] {
            assert_eq!(request(&present, &wanted).iops, sent);
        }
    }

    #[test]
    fn a_move_to_gp3_keeps_the_throughput_that_the_volume_had() {
        let disk = |kind: &str, size, iops, throughput| Ebs {
            volume_type: Some(kind.into()),
            volume_size: size,
            iops,
            throughput,
            ..Ebs::default()
        };
        let gp3 = disk("gp3", None, None, None);
        for (present, wanted, sent) in [
            (disk("io1", Some(100), Some(4000), None), &gp3, Some(500)),
            (disk("io2", Some(100), Some(1000), None), &gp3, Some(250)),
            (disk("io2", Some(100), Some(100), None), &gp3, None),
            (disk("io2", Some(100), Some(16_000), None), &disk("gp3", None, Some(3000), None), Some(750)),
            (disk("st1", Some(1024), None, None), &gp3, Some(250)),
            (disk("gp3a", Some(100), Some(3000), Some(400)), &gp3, Some(400)),
            (disk("io1", Some(100), Some(4000), None), &disk("gp3", None, None, Some(125)), Some(125)),
            (disk("gp2", Some(100), None, None), &gp3, None),
        ] {
            assert_eq!(request(&present, wanted).throughput, sent, "{present:?}");
        }
    }
}
