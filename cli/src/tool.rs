//! The flags that say which tool deploys.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use write_guard_policy::internal::server::apply::tool::Applier;

#[derive(clap::Args, Default)]
pub struct ToolArgs {
    /// The tool that deploys [default: server-side, unless a stored object shows another]
    #[arg(long, value_name = "TOOL", value_parser = appliers())]
    pub applier: Option<Applier>,
    /// The manifests of the last deployment, beside stored objects in OLD, as helm get manifest prints them
    #[arg(long, value_name = "FILE")]
    pub previous: Option<PathBuf>,
    /// The tool deletes what NEW no longer has, as Helm always does
    #[arg(long)]
    pub prune: bool,
}

fn appliers() -> impl TypedValueParser<Value = Applier> {
    let described = Applier::ALL.map(|applier| {
        PossibleValue::new(applier.id()).help(match applier {
            Applier::ServerSide => {
                "kubectl apply --server-side --force-conflicts, Flux, Argo CD with ServerSideApply=true"
            }
            Applier::ClientSide => "kubectl apply, Argo CD",
            Applier::Replace => "kubectl replace, Argo CD with Replace=true",
            Applier::Helm3 => "helm upgrade, release 3",
            Applier::Helm4 => "helm upgrade, release 4",
        })
    });
    PossibleValuesParser::new(described)
        .try_map(|id| Applier::ALL.into_iter().find(|applier| applier.id() == id).ok_or("unknown"))
}
