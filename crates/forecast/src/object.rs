//! One manifest or stored object, as the caller has read it.

use std::sync::Arc;

use write_guard_server::defaults::Defaults;
use write_guard_server::origin::Origin;
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use crate::appliers::tool::{MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, is_in_crds_folder};
use crate::kustomize::Edit;

/// Why an object is not yet what will be sent to the server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Draft {
    /// It is only a part of an object, for Kustomize to merge.
    Patch,
    /// It is a patch that no kustomization uses.
    SparePatch,
    /// A kustomization may change it, as the object's `edits` say.
    Base,
    /// SOPS has encrypted it.
    Encrypted,
}

impl Draft {
    /// Whether it is a patch, which must not be taken for the object that it names.
    pub fn is_patch(self) -> bool {
        matches!(self, Self::Patch | Self::SparePatch)
    }
}

/// A key that one map of a manifest has twice, with different values. The later value counts.
#[derive(Clone)]
pub struct DuplicateKey {
    /// The keys and indices that lead to it.
    pub path: Vec<String>,
    /// The line of the value that is lost, unless the user never sees that text.
    pub first_line: Option<usize>,
}

/// One Kubernetes object.
#[derive(Clone, Default)]
pub struct Object {
    /// The API group, which is empty for the core group.
    pub group: String,
    /// The API version, without the group.
    pub version: String,
    /// The kind.
    pub kind: String,
    /// The namespace, which is empty if the object has none.
    pub namespace: String,
    /// The name, which is empty if the server is to generate it.
    pub name: String,
    /// The object as JSON text, which takes a fraction of the memory of a tree.
    pub json: String,
    /// Whether it was read from a cluster, rather than written by a person or a tool.
    pub is_stored: bool,
    /// Whether it is a hook of Helm or Argo CD.
    pub is_hook: bool,
    /// The file that holds it. Of several CRDs for its kind, the one that lies nearest counts.
    pub file: String,
    /// The path in Helm's `# Source:` comment, such as `shop/crds/widget.yaml`.
    pub helm_source: Option<String>,
    /// Its text as Helm printed it, if that is at hand. Helm stores this text with the release.
    pub helm_text: Option<String>,
    /// Whether the command has rendered its chart, and so has also seen all that is in `crds/`.
    pub is_rendered_here: bool,
    /// Whether it was rendered with placeholders in place of values that are not known.
    pub has_placeholders: bool,
    /// The keys that its text has twice.
    pub duplicate_keys: Vec<DuplicateKey>,
    /// Why it is not yet what will be sent, if it is not.
    pub draft: Option<Draft>,
    /// What each kustomization that uses its file does to it.
    pub edits: Vec<Arc<[Edit]>>,
    /// The object in a second rendering, if that differs because the chart looks up something that is not known.
    pub second_rendering: Option<String>,
}

impl Object {
    /// Whether it is a CustomResourceDefinition.
    pub fn is_crd(&self) -> bool {
        self.kind == "CustomResourceDefinition" && self.group == "apiextensions.k8s.io"
    }

    /// Whether a kustomization may change the value at this path.
    pub(crate) fn may_be_edited_at(&self, path: &Path<'_>) -> bool {
        let shape = self.create(Json::Null).shape();
        self.edits
            .iter()
            .flat_map(|edits| edits.iter())
            .any(|edit| edit.touches(&self.kind, &self.name, shape, &path.0))
    }

    /// Whether it is a Namespace.
    pub fn is_namespace(&self) -> bool {
        self.kind == "Namespace" && self.group.is_empty()
    }

    /// Whether Helm's `# Source:` comment puts it in a chart's `crds/`.
    pub fn is_from_crds_folder(&self) -> bool {
        self.helm_source.as_deref().is_some_and(is_in_crds_folder)
    }

    /// The create that would send `manifest` under this object's name.
    pub(crate) fn create<'a>(&'a self, manifest: Json<'a>) -> Write<'a> {
        Write {
            origin: Origin::Forecast,
            operation: Operation::Create,
            group: &self.group,
            version: &self.version,
            kind: &self.kind,
            resource: "",
            subresource: "",
            namespace: &self.namespace,
            name: &self.name,
            new: manifest,
            old: Json::Null,
            request: Json::Null,
        }
    }

    /// What a chart's `lookup` finds once Helm has installed this manifest: it has defaults, and the release's marks.
    pub fn as_installed_by_helm(&self, release: &str, namespace: &str) -> serde_json::Value {
        let arena = Arena::default();
        let manifest = arena.read(&self.json).unwrap_or_default();
        let mut installed = Defaults::new(&arena).complete(self.create(manifest).shape(), manifest).to_value();
        if self.is_hook {
            return installed;
        }
        let marks = [
            ("labels", MANAGED_BY, "Helm"),
            ("annotations", RELEASE_NAME, release),
            ("annotations", RELEASE_NAMESPACE, namespace),
        ];
        for (section, key, value) in marks {
            let Some(metadata) = installed.get_mut("metadata").and_then(serde_json::Value::as_object_mut) else {
                break;
            };
            let mut members = metadata.get(section).and_then(serde_json::Value::as_object).cloned().unwrap_or_default();
            members.insert(key.into(), value.into());
            metadata.insert(section.into(), members.into());
        }
        installed
    }
}
