//! `write-guard diff`: judges the deployment of NEW over OLD.

use crate::args::DiffArgs;
use crate::exit::Exit;
use crate::gate;
use crate::sides::Old;

pub fn execute(args: DiffArgs) -> Exit {
    let DiffArgs { old: first_path, new: second_path, base, tool, options } = args;
    // With --base or --cluster there is only one path, and that is NEW.
    let (old, new) = match &base {
        Some(revision) => (Old::Revision(revision), first_path),
        None if options.cluster.cluster => (Old::Cluster, first_path),
        None => (Old::Path(&first_path), second_path.unwrap_or_default()),
    };
    gate::judge(Some(old), &[new], &tool, options)
}
