//! The flags of `check` and `diff`.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use write_guard_forecast::appliers::tool::Applier;
use write_guard_server::versions::Versions;

use super::cluster::ClusterArgs;
use super::exclusions::Exclusion;
use super::report::{Format, VerdictArgs};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// Files or folders of YAML or JSON; - is standard input [default with --cluster: its stored objects]
    #[arg(required_unless_present = "cluster", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// What is deployed, as manifests or stored objects: a file, a folder or -. With --base or --cluster, this is NEW
    pub old: PathBuf,
    /// The manifests to apply: a file, a folder or -
    #[arg(required_unless_present_any = ["base", "cluster"], conflicts_with = "cluster")]
    pub new: Option<PathBuf>,
    /// Take OLD from this git revision of the one path that is given
    #[arg(long, value_name = "REF", conflicts_with_all = ["new", "cluster"])]
    pub base: Option<String>,
    #[command(flatten)]
    pub tool: ToolArgs,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// CRDs for the custom resources; those in the input count too (repeatable)
    #[arg(long, value_name = "PATH")]
    pub crds: Vec<PathBuf>,
    /// The policy's settings, as YAML or JSON
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The namespace of namespaced objects that have none
    #[arg(long, short)]
    pub namespace: Option<String>,
    /// Who applies NEW [default: the one manager that has applied to the stored object]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    /// 1.32 to 1.37 [default: only what holds in all of them]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    pub kubernetes_version: Option<Versions>,
    /// The form of the report
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    pub output: Format,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub verdict: VerdictArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

fn version(text: &str) -> Result<Versions, String> {
    Versions::parse(text).ok_or_else(|| format!("the supported versions are {}", Versions::ALL))
}

fn api(text: &str) -> Result<String, &'static str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./-".contains(&byte));
    (is_plain && !text.is_empty()).then(|| text.into()).ok_or("give a name such as monitoring.coreos.com/v1")
}

#[derive(clap::Args)]
pub struct InputArgs {
    /// Leave out files and folders that fit, as in .gitignore (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<Exclusion>,
    /// Render with helm and kubectl: a chart, a kustomization, or all that a repository's folder deploys
    #[arg(long)]
    pub render: bool,
    /// A values file for the chart; - is standard input (repeatable)
    #[arg(long, value_name = "FILE", requires = "render", value_delimiter = ',')]
    pub values: Vec<PathBuf>,
    /// A value for the chart, as Helm's --set takes it (repeatable)
    #[arg(long, value_name = "KEY=VALUE", requires = "render")]
    pub set: Vec<String>,
    /// An API that charts find among their capabilities, as GROUP/VERSION or GROUP/VERSION/KIND (repeatable)
    #[arg(long, value_name = "API", requires = "render", value_delimiter = ',', value_parser = api)]
    pub api_versions: Vec<String>,
    /// Pull no chart; a unit whose chart is not in the cache is not checked
    #[arg(long, requires = "render")]
    pub offline: bool,
    /// Where pulled charts are kept [default: write-guard/charts in your cache folder]
    #[arg(long, value_name = "FOLDER", requires = "render")]
    pub chart_cache: Option<PathBuf>,
    /// The Helm release [default with --render: the chart's name]
    #[arg(long, value_name = "NAME")]
    pub release: Option<String>,
    /// Let OLD, a rendered NEW, or the input of check hold no object
    #[arg(long)]
    pub allow_empty: bool,
}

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
            Applier::ServerSide => "kubectl apply --server-side --force-conflicts",
            Applier::ClientSide => "kubectl apply",
            Applier::Replace => "kubectl replace",
            Applier::Helm3 => "helm upgrade, release 3",
            Applier::Helm4 => "helm upgrade, release 4",
            Applier::ArgoCd => "an Argo CD Application",
            Applier::Flux => "a Flux Kustomization",
            Applier::FluxHelm => "a Flux HelmRelease",
        })
    });
    PossibleValuesParser::new(described)
        .try_map(|id| Applier::ALL.into_iter().find(|applier| applier.id() == id).ok_or("unknown"))
}
