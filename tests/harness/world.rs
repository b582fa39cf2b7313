use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    sync::{LazyLock, OnceLock},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

use super::{Call, allowed_actions, assert_allowed, sandbox};

/// Only a failing test waits this long, so it can allow for a loaded machine.
const PATIENCE: Duration = Duration::from_secs(90);
const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_millis(400);
const SHOWN_LINES: usize = 60;

/// Runs a future, such as an SDK call, on the runtime that all tests share.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());
    RUNTIME.block_on(future)
}

pub struct World {
    pub account: String,
    pub namespace: String,
    /// The `--cluster-name` of this world's controllers.
    pub cluster: String,
    pub(super) directory: TempDir,
    /// The kinds that may have objects. Listing all the others on every poll would slow the suite.
    pub(super) kinds: Mutex<BTreeSet<String>>,
    pub(super) logs: Mutex<Vec<PathBuf>>,
    pub(super) record: Mutex<BTreeMap<u64, Call>>,
    pub(super) ec2: OnceLock<aws_sdk_ec2::Client>,
    pub(super) s3: OnceLock<aws_sdk_s3::Client>,
}

impl World {
    pub fn new() -> Self {
        let account =
            sandbox::request("POST", "accounts", &json!({}))["account"].as_str().unwrap().to_owned();
        let world = Self {
            namespace: format!("test-{account}"),
            cluster: format!("cluster-{account}"),
            account,
            directory: tempfile::tempdir().unwrap(),
            kinds: Mutex::default(),
            logs: Mutex::default(),
            record: Mutex::default(),
            ec2: OnceLock::new(),
            s3: OnceLock::new(),
        };
        world.create_namespace();
        world
    }

    /// A path in a directory that goes with the world.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Polls until `check` gives a value.
    #[track_caller]
    pub fn eventually_some<T>(&self, what: &str, mut check: impl FnMut() -> Option<T>) -> T {
        let (started, mut pause) = (Instant::now(), FIRST_POLL);
        loop {
            if let Some(value) = check() {
                return value;
            }
            assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
            thread::sleep(pause);
            pause = (pause * 3 / 2).min(LONGEST_POLL);
        }
    }

    #[track_caller]
    pub fn eventually(&self, what: &str, mut check: impl FnMut() -> bool) {
        self.eventually_some(what, || check().then_some(()));
    }

    /// Must not panic: it runs while a failed test unwinds.
    fn report(&self) {
        eprintln!("---- objects in {}", self.namespace);
        for object in self.unchecked_objects() {
            let Value::Object(fields) = &object["metadata"] else { continue };
            let shown = ["generation", "deletionTimestamp", "finalizers"].map(|field| fields.get(field));
            eprintln!("{} {} {}", object["kind"], object["metadata"]["name"], json!(shown));
            eprintln!("  spec: {}\n  status: {}", object["spec"], object["status"]);
        }
        eprintln!("---- the last AWS writes and failed calls");
        let calls = self.try_calls_since(0).unwrap_or_default();
        let notable = calls.iter().filter(|call| call.is_aws_write() || call.error_code.is_some());
        print_tail(notable.map(Call::to_string).collect());
        for path in self.logs.lock().iter() {
            eprintln!("---- {}", path.file_name().unwrap_or_default().display());
            print_tail(fs::read_to_string(path).unwrap_or_default().lines().map(str::to_owned).collect());
        }
    }
}

fn print_tail(lines: Vec<String>) {
    lines[lines.len().saturating_sub(SHOWN_LINES)..].iter().for_each(|line| eprintln!("{line}"));
}

impl Drop for World {
    fn drop(&mut self) {
        if thread::panicking() {
            return self.report();
        }
        // Whatever any test has made a controller do, the printed policy has to allow.
        static ALLOWED: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
            let of_generated = allowed_actions(&["--kinds=KMSAlias"])
                .into_iter()
                .filter(|it| it.starts_with("cloudformation:"));
            allowed_actions(&["--assume-role=*", "--events-queue=*", "--force-destroy=*"])
                .into_iter()
                .chain(of_generated)
                .collect()
        });
        let calls = self.calls();
        assert_allowed(&ALLOWED, &calls);

        // Every later controller would have to list these as it starts.
        let published = calls.iter().filter(|call| call.publishes_settings());
        for path in BTreeSet::from_iter(published.map(|call| &call.path)) {
            let _ = self.kubernetes("DELETE", path, &Value::Null);
        }
    }
}
