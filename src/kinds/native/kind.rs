//! What a kind has to say for itself. It knows nothing of finalizers, conditions or retries.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    api::{AppliedByPath, Ref, Tags, ValueFrom},
    aws::Aws,
    kinds::{
        driver::Permissions,
        events::Events,
        resource::{Create, Proposal, Resource, Update},
    },
    plan::{Capabilities, Failure, Fields, Traffic, diff::fields::top_level},
};

pub trait Kind: Send + Sync + 'static {
    /// The kind's own spec fields. A resource that is read is turned back into one of these.
    type Spec: Clone + Serialize + DeserializeOwned + JsonSchema + Send + Sync;

    const INFO: KindInfo;
    const CAPABILITIES: Capabilities;
    const LISTING: Listing = Listing::ByTag;
    const EVENTS: Events;
    const PERMISSIONS: Permissions;
    /// The top-level fields in which an `arnOf` or a `valueOf` has to be known before the create call.
    const ARNS_AT_CREATE: &'static [&'static str] = &[];

    /// Every key that `status.outputs` may have, and what it means.
    const OUTPUTS: &'static [(&'static str, &'static str)] = &[];
    /// The outputs that move whenever a setting is edited, and that other objects follow.
    const FOLLOWED_OUTPUTS: &'static [&'static str] = &[];

    /// Lays a spec out for the diff, in one canonical spelling, and says which fields are fixed.
    /// A kind with a name in AWS puts it at the path `name`.
    fn fields(spec: &Self::Spec, fields: &mut Fields);

    /// What a new resource has in each list, policy and block. One that leaves the spec goes back to that.
    /// `applied` is for a field whose way back depends on what it was set to.
    fn initial(_applied: &AppliedByPath) -> Value {
        json!({})
    }

    /// Every reference in the spec, for the engine to resolve in place.
    fn ref_slots(_spec: &mut Self::Spec) -> Vec<RefSlot<'_>> {
        Vec::new()
    }

    /// Every value that comes from a Secret, for the engine to fill in.
    fn secrets(_spec: &mut Self::Spec) -> Vec<&mut ValueFrom> {
        Vec::new()
    }

    /// Imposes the permissions boundary of the object's Account.
    fn apply_boundary(_spec: &mut Self::Spec, _boundary_arn: &str) {}

    /// Refuses what the schema cannot see and AWS is known to refuse. The error names the field.
    fn check(_spec: &Self::Spec) -> Result<(), String> {
        Ok(())
    }

    /// What, apart from its name, would keep a replacement from existing beside the present resource.
    fn conflict(_present: &Self::Spec, _wanted: &Self::Spec) -> Option<String> {
        None
    }

    /// The top-level fields that a replacement takes over where the spec leaves them to others.
    /// `present` may be adjusted so that they suit the new resource.
    fn portable(_present: &mut Resource<Self::Spec>, _wanted: &Self::Spec) -> Vec<&'static str> {
        Vec::new()
    }

    /// A field that the spec leaves to others, and that a replacement needs but cannot take over.
    fn unportable(_present: &Self::Spec, _wanted: &Self::Spec) -> Option<&'static str> {
        None
    }

    /// Emits the resources that match, with all that a listing tells. Unknown IDs are left out.
    fn list(
        aws: &Aws,
        query: Query<'_>,
        emit: Emit<'_, Self::Spec>,
    ) -> impl Future<Output = Result<(), Failure>> + Send;

    /// For `Listing::ByName`: the name of every resource in the region.
    fn names(_aws: &Aws) -> impl Future<Output = Result<Vec<String>, Failure>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Words a listed value as `wanted` does where both mean the same.
    fn align(_resource: &mut Resource<Self::Spec>, _wanted: Option<&Self::Spec>) {}

    /// Fills in what AWS only gives one resource at a time, as far as `wanted` manages it, and in its
    /// words. `None` reads everything. It is never called for a kind that is `listed_whole`.
    fn inspect(
        _aws: &Aws,
        _resource: &mut Resource<Self::Spec>,
        _wanted: Option<&Self::Spec>,
    ) -> impl Future<Output = Result<(), Failure>> + Send {
        async { Ok(()) }
    }

    /// Reads only the `access_fields` of these resources, as far as each spec manages them.
    /// Both sides go by ID, and one that is gone is left out.
    fn read_access(
        _aws: &Aws,
        _wanted: BTreeMap<String, Self::Spec>,
    ) -> impl Future<Output = Result<BTreeMap<String, Self::Spec>, Failure>> + Send {
        async { Ok(BTreeMap::new()) }
    }

    /// For a kind that carries traffic: what this write would do to it.
    fn traffic(
        _aws: &Aws,
        _present: &Resource<Self::Spec>,
        _write: Proposal<'_>,
    ) -> impl Future<Output = Option<Traffic>> + Send {
        async { None }
    }

    /// Settles what the spec leaves open, such as an image search, so that the result alone
    /// decides the create request.
    fn prepare(_aws: &Aws, spec: Self::Spec) -> impl Future<Output = Result<Self::Spec, Failure>> + Send {
        async { Ok(spec) }
    }

    /// Makes the resource, with its tags, in exactly one call, and returns its ID.
    fn create(
        aws: &Aws,
        create: Create<'_, Self::Spec>,
    ) -> impl Future<Output = Result<String, Failure>> + Send;

    /// Paths with the same batch reach `update` together. One batch failing stops no other.
    fn batch(path: &str) -> &str {
        top_level(path)
    }

    /// Whether a write to the rest of its batch also sends this path's value as it was read. A change
    /// to it that reads have yet to show is then made again with that write, which would undo it.
    fn is_carried_along(_path: &str) -> bool {
        false
    }

    /// Refuses a batch that the spec itself forbids. It asks AWS nothing, so `stayput plan` can run it.
    fn validate_update(_update: &Update<'_, Self::Spec>) -> Result<(), Failure> {
        Ok(())
    }

    /// For `stayput import`: takes out of a spec what is not the user's to pin.
    fn for_import(_resource: &mut Resource<Self::Spec>) -> LeftOut {
        Ok(Vec::new())
    }

    /// Makes one batch of changes. Tags and fixed fields never arrive here.
    fn update(aws: &Aws, update: Update<'_, Self::Spec>) -> impl Future<Output = Result<(), Failure>> + Send;

    /// Sets and removes the given tags, and keeps all others.
    fn tag(aws: &Aws, id: &str, edit: &TagEdit) -> impl Future<Output = Result<(), Failure>> + Send;

    /// Asks AWS to delete the resource. "Not found" is an error here too: it may be read lag.
    /// `spec` is `None` when it cannot be parsed, and its references may be unresolved.
    fn delete(
        aws: &Aws,
        id: &str,
        spec: Option<&Self::Spec>,
    ) -> impl Future<Output = Result<(), Failure>> + Send;
}

pub struct KindInfo {
    pub name: &'static str,
    pub plural: &'static str,
    /// What `kubectl explain` says of the kind.
    pub description: &'static str,
}

/// The fields that were left out, each with why; or why the whole resource is.
pub type LeftOut = Result<Vec<&'static str>, &'static str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// AWS filters by tag and returns whole resources.
    ByTag,
    /// AWS lists names only: `list` is asked for IDs alone, and reads them one by one.
    ByName,
}

#[derive(Clone, Copy, Debug)]
pub enum Query<'a> {
    /// Resources with all of these tags. For EC2, a key that is repeated may have any of its values.
    Tags(&'a [(&'a str, &'a str)]),
    /// Never empty, and never more than one filter can hold.
    Ids(&'a [String]),
}

/// Takes each resource of a listing as it comes, so that a large one is never held whole.
pub type Emit<'a, Spec> = &'a mut (dyn FnMut(Resource<Spec>) -> Result<(), Failure> + Send);

pub struct RefSlot<'a> {
    pub kind: &'static str,
    pub target: &'a mut Ref,
    /// Whether the create call needs it.
    pub at_create: bool,
    pub attachment: bool,
    /// One of the target's `status.outputs`, and where to put it.
    pub output: Option<(&'static str, &'a mut Option<String>)>,
}

impl<'a> RefSlot<'a> {
    pub fn at_create(kind: &'static str, target: &'a mut Ref) -> Self {
        Self { kind, target, at_create: true, attachment: false, output: None }
    }

    pub fn afterwards(kind: &'static str, target: &'a mut Ref) -> Self {
        Self { kind, target, at_create: false, attachment: false, output: None }
    }

    /// For a target that this resource is attached to and can do without, so it does not hold up its deletion.
    pub fn attached_to(kind: &'static str, target: &'a mut Ref) -> Self {
        Self { attachment: true, ..Self::afterwards(kind, target) }
    }

    /// Also fills `slot` with the target's output of this name, and follows it when it changes.
    pub fn with_output(self, name: &'static str, slot: &'a mut Option<String>) -> Self {
        Self { output: Some((name, slot)), ..self }
    }
}

#[derive(Clone, Debug, Default)]
pub struct TagEdit {
    pub set: Tags,
    pub remove: Vec<String>,
}

impl TagEdit {
    /// Sets before it removes, so that a refusal leaves the old tags. Removal goes first only to make
    /// room, or where AWS may take a key that is set and one that is removed for the same.
    pub async fn apply<Set, Remove>(
        &self,
        set: impl Fn() -> Set,
        remove: impl Fn() -> Remove,
    ) -> Result<(), Failure>
    where
        Set: Future<Output = Result<(), Failure>>,
        Remove: Future<Output = Result<(), Failure>>,
    {
        match (self.set.is_empty(), self.remove.is_empty()) {
            (true, true) => return Ok(()),
            (true, false) => return remove().await,
            (false, true) => return set().await,
            (false, false) => {}
        }
        if !self.remove.iter().any(|old| self.set.keys().any(|new| new.eq_ignore_ascii_case(old))) {
            match set().await {
                Ok(()) => return remove().await,
                Err(failure) if failure.has_code("TagLimitExceeded") || failure.has_code("LimitExceeded") => {
                }
                Err(failure) => return Err(failure),
            }
        }
        remove().await?;
        set().await
    }
}
