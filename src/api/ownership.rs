//! The tags that say whose a resource is.

use sha2::{Digest, Sha256};

use super::object::Key;

pub const CLUSTER: &str = "stayput:cluster";
pub const OWNER: &str = "stayput:owner";
pub const TOKEN: &str = "stayput:token";
pub const BINDING: &str = "stayput:binding";
/// Set by people, to suspend correction until the time that it holds.
pub const HOLD: &str = "stayput:hold";

/// The token of a resource that Stayput did not create.
pub const ADOPTED: &str = "adopted";
/// The binding of a resource whose object was deleted under `Retain`.
pub const RELEASED: &str = "released";

const MAX_TAG_VALUE: usize = 256;

pub fn owner(key: &Key) -> String {
    let plain = key.to_string();
    if plain.len() <= MAX_TAG_VALUE {
        return plain;
    }
    // No object's name holds a colon, so this cannot collide with a plain value.
    let digest = hex::encode(Sha256::digest(&plain));
    format!("{}/{}/sha256:{digest}", key.kind, key.namespace)
}

/// Whether a field's path is that of one of these tags.
pub fn is_own_path(path: &str) -> bool {
    path.starts_with("tags[stayput:")
}

pub fn binding(uid: &str, id: &str) -> String {
    format!("{uid}/{id}")
}

/// What a resource's binding tag says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding<'a> {
    Unbound,
    Released,
    To {
        uid: &'a str,
    },
    /// The tag was written for another resource.
    Copied,
}

impl<'a> Binding<'a> {
    pub fn read(tag: Option<&'a str>, resource_id: &str) -> Self {
        match tag {
            None => Self::Unbound,
            Some(RELEASED) => Self::Released,
            Some(tag) => match tag.split_once('/') {
                Some((uid, id)) if id == resource_id => Self::To { uid },
                _ => Self::Copied,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_owners_are_hashed_to_fit_a_tag_and_stay_distinct() {
        let key = |name: String| Key { kind: "Vpc".into(), namespace: "shop".into(), name };
        assert_eq!(owner(&key("web".into())), "Vpc/shop/web");
        let (first, second) = (owner(&key("a".repeat(253))), owner(&key("a".repeat(252))));
        assert!(first.starts_with("Vpc/shop/sha256:") && first.len() <= 256);
        assert_ne!(first, second);
    }
}
