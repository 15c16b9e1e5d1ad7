//! All the objects of a deployment, indexed for the questions that the rules ask about an object's neighbours.

use std::collections::{HashMap, HashSet};

use write_guard_policy::settings::Settings;
use write_guard_server::kinds;
use write_guard_server::write::Operation;
use write_guard_value::json::Arena;

use crate::appliers::plan;
use crate::appliers::tool::Tool;
use crate::catalog::{Catalog, served_by};
use crate::object::Object;
use crate::pairing::{Index, Partner};

/// What a cluster says of a namespace.
#[derive(Clone, Copy)]
pub enum Presence {
    /// It exists.
    Present,
    /// It is being deleted.
    Terminating,
    /// It does not exist.
    Missing,
}

/// Everything that is known of a deployment. The objects' namespaces have been settled.
pub struct Inputs<'i> {
    /// The manifests to deploy.
    pub new: Vec<&'i Object>,
    /// What is deployed already. It is `None` if each new object is to be checked on its own.
    pub old: Option<Vec<&'i Object>>,
    /// The last deployment's manifests, which may be given beside stored objects in `old`.
    pub previous: Option<Vec<&'i Object>>,
    /// Stored objects that are no part of the deployment: storage classes, and objects of the CRDs that change.
    pub context: Vec<&'i Object>,
    /// Whether `old` and `context` hold every stored object of the CRDs that change.
    pub is_complete: bool,
    /// Whether nothing of the deployment is there yet.
    pub is_first_install: bool,
    /// If a cluster was read: what it says of the namespaces in which objects are to be created.
    pub namespaces: Option<&'i HashMap<String, Presence>>,
    /// The CRDs that will be in force once the deployment is done.
    pub catalog: &'i Catalog,
    /// The CRDs in `old`.
    pub old_catalog: &'i Catalog,
    /// The CRDs in `old`, and those that the user has given.
    pub installed: &'i Catalog,
    /// The policy's settings.
    pub settings: &'i Settings<'i>,
    /// If the command has rendered NEW from a chart: the files that Helm stores with the release, by their paths inside
    /// the chart. Subcharts and ignored files are not among them.
    pub chart_files: &'i [(String, Vec<u8>)],
    /// The tool that deploys.
    pub tool: Tool<'i>,
}

/// What is known of a namespace before a deployment.
pub(crate) enum Namespace<'i> {
    Present,
    /// NEW has this manifest for it, and nothing shows that it exists.
    InNew(&'i Object),
    Missing,
    Terminating,
    Unknown,
}

/// An old object of a CRD's kind.
pub(crate) struct Instance<'i> {
    pub json: &'i str,
    /// The manifest that is deployed over it.
    pub successor: Option<&'i str>,
    /// It is stored and is no part of the deployment, which shows that the user has listed the kind's objects.
    pub is_bystander: bool,
}

/// A deployment that is ready to be inspected.
pub struct Deployment<'i> {
    pub(crate) inputs: Inputs<'i>,
    pub(crate) old: Index<'i>,
    /// It is empty if there is no OLD, because nothing is paired then.
    new: Index<'i>,
    pub(crate) previous: Option<Index<'i>>,
    /// By name. The default class is also under `None`.
    storage_classes: HashMap<Option<&'i str>, &'i Object>,
    /// The old objects, by group and kind.
    by_kind: HashMap<[&'i str; 2], Vec<&'i Object>>,
    /// NEW's CRDs, under each group, version and kind that they serve and that nothing shows to be served already.
    new_crds: HashMap<[String; 3], &'i Object>,
    /// The namespaces that OLD has, or has objects in.
    old_namespaces: HashSet<&'i str>,
    new_namespaces: HashMap<&'i str, &'i Object>,
    /// Whether OLD would show a CRD that is in a chart's `crds/`.
    pub(crate) shows_crds_folder: bool,
}

impl<'i> Deployment<'i> {
    /// Indexes the inputs.
    pub fn new(inputs: Inputs<'i>) -> Self {
        let old = inputs.old.as_deref().unwrap_or_default();
        let new = if inputs.old.is_some() { inputs.new.as_slice() } else { &[] };
        let old_index = Index::of(old);
        let mut by_kind = HashMap::<_, Vec<_>>::new();
        for &object in old.iter().chain(inputs.context.iter().filter(|object| old_index.get(object).is_none())) {
            by_kind.entry([&*object.group, &*object.kind]).or_default().push(object);
        }
        let namespace_of = |object: &'i Object| if is_namespace(object) { &*object.name } else { &*object.namespace };
        let new_namespaces = new.iter().copied().filter(|object| is_namespace(object));
        let shows_crds = |object: &&Object| {
            object.is_from_crds_folder() || object.is_stored && object.is_crd() || object.is_rendered_here
        };
        Self {
            old: old_index,
            new: Index::of(new),
            previous: inputs.previous.as_deref().map(Index::of),
            storage_classes: storage_classes(inputs.context.iter().chain(old).chain(new).copied()),
            by_kind,
            new_crds: if inputs.tool.is_helm() { new_crds(&inputs, old) } else { HashMap::new() },
            old_namespaces: old.iter().copied().map(namespace_of).collect(),
            new_namespaces: new_namespaces.map(|object| (&*object.name, object)).collect(),
            shows_crds_folder: inputs.namespaces.is_some() || old.iter().any(shows_crds),
            inputs,
        }
    }

    /// Whether OLD has an object of this one's kind, namespace and name.
    pub fn has_old(&self, object: &Object) -> bool {
        self.old.get(object).is_some()
    }

    /// Whether NEW lacks this old object, and deleting it could lose data or break a lock.
    pub fn may_miss(&self, old: &Object) -> bool {
        let may_hold_data =
            matches!(&*old.kind, "CustomResourceDefinition" | "Namespace" | "PersistentVolumeClaim" | "StatefulSet");
        (may_hold_data || self.inputs.settings.has_lock_on(Operation::Delete))
            && matches!(self.new.partner(old), Partner::None)
    }

    /// The StorageClass of this name, or the default class if there is no name. NEW's wins over OLD's.
    pub(crate) fn storage_class(&self, name: Option<&str>) -> Option<&'i Object> {
        let classes: &HashMap<Option<&str>, &'i Object> = &self.storage_classes;
        classes.get(&name).copied()
    }

    /// The old objects of a kind.
    pub(crate) fn objects_of(&self, group: &str, kind: &str) -> Vec<Instance<'i>> {
        let instance = |object: &&'i Object| {
            let successor = self.new.get(object).map(|successor| &*successor.json);
            let is_bystander = object.is_stored && successor.is_none() && !self.was_deployed(object);
            Instance { json: &object.json, successor, is_bystander }
        };
        let by_kind: &HashMap<[&str; 2], Vec<&'i Object>> = &self.by_kind;
        by_kind.get(&[group, kind]).into_iter().flatten().map(instance).collect()
    }

    /// Whether a stored object that NEW lacks was part of the last deployment.
    fn was_deployed(&self, object: &Object) -> bool {
        if let Some(previous) = &self.previous {
            return previous.get(object).is_some();
        }
        let arena = Arena::default();
        plan::may_be_own(self.inputs.tool, arena.skim(&object.json).map(|skimmed| skimmed.root).unwrap_or_default())
    }

    /// The CRD in NEW that brings this version of a kind, unless something shows that it is served already.
    pub(crate) fn new_crd_for(&self, group: &str, version: &str, kind: &str) -> Option<&'i Object> {
        self.new_crds.get(&[group, version, kind].map(String::from)).copied()
    }

    pub(crate) fn namespace(&self, name: &str) -> Namespace<'i> {
        let in_cluster = self.inputs.namespaces.and_then(|namespaces| namespaces.get(name));
        match (in_cluster, self.new_namespaces.get(name)) {
            (Some(Presence::Terminating), _) => Namespace::Terminating,
            (Some(Presence::Present), _) => Namespace::Present,
            _ if kinds::SYSTEM_NAMESPACES.contains(&name) || self.old_namespaces.contains(name) => Namespace::Present,
            (_, Some(manifest)) => Namespace::InNew(manifest),
            (Some(Presence::Missing), None) => Namespace::Missing,
            (None, None) => Namespace::Unknown,
        }
    }
}

fn is_namespace(object: &Object) -> bool {
    object.kind == "Namespace" && object.group.is_empty()
}

/// Of several classes with one name, the last counts.
fn storage_classes<'i>(objects: impl Iterator<Item = &'i Object>) -> HashMap<Option<&'i str>, &'i Object> {
    let arena = Arena::default();
    let mut classes = HashMap::new();
    for class in objects.filter(|object| object.kind == "StorageClass" && object.group == "storage.k8s.io") {
        let annotations = arena.read(&class.json).unwrap_or_default().at("metadata.annotations");
        if annotations.get("storageclass.kubernetes.io/is-default-class").text() == "true" {
            classes.insert(None, class);
        }
        classes.insert(Some(&*class.name), class);
    }
    classes
}

fn new_crds<'i>(inputs: &Inputs<'i>, old: &[&Object]) -> HashMap<[String; 3], &'i Object> {
    let of_objects = old.iter().map(|object| [&object.group, &object.version, &object.kind].map(String::clone));
    let served: HashSet<_> = inputs.old_catalog.all().flat_map(served_by).chain(of_objects).collect();
    let crds = inputs.new.iter().copied().filter(|object| object.is_crd());
    let brought = crds.flat_map(|crd| served_by(&crd.json).into_iter().map(move |names| (names, crd)));
    // Helm does not touch a CRD in `crds/` that is installed already, so its objects are judged by the installed one.
    let is_left =
        |[group, _, kind]: &[String; 3], crd: &Object| crd.is_from_crds_folder() && inputs.installed.has(group, kind);
    brought.filter(|(names, crd)| !served.contains(names) && !is_left(names, crd)).collect()
}
