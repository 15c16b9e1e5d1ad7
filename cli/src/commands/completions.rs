//! `write-guard completions`: prints a shell's completion script.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Args;
use crate::exit::Exit;

pub fn execute(shell: Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "write-guard", &mut script);
    Exit::clean(String::from_utf8_lossy(&script).into())
}
