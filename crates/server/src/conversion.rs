//! How the server converts a custom resource from the version that it is written in to the one that it is stored in.

use write_guard_value::json::Json;

/// A CRD's conversion strategy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    /// Only `apiVersion` changes, and each version prunes what it does not declare.
    None,
    /// A webhook converts the object, and write-guard cannot know how.
    Webhook,
    /// The CRD is as controller-gen writes it into `config/crd/bases`, where a patch may yet add a webhook.
    Unknown,
}

impl Conversion {
    /// Reads the strategy of a CRD.
    pub fn of(crd: Json<'_>) -> Self {
        match crd.at("spec.conversion.strategy").text() {
            "Webhook" => Self::Webhook,
            "" if crd.at("metadata.annotations").get("controller-gen.kubebuilder.io/version").is_set() => Self::Unknown,
            _ => Self::None,
        }
    }
}

/// Returns the name of the storage version in a CRD's `spec`, or an empty string if it has none.
pub fn storage_version(spec: Json<'_>) -> &str {
    let storage = spec.get("versions").items().iter().find(|version| version.get("storage").is_true());
    storage.map_or("", |version| version.get("name").text())
}
