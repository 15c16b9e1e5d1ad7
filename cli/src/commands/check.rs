//! `write-guard check`: judges manifests or stored objects, each on its own.

use crate::args::{CheckArgs, ToolArgs};
use crate::exit::Exit;
use crate::gate;

/// Without a path, the cluster's stored objects are the input.
pub fn execute(args: CheckArgs) -> Exit {
    gate::judge(None, &args.paths, &ToolArgs::default(), args.options)
}
