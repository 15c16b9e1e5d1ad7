//! The flags of `scaffold`.

use std::path::PathBuf;

use super::cluster::ClusterArgs;

#[derive(clap::Args)]
#[command(mut_arg("cluster", |flag| flag.help("Read the CRDs from the kubeconfig's cluster")))]
#[command(after_help = "Examples:
  write-guard scaffold --settings locks.yaml --module registry.example.com/write-guard:v0.1.0 --crds config/crd
  write-guard scaffold --settings locks.yaml --module registry.example.com/write-guard:v0.1.0 --cluster | kubectl apply -f -

Exit status: 0, or 2 for an error.")]
pub struct ScaffoldArgs {
    /// The settings that hold the locks; - is standard input
    #[arg(long, value_name = "FILE")]
    pub settings: PathBuf,
    /// The image of the policy's module
    #[arg(long, value_name = "IMAGE", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub module: String,
    /// Files or folders with the CRDs of the custom kinds that the locks name
    #[arg(long, value_name = "PATH")]
    pub crds: Vec<PathBuf>,
    /// The name of the policy, and of its role
    #[arg(long, default_value = "write-guard-locks")]
    pub name: String,
    /// The policy server's service account, which gets the role
    #[arg(long, value_name = "NAMESPACE:NAME", default_value = "kubewarden:policy-server", value_parser = pair(':'))]
    pub service_account: [String; 2],
    /// Have the locks hold only in the namespaces that have this label
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair('='))]
    pub namespace_label: Option<[String; 2]>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

fn pair(separator: char) -> impl Fn(&str) -> Result<[String; 2], String> + Clone {
    move |text| match text.split(separator).collect::<Vec<_>>()[..] {
        [first, second] if !first.is_empty() && !second.is_empty() => Ok([first.into(), second.into()]),
        _ => Err(format!("give two parts with {separator} between them")),
    }
}
