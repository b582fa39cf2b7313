//! Structured logs, on standard error.

use std::io::{IsTerminal, stderr};

use anyhow::Context;
use tracing_subscriber::{
    EnvFilter,
    field::MakeExt,
    fmt::{FormatFields, format::debug_fn},
};

use crate::cli::support::output;

#[derive(clap::Args)]
#[group(id = "logging")]
pub struct Args {
    /// How log lines are written [default: text on a terminal, otherwise json]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<Format>,
    /// What is logged: a level, or directives such as stayput=debug,kube=info
    #[arg(long, default_value = "error,stayput=info", value_name = "FILTER")]
    log_level: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn init(args: &Args) -> anyhow::Result<()> {
    let filter = EnvFilter::try_new(&args.log_level).context("--log-level is not a valid filter")?;
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_target(false);
    let terminal = stderr().is_terminal();
    match args.log_format.unwrap_or(if terminal { Format::Text } else { Format::Json }) {
        Format::Text => {
            logs.with_ansi(terminal && output::colour_is_welcome()).fmt_fields(harmless_fields()).init()
        }
        Format::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
    Ok(())
}

/// Fields hold what AWS and manifests say, which must not steer the terminal.
fn harmless_fields() -> impl for<'w> FormatFields<'w> + Send + Sync {
    let field = debug_fn(|writer, field, value| {
        let text = output::harmless(&format!("{value:?}"));
        if field.name() == "message" { writer.write_str(&text) } else { write!(writer, "{field}={text}") }
    });
    field.delimited(" ")
}
