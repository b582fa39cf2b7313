//! Habits that all subcommands' arguments share.

use std::{ffi::OsString, time::Duration};

use clap::{ArgAction, Command, builder::BoolishValueParser};

/// Gives `--some-flag` the variable `STAYPUT_SOME_FLAG`.
pub fn with_variables(command: Command) -> Command {
    command.mut_args(|flag| {
        let Some(long) = flag.get_long() else { return flag };
        let variable: &'static str = format!("STAYPUT_{}", long.replace('-', "_").to_uppercase()).leak();
        let flag = flag.env(variable).hide_env_values(true);
        match flag.get_action() {
            ArgAction::SetTrue => flag.value_parser(BoolishValueParser::new()),
            _ => flag,
        }
    })
}

/// kubectl takes `-n shop get` as well as `get -n shop`.
pub fn with_subcommand_first(mut words: Vec<OsString>) -> Vec<OsString> {
    const WITH_VALUE: [&str; 4] = ["-n", "--namespace", "--context", "--kubeconfig"];
    let mut position = 1;
    while let Some(word) = words.get(position).and_then(|word| word.to_str()) {
        position += match word {
            _ if WITH_VALUE.contains(&word) => 2,
            "-A" | "--all-namespaces" => 1,
            _ if WITH_VALUE.iter().any(|flag| word.starts_with(flag)) => 1,
            _ => break,
        };
    }
    if let Some(leading) = words.get_mut(1..=position) {
        leading.rotate_right(1);
    }
    words
}

/// It goes into tags and tag filters, where other characters are refused or act as wildcards.
pub fn cluster_name(text: &str) -> Result<String, &'static str> {
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_.:/".contains(character);
    if (1..=256).contains(&text.len()) && text.chars().all(allowed) {
        Ok(text.to_owned())
    } else {
        Err("use 1 to 256 letters, digits and any of - _ . : /")
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let duration =
        humantime::parse_duration(text).map_err(|error| format!("{error}; write it like 30s or 5m"))?;
    if (Duration::from_millis(100)..=Duration::from_hours(7 * 24)).contains(&duration) {
        Ok(duration)
    } else {
        Err("give a duration from 100ms to 7 days".to_owned())
    }
}

pub fn queue_url(text: &str) -> Result<String, &'static str> {
    match text.split('/').collect::<Vec<_>>()[..] {
        ["https:" | "http:", "", host, .., name] if !host.is_empty() && !name.is_empty() => {
            Ok(text.to_owned())
        }
        _ => {
            Err("give the queue's URL, as in https://sqs.eu-west-1.amazonaws.com/111122223333/stayput-events")
        }
    }
}

/// The name of a Kubernetes object. It goes into a URL's path as it is.
pub fn object_name(text: &str) -> Result<String, String> {
    let is_inner = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_valid = text.len() <= 253
        && text.starts_with(is_inner)
        && text.ends_with(is_inner)
        && text.chars().all(|character| is_inner(character) || "-.".contains(character));
    if is_valid {
        Ok(text.to_owned())
    } else {
        Err(format!("{text:?} is not a name: use up to 253 small letters, digits, - and ."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_may_come_before_the_subcommand() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        for (typed, meant) in [
            ("stayput -n a --context=b -A drift -o json", "stayput drift -n a --context=b -A -o json"),
            ("stayput drift -n a", "stayput drift -n a"),
            ("stayput -n", "stayput -n"),
        ] {
            assert_eq!(with_subcommand_first(words(typed)), words(meant));
        }
    }
}
