//! Gives objects their namespaces, finds each new object's old self, and finds the old ones that have no new self.

use std::collections::{HashMap, HashSet};

use crate::catalog::Catalog;
use crate::input::{Input, Object};

/// What an object is compared with.
#[derive(Clone, Copy)]
pub enum Partner<'i> {
    None,
    Old(&'i Object),
    /// One of the two namesakes has a namespace and the other has none.
    Undecided,
}

/// Settles namespaces.
pub fn settle(input: &mut Input, catalog: &Catalog, namespace: Option<&str>) {
    for object in &mut input.objects {
        if catalog.is_cluster_scoped(object) {
            object.namespace.clear();
        } else if object.namespace.is_empty() {
            object.namespace = namespace.unwrap_or_default().into();
        }
    }
}

/// Finds objects by group, kind, name and namespace.
pub struct Index<'i> {
    by_identity: HashMap<[&'i str; 4], &'i Object>,
    /// Each name, with whether it stands in a namespace.
    names: HashSet<([&'i str; 3], bool)>,
}

fn identity(object: &Object) -> [&str; 4] {
    [&object.group, &object.kind, &object.name, &object.namespace]
}

fn name(object: &Object) -> [&str; 3] {
    [&object.group, &object.kind, &object.name]
}

impl<'i> Index<'i> {
    pub fn of(objects: &'i [Object]) -> Self {
        let named = || objects.iter().filter(|object| !object.name.is_empty());
        // A chart may hold a hook beside an ordinary object of its name. The ordinary one counts.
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
            Some(namesake) => Partner::Old(namesake),
            None if !object.is_hook && self.names.contains(&(name(object), object.namespace.is_empty())) => {
                Partner::Undecided
            }
            None => Partner::None,
        }
    }
}
