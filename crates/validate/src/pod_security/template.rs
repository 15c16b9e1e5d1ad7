//! The part of a workload from which its pods are made.

use write_guard_server::kinds;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

/// A workload's pod template, or the whole of a Pod.
pub struct Template<'a> {
    /// Its path in the object, which is empty for a Pod.
    pub path: Path<'a>,
    /// The pod's `metadata` and `spec`.
    pub pod: Json<'a>,
    /// A StatefulSet's claim templates.
    claims: Json<'a>,
}

/// A value in an object, with its path.
#[derive(Clone)]
pub struct Place<'a> {
    /// The path from the root of the object.
    pub path: Path<'a>,
    /// The value, which is `Null` if it is absent.
    pub value: Json<'a>,
}

impl<'a> Place<'a> {
    /// The place at some keys, joined by dots, under this one.
    pub fn at(&self, keys: &'a str) -> Self {
        Self { path: self.path.join(&Path::of(keys).0), value: self.value.at(keys) }
    }

    /// The place of a member, whose key may have dots.
    pub fn member(&self, key: &'a str) -> Self {
        Self { path: self.path.join(&[Step::Key(key)]), value: self.value.get(key) }
    }

    /// The items of the list at some keys under this place.
    pub fn items(&self, keys: &'a str) -> Vec<Self> {
        let list = self.at(keys);
        let item = |(index, &value)| Self { path: list.path.join(&[Step::Index(index)]), value };
        list.value.items().iter().enumerate().map(item).collect()
    }
}

impl<'a> Template<'a> {
    /// Whether objects of a kind are pods, or have a controller that makes pods. A PodTemplate has none.
    pub fn is_in_kind(group: &str, kind: &str) -> bool {
        pod_spec(group, kind).is_some()
    }

    /// Returns `None` for a kind that makes no pods, and for an object that has no pod spec.
    pub fn of(group: &str, kind: &str, object: Json<'a>) -> Option<Self> {
        let mut path = Path::of(pod_spec(group, kind)?);
        path.0.pop();
        let pod = path.find(object);
        let claims = if kind == "StatefulSet" { object.at("spec.volumeClaimTemplates") } else { Json::Null };
        pod.get("spec").is_map().then_some(Self { path, pod, claims })
    }

    /// The place at some keys under the pod.
    pub fn at(&self, keys: &'a str) -> Place<'a> {
        Place { path: self.path.clone(), value: self.pod }.at(keys)
    }

    /// The init containers, and then the others.
    pub fn containers(&self) -> Vec<Place<'a>> {
        let spec = self.at("spec");
        ["initContainers", "containers"].into_iter().flat_map(|list| spec.items(list)).collect()
    }

    /// Whether the controller replaces a volume of the template with a claim of the same name.
    pub fn replaces(&self, volume: Json<'a>) -> bool {
        self.claims.items().iter().any(|claim| claim.at("metadata.name") == volume.get("name"))
    }

    /// The volumes that reach the pod.
    pub(super) fn volumes(&self) -> Vec<Place<'a>> {
        self.at("spec").items("volumes").into_iter().filter(|volume| !self.replaces(volume.value)).collect()
    }
}

fn pod_spec(group: &str, kind: &str) -> Option<&'static str> {
    kinds::find(group, kind).filter(|_| kind != "PodTemplate")?.pod_spec
}
