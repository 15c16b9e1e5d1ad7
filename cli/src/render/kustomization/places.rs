//! The places in which a kustomization names a file, a folder or a URL.

use serde_json::Value;
use write_guard_forecast::units::edits::Kustomization;

/// What an entry is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A file of manifests, or another kustomization.
    Resource,
    Component,
    File,
    /// A patch, or the file that holds it.
    FileOrText,
    /// A generator's file, written as `PATH` or `KEY=PATH`.
    KeyedFile,
    /// The configuration of plugins: as text, in a file, or as the output of a kustomization.
    Plugin(Purpose),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Generates,
    Transforms,
    Validates,
}

/// Each place is a list of keys. A list on the way stands for each of its items.
type Places = &'static [(&'static [&'static str], Role)];

const IN_KUSTOMIZATION: Places = &[
    (&["resources"], Role::Resource),
    (&["bases"], Role::Resource),
    (&["components"], Role::Component),
    (&["crds"], Role::File),
    (&["configurations"], Role::File),
    (&["openapi", "path"], Role::File),
    (&["patches"], Role::FileOrText),
    (&["patches", "path"], Role::File),
    (&["patchesStrategicMerge"], Role::FileOrText),
    (&["patchesJson6902", "path"], Role::File),
    (&["replacements", "path"], Role::File),
    (&["configMapGenerator", "files"], Role::KeyedFile),
    (&["configMapGenerator", "envs"], Role::File),
    (&["configMapGenerator", "env"], Role::File),
    (&["secretGenerator", "files"], Role::KeyedFile),
    (&["secretGenerator", "envs"], Role::File),
    (&["secretGenerator", "env"], Role::File),
    (&["generators"], Role::Plugin(Purpose::Generates)),
    (&["transformers"], Role::Plugin(Purpose::Transforms)),
    (&["validators"], Role::Plugin(Purpose::Validates)),
];

const IN_PLUGIN: Places = &[
    (&["path"], Role::File),
    (&["paths"], Role::FileOrText),
    (&["files"], Role::KeyedFile),
    (&["envs"], Role::File),
    (&["env"], Role::File),
    (&["replacements", "path"], Role::File),
    (&["targetFilePath"], Role::File),
];

/// Gives the new text of an entry, or `None` to remove it.
type Visit<'v> = &'v mut dyn FnMut(Role, &str) -> Option<String>;

pub fn in_kustomization(kustomization: &mut Value, visit: Visit<'_>) {
    for (keys, role) in IN_KUSTOMIZATION {
        rewrite(kustomization, keys, *role, visit);
    }
}

pub fn in_plugin(configuration: &mut Value, visit: Visit<'_>) {
    for (keys, role) in IN_PLUGIN {
        rewrite(configuration, keys, *role, visit);
    }
}

/// Returns whether the value is to be kept.
fn rewrite(value: &mut Value, keys: &[&str], role: Role, visit: Visit<'_>) -> bool {
    match (value, keys) {
        (Value::Array(items), _) => items.retain_mut(|item| rewrite(item, keys, role, visit)),
        (Value::Object(members), [key, inner @ ..]) => {
            members.retain(|own, member| !is_same_key(own, key) || rewrite(member, inner, role, visit));
        }
        (Value::String(entry), []) => match visit(role, entry) {
            Some(new) => *entry = new,
            None => return false,
        },
        _ => {}
    }
    true
}

/// Go reads a key in any case, and takes the long s and the Kelvin sign for letters too.
fn is_same_key(one: &str, other: &str) -> bool {
    one.to_uppercase().to_lowercase() == other.to_lowercase()
}

/// Spells the keys that are read by name here as the documentation does.
pub fn with_plain_keys(kustomization: Kustomization) -> Kustomization {
    let plain = |key: String| {
        let known = ["resources", "helmCharts", "helmGlobals"].into_iter().find(|known| is_same_key(&key, known));
        known.map_or(key, String::from)
    };
    kustomization.into_iter().map(|(key, value)| (plain(key), value)).collect()
}

/// Whether Kustomize would fetch this, over HTTP or with git.
pub fn is_remote(entry: &str) -> bool {
    let first = entry.split('/').next().unwrap_or_default().to_lowercase();
    entry.contains("://") || first.contains(':') || first.contains('@') || first == "github.com"
}
