//! Gives objects their namespaces, and pairs each object with the one of the same identity on the other side.

use std::collections::{HashMap, HashSet};

use write_guard_value::json::Arena;

use crate::catalog::Catalog;
use crate::object::Object;

/// What an object is compared with.
#[derive(Clone, Copy)]
pub(crate) enum Partner<'i> {
    None,
    Found(&'i Object),
    /// The other side has an object of this kind and name, but only one of the two has a namespace.
    Undecided,
}

/// Gives an object the namespace that it will be deployed in. `default` is the deployment's own.
pub fn settle_namespace(object: &mut Object, catalog: &Catalog, default: Option<&str>) {
    if catalog.is_cluster_scoped(object) {
        object.namespace.clear();
    } else if object.namespace.is_empty() {
        object.namespace = default.unwrap_or_default().into();
    }
}

/// The indices of stored objects that are copies of an earlier one, as when kubectl was asked for an object twice.
pub fn repeated_copies<'o>(objects: impl IntoIterator<Item = &'o Object>) -> HashSet<usize> {
    let uid =
        |object: &Object| Arena::default().read(&object.json).ok()?.at("metadata.uid").as_text().map(String::from);
    let mut first_copies = HashMap::new();
    let stored = objects.into_iter().enumerate().filter(|(_, object)| object.is_stored);
    let repeats = stored.filter(|&(_, object)| {
        let first: &Object = first_copies.entry(identity(object)).or_insert(object);
        !std::ptr::eq(first, object) && uid(object).is_some_and(|own| Some(own) == uid(first))
    });
    repeats.map(|(index, _)| index).collect()
}

/// Finds objects by group, kind, name and namespace.
pub(crate) struct Index<'i> {
    by_identity: HashMap<[&'i str; 4], &'i Object>,
    /// The group, kind and name of each object that is not a hook, and whether it has a namespace.
    names: HashSet<([&'i str; 3], bool)>,
}

pub(crate) fn identity(object: &Object) -> [&str; 4] {
    [&object.group, &object.kind, &object.name, &object.namespace]
}

fn name(object: &Object) -> [&str; 3] {
    [&object.group, &object.kind, &object.name]
}

impl<'i> Index<'i> {
    pub fn of(objects: &[&'i Object]) -> Self {
        let named = || objects.iter().copied().filter(|object| !object.name.is_empty());
        // A chart may have a hook and an ordinary object of the same name. The ordinary one is inserted last, and wins.
        let hooks_first = named().filter(|object| object.is_hook).chain(named().filter(|object| !object.is_hook));
        Self {
            by_identity: hooks_first.map(|object| (identity(object), object)).collect(),
            names: named()
                .filter(|object| !object.is_hook)
                .map(|object| (name(object), !object.namespace.is_empty()))
                .collect(),
        }
    }

    pub fn get(&self, object: &Object) -> Option<&'i Object> {
        self.by_identity.get(&identity(object)).copied()
    }

    pub fn partner(&self, object: &Object) -> Partner<'i> {
        match self.get(object) {
            Some(namesake) => Partner::Found(namesake),
            None if !object.is_hook && self.names.contains(&(name(object), object.namespace.is_empty())) => {
                Partner::Undecided
            }
            None => Partner::None,
        }
    }
}
