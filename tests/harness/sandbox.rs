//! The sandbox's control API. Faults and settings are written as `docs/sandbox.md` gives them.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::{Agent, http::Request};

use super::{Call, World};

/// For controllers, whose connections die with them.
pub(super) static HTTP: LazyLock<Agent> = LazyLock::new(|| agent(0));
static CONTROL: LazyLock<Agent> = LazyLock::new(|| agent(32));

fn agent(idle_connections: usize) -> Agent {
    let config = Agent::config_builder().http_status_as_error(false).proxy(None);
    config
        .max_idle_connections(idle_connections)
        .max_idle_connections_per_host(idle_connections)
        .build()
        .into()
}

pub(super) fn try_request(method: &str, path: &str, body: &Value) -> anyhow::Result<Value> {
    let url = std::env::var("SANDBOX_URL").map_err(|_| anyhow::anyhow!("no sandbox: run scripts/test"))?;
    let request = Request::builder().method(method).uri(format!("{url}/{path}"));
    let mut reply = match body {
        Value::Null => CONTROL.run(request.body(())?)?,
        body => CONTROL.run(request.body(body.to_string())?)?,
    };
    let answer: Value = reply.body_mut().with_config().limit(u64::MAX).read_json()?;
    anyhow::ensure!(reply.status().is_success(), "{method} {path}: {answer}");
    Ok(answer)
}

pub(super) fn request(method: &str, path: &str, body: &Value) -> Value {
    try_request(method, path, body).unwrap_or_else(|error| panic!("{error}"))
}

impl World {
    /// Any request under this world's account. `Value::Null` sends no body.
    pub fn control<T: DeserializeOwned>(&self, method: &str, path: &str, body: Value) -> T {
        serde_json::from_value(request(method, &format!("accounts/{}/{path}", self.account), &body)).unwrap()
    }

    /// The variables that make a process the caller with this label.
    pub fn caller(&self, label: &str) -> BTreeMap<String, String> {
        let mut variables: BTreeMap<String, String> =
            self.control("GET", &format!("callers/{label}"), Value::Null);
        // Only the sandbox's certificate is trusted: parsing the system's adds up over hundreds of starts.
        let certificate = Path::new(&variables["KUBECONFIG"]).with_file_name("apiserver.crt");
        variables.insert("SSL_CERT_FILE".to_owned(), certificate.display().to_string());
        variables
    }

    pub fn configure(&self, settings: Value) {
        self.control::<Value>("PATCH", "settings", settings);
    }

    pub fn fault(&self, fault: Value) {
        self.control::<Value>("POST", "faults", fault);
    }

    /// How often the present faults have fired, in all.
    pub fn faults_fired(&self) -> u64 {
        let faults: Vec<Value> = self.control("GET", "faults", Value::Null);
        faults.iter().map(|fault| fault["fired"].as_u64().unwrap()).sum()
    }

    pub fn clear_faults(&self) {
        self.control::<Value>("DELETE", "faults", Value::Null);
    }

    pub fn held(&self) -> Vec<Call> {
        self.control("GET", "held", Value::Null)
    }

    #[track_caller]
    pub fn await_held(&self, count: usize) -> Vec<Call> {
        self.eventually_some(&format!("{count} held calls"), || {
            let held: Vec<Call> = self.control("GET", &format!("held?wait=2&count={count}"), Value::Null);
            (held.len() >= count).then_some(held)
        })
    }

    pub fn release_held(&self) -> Vec<Call> {
        self.control("POST", "held/release", json!({}))
    }

    pub fn discard_held(&self) -> Vec<Call> {
        self.control("POST", "held/discard", json!({}))
    }
}
