//! Whether the namespaces of a deployment's new objects exist.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use write_guard_forecast::Presence;
use write_guard_server::kinds::SYSTEM_NAMESPACES;

use super::connect::Failure;
use super::reader::{Reader, Resource};
use crate::input::Object;

/// A namespace that may not be read is left out.
pub async fn of(reader: &Reader, new: &[Object], stored: &[Object]) -> Result<HashMap<String, Presence>, Failure> {
    let in_use: HashSet<_> =
        stored.iter().map(|object| &*object.namespace).chain(SYSTEM_NAMESPACES).chain([""]).collect();
    let wanted: HashSet<_> =
        new.iter().map(|object| &*object.namespace).filter(|name| !in_use.contains(name)).collect();
    let (found, unread) =
        reader.get_all(&Resource::new(["", "v1", "Namespace", "namespaces"], false), "", wanted.clone()).await?;
    let mut presences: HashMap<_, _> = wanted.into_iter().map(|name| (name.to_owned(), Presence::Missing)).collect();
    for (name, _) in unread {
        presences.remove(name);
    }
    for namespace in found {
        let is_terminating = serde_json::from_str::<Value>(&namespace.json)
            .is_ok_and(|object| object["status"]["phase"] == "Terminating");
        presences.insert(namespace.name, if is_terminating { Presence::Terminating } else { Presence::Present });
    }
    Ok(presences)
}
