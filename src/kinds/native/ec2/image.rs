//! A machine image, given by ID or by a search.

use aws_sdk_ec2::types::{self as sdk, Filter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::launch::BlockDeviceMapping;
use crate::{
    aws::{Aws, OrMissing},
    plan::{Failure, FailureClass},
};

pub const PATH: &str = "image";
/// The device names that AWS reserves for root disks.
const ROOT_DEVICES: [&str; 2] = ["/dev/sda1", "/dev/xvda"];
/// In the memo: a value that is new for each sweep.
const SWEEP: &str = "image sweep";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.id) ? !has(self.owner) && !has(self.name) : has(self.owner) && has(self.name)",
    "message": "give either id, or both owner and name",
}]))]
pub struct Image {
    /// The ID of one image.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    id: Option<String>,
    /// Whose images to search: an account ID in quotes, self, or an alias such as amazon. Anyone can publish an image of any name, so a search needs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), pattern(r"^([0-9]{12}|[a-z][a-z-]*)$"))]
    owner: Option<String>,
    /// The name to search for, with * and ? as wildcards. The newest match is used, and a newer one later is not drift.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    name: Option<String>,
}

/// What never changes about an image.
#[derive(Serialize, Deserialize)]
struct Details {
    name: String,
    owner_id: Option<String>,
    owner_alias: Option<String>,
}

impl Image {
    pub fn with_id(id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), owner: None, name: None }
    }

    /// The image's ID, which for a search is that of the newest match.
    pub async fn resolve(&self, aws: &Aws) -> Result<String, Failure> {
        let rejected = |message: String| Failure::new(FailureClass::Rejected, message);
        if let Some(id) = &self.id {
            return Ok(id.clone());
        }
        let (owner, name) = self
            .search()
            .ok_or_else(|| rejected("spec.image: give either id, or both owner and name".into()))?;
        let filter = |key, value| Filter::builder().name(key).values(value).build();
        let call = aws
            .ec2
            .describe_images()
            .owners(owner)
            .filters(filter("name", name))
            .filters(filter("state", "available"));
        let page = |token| call.clone().set_next_token(token).send();
        let mut images =
            aws.read_pages("ec2:DescribeImages", page, |page| (page.images, page.next_token)).await?;
        // An image that `describe` would not accept afterwards must never be launched.
        images.retain(|image| self.matches(&Details::of(image), aws.account()));
        newest(images).ok_or_else(|| {
            rejected(format!(
                "spec.image: no available image of owner {owner} in {} has a name like {name:?}",
                aws.region()
            ))
        })
    }

    /// The image `id`, worded as `wanted` if it satisfies that search. Once it is deregistered
    /// nobody can tell, which is noted in `unverifiable`.
    pub async fn describe(
        aws: &Aws,
        id: &str,
        wanted: Option<&Self>,
        unverifiable: &mut Vec<&'static str>,
    ) -> Result<Self, Failure> {
        // A template may hold a `resolve:ssm:` parameter in place of an ID.
        if let Some(wanted) = wanted.filter(|wanted| wanted.search().is_some() && id.starts_with("ami-")) {
            match aws.memo().get_or_read(format!("image {id}"), Details::read(aws, id)).await? {
                Some(details) if wanted.matches(&details, aws.account()) => return Ok(wanted.clone()),
                Some(_) => {}
                None => unverifiable.push(PATH),
            }
        }
        Ok(Self::with_id(id))
    }

    fn search(&self) -> Option<(&str, &str)> {
        self.owner.as_deref().zip(self.name.as_deref())
    }

    fn matches(&self, details: &Details, account: &str) -> bool {
        self.search().is_some_and(|(owner, name)| {
            let owner = Some(if owner == "self" { account } else { owner });
            (details.owner_id.as_deref() == owner || details.owner_alias.as_deref() == owner)
                && WildMatch::new(name).matches(&details.name)
        })
    }
}

impl Details {
    fn of(image: &sdk::Image) -> Self {
        Self {
            name: image.name().unwrap_or_default().to_owned(),
            owner_id: image.owner_id.clone(),
            owner_alias: image.image_owner_alias.clone(),
        }
    }

    async fn read(aws: &Aws, id: &str) -> Result<Option<Self>, Failure> {
        Ok(read(aws, id).await?.as_ref().map(Self::of))
    }
}

async fn read(aws: &Aws, id: &str) -> Result<Option<sdk::Image>, Failure> {
    let call = aws.ec2.describe_images().image_ids(id).include_deprecated(true).include_disabled(true);
    let answer = aws.read("ec2:DescribeImages", call.send()).await;
    let answer = answer.or_missing("InvalidAMIID.NotFound").or_missing("InvalidAMIID.Unavailable")?;
    Ok(answer.flatten().and_then(|answer| answer.images?.into_iter().next()))
}

/// Makes the next routine refresh ask again whether each image can be launched.
pub fn begin_sweep(aws: &Aws) {
    aws.memo().remember(SWEEP.to_owned(), &fastrand::u32(..));
}

/// Whether the image is still there to launch. A sweep asks once for all templates that share it.
pub async fn can_launch(aws: &Aws, id: &str) -> Result<bool, Failure> {
    // A template may hold a `resolve:ssm:` parameter in place of an ID.
    if !id.starts_with("ami-") {
        return Ok(true);
    }
    let _turn = if aws.is_routine() { Some(aws.memo().shared_read.lock().await) } else { None };
    let (key, sweep) = (format!("image state {id}"), aws.memo().recall::<u32>(SWEEP));
    if let Some((known_in, answer)) = aws.memo().recall::<(Option<u32>, bool)>(&key)
        && aws.is_routine()
        && known_in == sweep
    {
        return Ok(answer);
    }
    let state = read(aws, id).await?.and_then(|image| image.state);
    let answer = matches!(state, Some(sdk::ImageState::Available | sdk::ImageState::Pending));
    aws.memo().remember(key, &(sweep, answer));
    Ok(answer)
}

/// Refuses a disk under the root name of other images. It would be a second, empty disk, which can keep
/// the instance from booting.
pub async fn check_root_device(aws: &Aws, id: &str, devices: &[BlockDeviceMapping]) -> Result<(), Failure> {
    let names = devices.iter().filter(|it| it.ebs.snapshot_id.is_none()).map(|it| it.device_name.as_str());
    let names = Vec::from_iter(names.filter(|name| ROOT_DEVICES.contains(name)));
    if names.is_empty() || !id.starts_with("ami-") {
        return Ok(());
    }
    let root = read(aws, id).await?.and_then(|image| image.root_device_name);
    match root.and_then(|root| Some((*names.iter().find(|&&name| name != root)?, root))) {
        Some((name, root)) => {
            let message = format!("spec.blockDeviceMappings: the root device of {id} is {root}, not {name}");
            Err(Failure::new(FailureClass::Rejected, message))
        }
        None => Ok(()),
    }
}

/// Ties are broken so that a replayed create picks the same image, whatever the listing's order.
fn newest(images: Vec<sdk::Image>) -> Option<String> {
    images.into_iter().map(|image| (image.creation_date, image.name, image.image_id)).max()?.2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_needs_both_its_owner_and_its_name_to_match() {
        let details = Details {
            name: "al2023-ami-2023.6-x86_64".into(),
            owner_id: Some("111111111111".into()),
            owner_alias: Some("amazon".into()),
        };
        for (owner, name, account, expected) in [
            ("amazon", "al2023-ami-2023*-x86_64", "2", true),
            ("111111111111", "al202?-*", "2", true),
            ("self", "*", "111111111111", true),
            ("self", "*", "2", false),
            ("aws-marketplace", "*", "2", false),
            ("amazon", "al2023", "2", false),
        ] {
            let search = Image { id: None, owner: Some(owner.into()), name: Some(name.into()) };
            assert_eq!(search.matches(&details, account), expected, "{owner} {name}");
        }
    }

    #[test]
    fn the_newest_image_wins_in_any_order() {
        let image = |id, date| sdk::Image::builder().image_id(id).creation_date(date).build();
        let mut images =
            vec![image("ami-9", "2025-01-01"), image("ami-1", "2026-01-01"), image("ami-2", "2026-01-01")];
        assert_eq!(newest(images.clone()).as_deref(), Some("ami-2"));
        images.reverse();
        assert_eq!(newest(images).as_deref(), Some("ami-2"));
    }
}
