//! Finds out whether the namespaces of a deployment's new objects exist.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use write_guard_forecast::Presence;
use write_guard_server::kinds::SYSTEM_NAMESPACES;

use super::connect::Failure;
use super::reader::Reader;
use super::resource::Resource;
use crate::input::Object;

/// Looks up the namespaces of the new objects. It leaves out those that are known to exist, and those it cannot read.
pub async fn of(reader: &Reader, new: &[Object], stored: &[Object]) -> Result<HashMap<String, Presence>, Failure> {
    let in_use: HashSet<_> = stored.iter().map(|object| &*object.namespace).chain(SYSTEM_NAMESPACES).collect();
    let mut wanted: HashSet<_> = new.iter().map(|object| &*object.namespace).collect();
    wanted.retain(|name| !name.is_empty() && !in_use.contains(name));
    let namespaces = Resource::namespaces();
    let (found, failures) = reader.get_all(&namespaces, "", wanted.clone()).await?;

    let mut presences: HashMap<_, _> = wanted.into_iter().map(|name| (name.to_owned(), Presence::Missing)).collect();
    for (name, _) in failures {
        presences.remove(name);
    }
    for namespace in found {
        let object: Value = serde_json::from_str(&namespace.json).unwrap_or_default();
        let is_terminating = object["status"]["phase"] == "Terminating";
        presences.insert(namespace.name, if is_terminating { Presence::Terminating } else { Presence::Present });
    }
    Ok(presences)
}
