//! What the history has shown of custom kinds.

use write_guard_server::shape;
use write_guard_value::json::Json;
use write_guard_value::time::Nanos;

use crate::input::Target;
use crate::memory::{FOR_EVER, Memory};
use crate::state::fingerprint;

/// What one CRD says.
pub struct Defined {
    pub is_namespaced: bool,
    pub served: Vec<String>,
    /// The field that `/scale` writes to, as keys joined by dots.
    pub replicas: Option<String>,
}

pub struct Catalog {
    /// The definitions, by group and kind.
    defined: Memory<Defined>,
    /// The kinds, by group and resource.
    kinds: Memory<String>,
}

impl Catalog {
    pub fn new() -> Self {
        Self { defined: Memory::new(2, FOR_EVER), kinds: Memory::new(2, FOR_EVER) }
    }

    /// Learns from a stored object.
    pub fn add(&mut self, target: Target<'_>, object: Json<'_>, now: Nanos) {
        self.add_kind(target, now);
        if !target.is_crd() {
            return;
        }
        let spec = object.get("spec");
        let [group, kind, resource] = ["group", "names.kind", "names.plural"].map(|keys| spec.at(keys).text());
        self.add_kind(Target { group, kind, resource, ..Target::default() }, now);
        let served = spec.get("versions").items().iter().filter(|version| version.get("served").is_true());
        let replicas = served.clone().find_map(|version| version.at("subresources.scale.specReplicasPath").as_text());
        let defined = Defined {
            is_namespaced: spec.get("scope").text() == "Namespaced",
            served: served.map(|version| version.get("name").text().into()).collect(),
            replicas: replicas.map(|path| path.trim_start_matches('.').into()),
        };
        let bytes = defined.served.iter().chain(&defined.replicas).map(|text| 48 + text.len()).sum();
        self.defined.put(fingerprint((group, kind)), defined, bytes, now);
    }

    fn add_kind(&mut self, target: Target<'_>, now: Nanos) {
        if !target.kind.is_empty() && self.kinds.get(target.resource_key()).is_none() {
            self.kinds.put(target.resource_key(), target.kind.into(), target.kind.len(), now);
        }
    }

    pub fn defined(&self, group: &str, kind: &str) -> Option<&Defined> {
        self.defined.get(fingerprint((group, kind)))
    }

    /// The kind of a resource, or an empty string if it is not known.
    pub fn kind_of(&self, target: Target<'_>) -> &str {
        let built_in =
            || shape::resources().find(|known| (known.group, known.plural) == (target.group, target.resource));
        let learnt = self.kinds.get(target.resource_key()).map(String::as_str);
        learnt.or_else(|| Some(built_in()?.kind)).unwrap_or_default()
    }
}
