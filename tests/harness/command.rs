//! Runs of the `stayput` command, as a person would type them.

use std::{
    fs::{self, File},
    process::{Command, Output},
};

use serde_json::Value;

use super::{World, binary};

pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl World {
    /// In this world's namespace and account, under the label `person`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .envs(self.caller("person"))
            .env_remove("SSL_CERT_DIR");
        command.env("STAYPUT_NAMESPACE", &self.namespace).env("AWS_EC2_METADATA_DISABLED", "true");
        command.args(arguments);
        command
    }

    /// The words of `line` are the arguments.
    pub fn stayput(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(&Vec::from_iter(line.split_whitespace())))
    }

    /// `stayput plan` of manifests on standard input.
    pub fn plan(&self, manifests: &[Value], flags: &str) -> Outcome {
        let path = self.scratch("standard-input");
        fs::write(&path, manifests.iter().map(|manifest| format!("---\n{manifest}\n")).collect::<String>())
            .unwrap();
        let mut command = self.command(&["plan", "-f", "-"]);
        Outcome::of(command.args(flags.split_whitespace()).stdin(File::open(path).unwrap()))
    }

    /// Waits until a controller has published the cluster's name, which the commands then find.
    pub fn await_published(&self) {
        self.eventually("the controller to publish its settings", || {
            self.calls().iter().any(|call| call.publishes_settings() && call.succeeded())
        });
    }

    #[track_caller]
    pub fn assert_commands_wrote_nothing(&self) {
        let calls = self.calls();
        let commands = Vec::from_iter(calls.iter().filter(|call| call.label == "person"));
        let writes = commands.iter().filter(|call| call.write && !call.params.contains_key("dryRun"));
        assert_eq!(Vec::from_iter(writes.map(ToString::to_string)), [""; 0]);
        assert!(!commands.is_empty());
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Asserts the exit code, and returns both streams without what differs from run to run.
    #[track_caller]
    pub fn shown(&self, code: i32) -> String {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        let err: String = self.err.lines().map(|line| format!("stderr: {line}\n")).collect();
        steady(&format!("{}{err}", self.out))
    }

    #[track_caller]
    pub fn json(&self, code: i32) -> Value {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        serde_json::from_str(&self.out).unwrap()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }
}

/// Masks times, tokens, IDs, hashes and account numbers. Masked IDs keep their length, for the columns' sake.
fn steady(text: &str) -> String {
    let digits = |word: &str| match word.len() >= 8 && word.chars().all(|it| it.is_ascii_hexdigit()) {
        true => "x".repeat(word.len()),
        false => word.to_owned(),
    };
    let mask = |word: &str| match word {
        _ if word.ends_with('Z') && word.parse::<jiff::Timestamp>().is_ok() => "<time>".to_owned(),
        _ if word.len() == 36 && uuid::Uuid::parse_str(word).is_ok() => "<token>".to_owned(),
        _ => map_words(word, "", digits),
    };
    map_words(text, "-:.", mask)
}

fn map_words(text: &str, joiners: &str, change: impl Fn(&str) -> String) -> String {
    let is_gap = |it: char| !it.is_ascii_alphanumeric() && !joiners.contains(it);
    let piece = |piece: &str| {
        let word = piece.trim_end_matches(is_gap);
        change(word) + &piece[word.len()..]
    };
    text.split_inclusive(is_gap).map(piece).collect()
}
