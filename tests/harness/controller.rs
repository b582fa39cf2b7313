//! Processes of the real binary.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::LazyLock,
};

use serde_json::Value;

use super::{World, sandbox::HTTP};

/// A private link to the binary, which a build in the same target directory cannot replace mid-run.
pub fn binary() -> &'static Path {
    static LINK: LazyLock<PathBuf> = LazyLock::new(|| {
        // The sandbox removes the directory of its kubeconfig when it ends.
        let kubeconfig = std::env::var_os("SANDBOX_URL").and(std::env::var_os("KUBECONFIG"));
        let kubeconfig = PathBuf::from(kubeconfig.expect("no sandbox: run scripts/test"));
        let directory = kubeconfig.with_file_name(format!("bin-{}", std::process::id()));
        fs::create_dir_all(&directory).unwrap();
        let built = std::env::var("STAYPUT_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_stayput").to_owned());
        let link = directory.join("stayput");
        if fs::hard_link(&built, &link).is_err() {
            // Copied by another process: a file open for writing here would leak into forks, and be busy.
            assert!(Command::new("cp").arg(built).arg(&link).status().unwrap().success());
        }
        link
    });
    &LINK
}

/// A controller about to be started.
#[must_use]
pub struct Launch<'a> {
    world: &'a World,
    label: String,
    flags: BTreeMap<String, Option<String>>,
    command: Command,
}

/// Killed when dropped.
#[must_use]
pub struct Controller<'a> {
    pub label: String,
    world: &'a World,
    child: Child,
    log: PathBuf,
}

impl World {
    /// Starts a controller with the default flags and the label `controller`.
    pub fn start(&self) -> Controller<'_> {
        self.controller("controller").start()
    }

    pub fn controller(&self, label: &str) -> Launch<'_> {
        let mut command = Command::new(binary());
        command
            .arg("run")
            .envs(self.caller(label))
            .env_remove("SSL_CERT_DIR")
            .env("AWS_EC2_METADATA_DISABLED", "true");
        Launch { world: self, label: label.to_owned(), flags: BTreeMap::new(), command }
            .flag("--cluster-name", &self.cluster)
            .flag("--watch-namespaces", &self.namespace)
            .flag("--refresh-interval", "1s")
            .flag("--consistency-window", "4s")
            .flag("--http-address", "127.0.0.1:0")
    }
}

impl<'a> Launch<'a> {
    /// Adds a flag, or replaces its default.
    pub fn flag(mut self, flag: &str, value: &str) -> Self {
        self.flags.insert(flag.to_owned(), Some(value.to_owned()));
        self
    }

    pub fn switch(mut self, flag: &str) -> Self {
        self.flags.insert(flag.to_owned(), None);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn start(mut self) -> Controller<'a> {
        let mut logs = self.world.logs.lock();
        let log = self.world.scratch(&format!("{}-{}.log", logs.len() + 1, self.label));
        logs.push(log.clone());
        let file = File::create(&log).unwrap();
        for (flag, value) in &self.flags {
            self.command.arg(flag).args(value);
        }
        let child = self.command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        Controller { label: self.label, world: self.world, child: child.unwrap(), log }
    }
}

impl Controller<'_> {
    /// SIGKILL. The process is gone on return.
    pub fn kill(self) {}

    /// `TERM`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// SIGTERM, and the wait for the exit.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.await_exit()
    }

    #[track_caller]
    pub fn await_exit(&mut self) -> ExitStatus {
        self.world.eventually_some("the controller to exit", || self.child.try_wait().unwrap())
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Returns the first JSON log line whose message starts with this text.
    #[track_caller]
    pub fn await_log(&self, message: &str) -> Value {
        self.world.eventually_some(&format!("{} to log {message:?}", self.label), || {
            let log = self.log();
            let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            lines.find(|line| line["message"].as_str().is_some_and(|text| text.starts_with(message)))
        })
    }

    /// The value of a series, named without the prefix `stayput_`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let (_, metrics) = self.http_get("/metrics");
        metrics
            .lines()
            .find_map(|line| line.strip_prefix("stayput_")?.strip_prefix(series)?.trim().parse().ok())
    }

    #[track_caller]
    pub fn await_metric(&self, series: &str, wanted: f64) {
        self.world.eventually(&format!("{series} to be {wanted}"), || self.metric(series) == Some(wanted));
    }

    /// The status and body of a probe or of `/metrics`.
    pub fn http_get(&self, path: &str) -> (u16, String) {
        let serving = self.await_log("serving probes and metrics");
        let mut reply =
            HTTP.get(format!("http://{}{path}", serving["address"].as_str().unwrap())).call().unwrap();
        (reply.status().as_u16(), reply.body_mut().read_to_string().unwrap())
    }
}

impl Drop for Controller<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
