//! The command line: one file per subcommand.

mod connect;
mod crds;
mod http;
mod logging;
mod run;

use std::{io::Write, process::ExitCode};

use clap::{Parser, Subcommand};

/// Keeps AWS resources the way their Kubernetes manifests describe them.
#[derive(Parser)]
#[command(name = "stayput", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the controller
    #[command(after_help = "Example:\n  stayput run --cluster-name prod-eu")]
    Run(Box<run::Args>),
    /// Print the CustomResourceDefinitions
    #[command(after_help = "Example:\n  stayput crds | kubectl apply --server-side -f -")]
    Crds(crds::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(args) => run::run(*args),
        Command::Crds(args) => crds::run(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // There is nowhere left to report a failure to print.
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
