//! How the server gets a custom resource from the version that it is written in to the one that it is stored in.

use crate::value::json::Json;

/// A CRD's conversion strategy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// Only `apiVersion` changes, and each version prunes what it does not declare.
    None,
    /// A webhook converts, in ways that cannot be known here.
    Webhook,
    /// The CRD is as controller-gen writes it into `config/crd/bases`, where a patch may yet add a webhook.
    Unknown,
}

impl Conversion {
    /// Of a whole CRD.
    pub fn of(crd: Json<'_>) -> Self {
        match crd.at("spec.conversion.strategy").text() {
            "Webhook" => Self::Webhook,
            "" if crd.at("metadata.annotations").get("controller-gen.kubebuilder.io/version").is_set() => Self::Unknown,
            _ => Self::None,
        }
    }
}

/// The name of the version in which a CRD with this `spec` stores objects; empty if it has none.
pub fn storage_version(spec: Json<'_>) -> &str {
    let storage = spec.get("versions").items().iter().find(|version| version.get("storage").is_true());
    storage.map_or("", |version| version.get("name").text())
}
