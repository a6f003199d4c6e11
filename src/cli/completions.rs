//! `loopui completions`: a shell's completion script.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, say};

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopui completions bash > ~/.local/share/bash-completion/completions/loopui
  loopui completions zsh > ~/.zfunc/_loopui
  loopui completions fish > ~/.config/fish/completions/loopui.fish")]
pub struct Options {
    shell: Shell,
}

pub fn run(options: &Options) -> u8 {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut Cli::command(), "loopui", &mut script);
    say(String::from_utf8_lossy(&script).trim_end());
    0
}
