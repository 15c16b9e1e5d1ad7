//! The objects of one run, indexed for the questions that the rules ask about an object's neighbours.

use std::collections::{HashMap, HashSet};

use write_guard_policy::internal::value::json::Arena;

use crate::catalog::served_by;
use crate::input::{Object, Origin};
use crate::inspect::Run;
use crate::pairing::Index;

pub struct Neighbours<'i> {
    pub old: Index<'i>,
    /// Empty for `check`.
    pub new: Index<'i>,
    pub previous: Option<Index<'i>>,
    /// By name. The default one is under `None` too.
    pub storage_classes: HashMap<Option<&'i str>, &'i Object>,
    /// The old objects, by group and kind.
    pub by_kind: HashMap<[&'i str; 2], Vec<&'i Object>>,
    /// NEW's CRDs, by each group, version and kind that they serve and that nothing shows to be served already.
    pub new_crds: HashMap<[String; 3], &'i Object>,
    /// The namespaces that OLD has, or has objects in.
    pub old_namespaces: HashSet<&'i str>,
    pub new_namespaces: HashMap<&'i str, &'i Object>,
    /// Whether OLD would show a CRD that is in a chart's `crds/`.
    pub lists_crds_folder: bool,
}

impl<'i> Neighbours<'i> {
    pub fn of(run: &Run<'i>) -> Self {
        let (old, new) = run.old.map(|old| (old, run.new)).unwrap_or_default();
        let old_index = Index::of(old);
        let mut by_kind = HashMap::<_, Vec<_>>::new();
        for object in old.iter().chain(run.context.iter().filter(|object| old_index.get(object).is_none())) {
            by_kind.entry([&*object.group, &*object.kind]).or_default().push(object);
        }
        let namespace_of = |object: &'i Object| if is_namespace(object) { &*object.name } else { &*object.namespace };
        let shows_crds = |object: &Object| {
            object.is_from_crds_folder()
                || object.is_stored && object.is_crd()
                || matches!(object.source.origin, Origin::Chart(_))
        };
        Self {
            old: old_index,
            new: Index::of(new),
            previous: run.previous.map(Index::of),
            storage_classes: storage_classes(run.context.iter().chain(old).chain(new)),
            by_kind,
            new_crds: if run.tool.is_helm() { new_crds(run, old) } else { HashMap::new() },
            old_namespaces: old.iter().map(namespace_of).collect(),
            new_namespaces: new
                .iter()
                .filter(|object| is_namespace(object))
                .map(|object| (&*object.name, object))
                .collect(),
            lists_crds_folder: run.namespaces.is_some() || old.iter().any(shows_crds),
        }
    }
}

fn is_namespace(object: &Object) -> bool {
    object.kind == "Namespace" && object.group.is_empty()
}

/// Of classes with one name, the last counts.
fn storage_classes<'i>(objects: impl Iterator<Item = &'i Object>) -> HashMap<Option<&'i str>, &'i Object> {
    let (arena, mut classes) = (Arena::default(), HashMap::new());
    for class in objects.filter(|object| object.kind == "StorageClass" && object.group == "storage.k8s.io") {
        let annotations = arena.read(&class.json).unwrap_or_default().at("metadata.annotations");
        if annotations.get("storageclass.kubernetes.io/is-default-class").text() == "true" {
            classes.insert(None, class);
        }
        classes.insert(Some(&*class.name), class);
    }
    classes
}

fn new_crds<'i>(run: &Run<'i>, old: &[Object]) -> HashMap<[String; 3], &'i Object> {
    let of_objects = old.iter().map(|object| [&object.group, &object.version, &object.kind].map(String::clone));
    let served: HashSet<_> = run.old_catalog.all().flat_map(served_by).chain(of_objects).collect();
    let crds = run.new.iter().filter(|object| object.is_crd());
    let brought = crds.flat_map(|crd| served_by(&crd.json).into_iter().map(move |names| (names, crd)));
    // Helm leaves a CRD in `crds/` to whoever has installed one, and its objects are judged by that.
    let is_left =
        |[group, _, kind]: &[String; 3], crd: &Object| crd.is_from_crds_folder() && run.installed.has(group, kind);
    brought.filter(|(names, crd)| !served.contains(names) && !is_left(names, crd)).collect()
}
