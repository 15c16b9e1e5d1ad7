//! A kind of object as a server serves it, and the requests that read it.

use kube::core::{ApiResource, DynamicObject, GroupVersionKind, Request, Resource as _};
use kube::discovery::Scope;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use write_guard_server::kinds;

use super::connect::{Failure, parse};

/// The most objects in one list, whether it comes from the server or goes to the parser.
pub const PAGE_SIZE: u32 = 500;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
}

impl Resource {
    pub fn new([group, version, kind, plural]: [&str; 4], scope: Scope) -> Self {
        let is_namespaced = scope == Scope::Namespaced;
        Self { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into(), is_namespaced }
    }

    pub fn namespaces() -> Self {
        Self::new(["", "v1", "Namespace", "namespaces"], Scope::Cluster)
    }

    pub fn crds() -> Self {
        let names = ["apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions"];
        Self::new(names, Scope::Cluster)
    }

    /// Returns the name that RBAC messages and CRDs use, such as `deployments.apps`.
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.plural, self.group).trim_end_matches('.').into()
    }

    /// The same resource in kube's terms.
    pub fn for_kube(&self) -> ApiResource {
        let kind = GroupVersionKind::gvk(&escaped(&self.group), &escaped(&self.version), &self.kind);
        ApiResource::from_gvk_with_plural(&kind, &escaped(&self.plural))
    }

    /// Returns kube's builder of requests for this resource. An empty namespace stands for all namespaces.
    pub fn requests(&self, namespace: &str) -> Request {
        let namespace = (self.is_namespaced && !namespace.is_empty()).then(|| escaped(namespace));
        Request::new(DynamicObject::url_path(&self.for_kube(), namespace.as_deref()))
    }

    /// Words the permission that a request needs, such as "list pods in all namespaces".
    pub fn permission(&self, verb: &str, namespace: &str) -> String {
        let name = self.full_name();
        if !self.is_namespaced {
            format!("{verb} {name}")
        } else if namespace.is_empty() {
            format!("{verb} {name} in all namespaces")
        } else {
            format!("{verb} {name} in the namespace {namespace}")
        }
    }

    /// Wraps objects in the texts of lists. The items of a list have no `kind` or `apiVersion`, and take the list's.
    pub fn pages_of(&self, items: &[Item]) -> Vec<String> {
        let api_version = Value::from(kinds::api_version(&self.group, &self.version));
        let kind = Value::from(format!("{}List", self.kind));
        let page = |items: &[Item]| {
            let items = items.iter().map(|item| item.json.as_str()).collect::<Vec<_>>().join(",\n");
            format!("{{\"apiVersion\":{api_version},\"kind\":{kind},\"items\":[\n{items}\n]}}")
        };
        items.chunks(PAGE_SIZE as usize).map(page).collect()
    }
}

/// Escapes one part of a URL's path. Names come from manifests, and kube puts them into URLs as they are.
pub fn escaped(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// One stored object.
pub struct Item {
    pub namespace: String,
    pub name: String,
    pub json: String,
}

impl Item {
    pub fn read(json: &RawValue) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        struct Metadata {
            #[serde(default)]
            namespace: String,
            name: String,
        }
        let Metadata { namespace, name } = parse::<Object>(json.get().as_bytes())?.metadata;
        Ok(Self { namespace, name, json: json.get().into() })
    }
}
