//! Saves reads: it holds what cannot change in AWS, such as an image's name, and what a sweep has just listed.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::plan::Failure;

/// Past this the memo starts afresh, which bounds its memory at the price of reading again.
const CAPACITY: usize = 20_000;

#[derive(Default)]
pub struct Memo {
    entries: Mutex<HashMap<String, Value>>,
    /// Held across a read that many objects would otherwise make at the same moment.
    pub shared_read: tokio::sync::Mutex<()>,
}

impl Memo {
    /// The value remembered under `key`, or else the one that `read` gives.
    pub async fn get_or_read<T: Serialize + DeserializeOwned>(
        &self,
        key: String,
        read: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        if let Some(value) = self.recall(&key) {
            return Ok(value);
        }
        let value = read.await?;
        self.remember(key, &value);
        Ok(value)
    }

    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.entries.lock().get(key)?).ok()
    }

    pub fn remember(&self, key: String, value: &impl Serialize) {
        // "There is none" may be read lag, so it is asked again.
        if let Ok(stored) = serde_json::to_value(value)
            && !stored.is_null()
        {
            let mut entries = self.entries.lock();
            if entries.len() >= CAPACITY {
                entries.clear();
            }
            entries.insert(key, stored);
        }
    }
}
