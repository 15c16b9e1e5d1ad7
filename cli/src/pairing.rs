//! Gives objects their namespaces, and finds each new object's old self.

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

fn identity(object: &Object) -> [&str; 4] {
    [&object.group, &object.kind, &object.name, &object.namespace]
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

pub fn pair<'i>(old: &'i [Object], new: &'i [Object]) -> Vec<(&'i Object, Partner<'i>)> {
    let is_lasting = |object: &&Object| !object.is_hook && !object.name.is_empty();
    let by_identity: HashMap<_, _> = old.iter().filter(is_lasting).map(|object| (identity(object), object)).collect();
    let namesake = |object: &'i Object, has_namespace: bool| (&object.group, &object.kind, &object.name, has_namespace);
    let namesakes: HashSet<_> =
        by_identity.values().map(|object| namesake(object, !object.namespace.is_empty())).collect();
    let partner = |object: &'i Object| match by_identity.get(&identity(object)) {
        _ if !is_lasting(&object) => Partner::None,
        Some(old) => Partner::Old(old),
        None if namesakes.contains(&namesake(object, object.namespace.is_empty())) => Partner::Undecided,
        None => Partner::None,
    };
    new.iter().map(|object| (object, partner(object))).collect()
}
