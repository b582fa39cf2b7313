//! Remembers what cannot change in AWS, such as an image's name, to save reading it every refresh.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::plan::Failure;

/// Past this the memo starts afresh, which bounds its memory at the price of reading again.
const CAPACITY: usize = 20_000;

#[derive(Default)]
pub struct Memo(Mutex<HashMap<String, Value>>);

impl Memo {
    /// The value remembered under `key`, or else the one that `read` gives.
    pub async fn get_or_read<T: Serialize + DeserializeOwned>(
        &self,
        key: String,
        read: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let remembered = self.0.lock().get(&key).and_then(|value| T::deserialize(value).ok());
        if let Some(value) = remembered {
            return Ok(value);
        }
        let value = read.await?;
        // "There is none" may be read lag, so it is asked again.
        if let Ok(stored) = serde_json::to_value(&value)
            && !stored.is_null()
        {
            let mut entries = self.0.lock();
            if entries.len() >= CAPACITY {
                entries.clear();
            }
            entries.insert(key, stored);
        }
        Ok(value)
    }
}
