//! Gives objects their namespaces, and finds each new object's old self.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::catalog::Catalog;
use crate::input::locate::Outline;
use crate::input::{Document, Error, Input, Object};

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

/// Settles namespaces, and turns every repeat of an object into an error.
pub fn settle(input: &mut Input, catalog: &Catalog, namespace: Option<&str>) {
    for object in &mut input.objects {
        if catalog.is_cluster_scoped(object) {
            object.namespace.clear();
        } else if object.namespace.is_empty() {
            object.namespace = namespace.unwrap_or_default().into();
        }
    }
    let (mut first, mut repeats) = (HashMap::new(), HashSet::new());
    let mut outlines: HashMap<*const Document, Outline<'_>> = HashMap::new();
    // A chart may hold a hook twice, for different moments.
    for (index, object) in
        input.objects.iter().enumerate().filter(|(_, object)| !object.name.is_empty() && !object.is_hook)
    {
        let earlier: &Object = first.entry(identity(object)).or_insert(object);
        if std::ptr::eq(earlier, object) {
            continue;
        }
        let [earlier_line, line] = [earlier, object].map(|object| {
            outlines
                .entry(Arc::as_ptr(&object.document))
                .or_insert_with(|| Outline::of(&object.document))
                .find(&object.path())
                .line
        });
        let message = format!(
            "{} {} is given twice: also at {}:{earlier_line}",
            object.kind, object.name, earlier.document.source.name
        );
        input.errors.push(Error::in_file(&object.document.source.name, Some(line), message));
        repeats.insert(index);
    }
    let objects = std::mem::take(&mut input.objects).into_iter().enumerate();
    input.objects = objects.filter(|(index, _)| !repeats.contains(index)).map(|(_, object)| object).collect();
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
