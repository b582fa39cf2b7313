//! The name that a resource gets in AWS when its spec gives none.

use serde_json::{Map, Value, json};

use super::{Fields, fields::hash};
use crate::api::Key;

/// With the hash, this fits the tightest limit: a bucket's 63 characters.
const MAX_STEM: usize = 52;

/// The same after a rebuild, distinct between clusters and namespaces, and new for a replacement.
/// `written` has its references unresolved, since IDs would not survive a rebuild.
pub fn default_name(cluster: &str, key: &Key, region: Option<&str>, written: &Fields) -> String {
    let fixed = written.values.iter().filter(|(_, field)| field.fixed);
    let fixed: Map<String, Value> = fixed.map(|(path, field)| (path.clone(), field.value.clone())).collect();
    let digest = hash(&json!([cluster, key.namespace, key.name, region, fixed]));
    let stem: String = key.name.replace('.', "-").chars().take(MAX_STEM).collect();
    format!("{stem}-{}", &digest[..10])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(cluster: &str, object: &str, fixed: &str, changeable: &str) -> String {
        let mut fields = Fields::default();
        fields.set("vpc", fixed).fixed();
        fields.set("size", changeable);
        default_name(
            cluster,
            &Key { kind: "Bucket", namespace: "shop".into(), name: object.into() },
            None,
            &fields,
        )
    }

    #[test]
    fn the_name_is_stable_across_releases_and_in_place_edits() {
        assert_eq!(name("prod", "a.b", "web", "1"), "a-b-13ee95d10f");
        assert_eq!(name("prod", "a.b", "web", "2"), "a-b-13ee95d10f");
    }

    #[test]
    fn another_cluster_or_a_replacement_gets_another_name() {
        assert_ne!(name("prod", "a", "web", "1"), name("test", "a", "web", "1"));
        assert_ne!(name("prod", "a", "web", "1"), name("prod", "a", "db", "1"));
    }

    #[test]
    fn the_longest_object_name_still_makes_a_bucket_name() {
        assert_eq!(name("prod", &"a".repeat(253), "web", "1").len(), 63);
    }
}
