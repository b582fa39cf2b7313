//! Which Accounts a controller works for. It goes by the object alone, so all controllers agree.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{account, object::Object};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Shard {
    /// Its --accounts; empty for all.
    pub accounts: Vec<String>,
    /// Its --except-accounts.
    pub except_accounts: Vec<String>,
}

impl Shard {
    pub fn is_whole(&self) -> bool {
        self.accounts.is_empty() && self.except_accounts.is_empty()
    }

    pub fn holds_account(&self, name: &str) -> bool {
        let lists = |names: &[String]| names.iter().any(|listed| listed == name);
        (self.accounts.is_empty() || lists(&self.accounts)) && !lists(&self.except_accounts)
    }

    /// An object that names no Account goes with `default`, whether or not that exists.
    pub fn holds(&self, object: &Object) -> bool {
        self.holds_account(object.named_account().unwrap_or(account::DEFAULT))
    }
}
