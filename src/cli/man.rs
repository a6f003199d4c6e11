//! `loopui man`: the man pages, for a package.

use std::path::PathBuf;

use clap::CommandFactory;

use super::Cli;
use crate::base::{At, Result};

/// Write a man page for each command
#[derive(clap::Args)]
pub struct Options {
    /// A folder that exists
    folder: PathBuf,
}

pub fn run(Options { folder }: &Options) -> Result<u8> {
    clap_mangen::generate_to(Cli::command(), folder).at("write to", folder)?;
    Ok(0)
}
