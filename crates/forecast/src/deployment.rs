//! All the objects of a deployment, indexed for the questions that the rules ask about an object's neighbours.

use std::collections::{HashMap, HashSet};

use write_guard_policy::settings::Settings;
use write_guard_server::kinds;
use write_guard_server::write::Operation;
use write_guard_value::json::{Arena, Json};

use crate::appliers::definition::{CrdPolicy, HelmRelease};
use crate::appliers::method::Occasion;
use crate::appliers::tool::{Applier, Tool};
use crate::appliers::{decide, helm};
use crate::catalog::{Catalog, served_by};
use crate::namespaces::Namespaces;
use crate::neighbours::{Extent, Neighbours};
use crate::object::Object;
use crate::pairing::{Index, Partner};
use crate::release::Release;
use crate::units::Kind;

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
    /// Objects that are no part of the deployment: storage classes, objects of the CRDs that change, the Namespaces of
    /// its workloads, and the workloads of its Namespaces.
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

impl<'i> Inputs<'i> {
    /// What Helm stores of the deployment, if Helm deploys it or may do so.
    pub(crate) fn release(&self) -> Option<Release<'_, 'i>> {
        let is_release = self.tool.is_helm() || self.tool.applier.is_none() && !self.chart_files.is_empty();
        let keeps_text = self.tool.applier != Some(Applier::FluxHelm);
        is_release.then_some(Release { objects: &self.new, chart_files: self.chart_files, keeps_text })
    }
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
    pub(crate) new: Index<'i>,
    pub(crate) neighbours: Neighbours<'i>,
    pub(crate) old_neighbours: Neighbours<'i>,
    /// NEW's objects that tell Argo CD or Flux to deploy something.
    pub(crate) new_deployers: Vec<&'i Object>,
    /// The object that stands for a Helm release which may be too large to be stored.
    pub(crate) largest_in_release: Option<&'i Object>,
    pub(crate) previous: Option<Index<'i>>,
    /// By name. The default class is also under `None`.
    storage_classes: HashMap<Option<&'i str>, &'i Object>,
    /// The old objects, by group and kind.
    by_kind: HashMap<[&'i str; 2], Vec<&'i Object>>,
    /// NEW's CRDs, under each group, version and kind that they serve and that nothing shows to be served already.
    new_crds: HashMap<[String; 3], &'i Object>,
    /// The group and kind of each installed CRD that the tool leaves as it is, because NEW has it in `crds/`.
    stale_kinds: HashSet<[String; 2]>,
    /// The namespaces that OLD has, or has objects in.
    old_namespaces: HashSet<&'i str>,
    new_namespaces: HashMap<&'i str, &'i Object>,
    pub(crate) pod_security: Namespaces<'i>,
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
        let namespace_of = |object: &'i Object| if object.is_namespace() { &*object.name } else { &*object.namespace };
        let new_namespaces = new.iter().copied().filter(|object| object.is_namespace());
        let shows_crds = |object: &&Object| {
            object.is_from_crds_folder() || object.is_stored && object.is_crd() || object.is_rendered_here
        };
        let stale_kinds = stale_kinds(&inputs, &old_index);
        let extent = match (inputs.tool.applier, &inputs.old) {
            (Some(_), _) => Extent::OneDeployment,
            (None, Some(_)) => Extent::Compared,
            (None, None) => Extent::Anything,
        };
        Self {
            neighbours: Neighbours::of(&inputs.new, extent),
            old_neighbours: Neighbours::of(old, extent),
            new_deployers: new.iter().copied().filter(|object| Kind::of(object).is_some()).collect(),
            largest_in_release: inputs.release().and_then(Release::largest_if_large),
            old: old_index,
            new: Index::of(new),
            previous: inputs.previous.as_deref().map(Index::of),
            storage_classes: storage_classes(inputs.context.iter().chain(old).chain(new).copied()),
            by_kind,
            new_crds: if inputs.tool.is_helm() { new_crds(&inputs, old, &stale_kinds) } else { HashMap::new() },
            stale_kinds,
            old_namespaces: old.iter().copied().map(namespace_of).collect(),
            new_namespaces: new_namespaces.map(|object| (&*object.name, object)).collect(),
            pod_security: Namespaces::of(&inputs.new, old, &inputs.context),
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
        (may_hold_data || Kind::of(old).is_some() || self.inputs.settings.has_lock_on(Operation::Delete))
            && !self.old_neighbours.is_overwritten(old)
            && matches!(self.new.partner(old), Partner::None)
    }

    /// The CRD that will be in force for an object of NEW, as JSON.
    pub(crate) fn crd_of(&self, object: &Object) -> Option<&'i str> {
        let is_stale = self.stale_kinds.iter().any(|[group, kind]| *group == object.group && *kind == object.kind);
        if is_stale { self.inputs.installed.of(object) } else { self.inputs.catalog.of(object) }
    }

    /// The object in the last deployment's manifests: `None` if those are not known, and `Null` if they lack it.
    pub(crate) fn previous_of<'a>(&'a self, arena: &'a Arena, object: &Object) -> Option<Json<'a>> {
        let previous = self.previous.as_ref()?.get(object);
        Some(previous.and_then(|previous| arena.read(&previous.json).ok()).unwrap_or_default())
    }

    /// The options of the HelmRelease, if Flux's helm-controller deploys.
    pub(crate) fn helm_release(&self) -> Option<HelmRelease<'i>> {
        HelmRelease::of(self.inputs.tool, self.inputs.is_first_install)
    }

    /// Whether the tool installs a CRD from `crds/` that is not there yet.
    pub(crate) fn installs_crds_folder(&self) -> bool {
        self.helm_release().map_or(self.inputs.is_first_install, |release| release.crds() != CrdPolicy::Skip)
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
        decide::may_be_own(self.inputs.tool, arena.skim(&object.json).map(|skimmed| skimmed.root).unwrap_or_default())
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

fn stale_kinds(inputs: &Inputs<'_>, old: &Index<'_>) -> HashSet<[String; 2]> {
    let Inputs { tool, is_first_install, .. } = *inputs;
    let is_upgraded = |crd: &Object| {
        let arena = Arena::default();
        let stored = old.get(crd).filter(|old| old.is_stored).and_then(|old| arena.skim(&old.json).ok());
        let old = stored.map(|stored| stored.root).unwrap_or_default();
        let occasion = Occasion { tool, is_first_install, old, is_old_stored: old.is_set(), new: Json::Null };
        HelmRelease::of(tool, is_first_install)
            .and_then(|release| helm::crd_method(release, occasion.method()))
            .is_some()
    };
    let in_folder =
        inputs.new.iter().filter(|object| tool.is_helm() && object.is_crd() && object.is_from_crds_folder());
    let served = in_folder.filter(|crd| !is_upgraded(crd)).flat_map(|crd| served_by(&crd.json));
    served.map(|[group, _, kind]| [group, kind]).filter(|[group, kind]| inputs.installed.has(group, kind)).collect()
}

fn new_crds<'i>(
    inputs: &Inputs<'i>,
    old: &[&Object],
    stale_kinds: &HashSet<[String; 2]>,
) -> HashMap<[String; 3], &'i Object> {
    let of_objects = old.iter().map(|object| [&object.group, &object.version, &object.kind].map(String::clone));
    let served: HashSet<_> = inputs.old_catalog.all().flat_map(served_by).chain(of_objects).collect();
    let crds = inputs.new.iter().copied().filter(|object| object.is_crd());
    let brought = crds.flat_map(|crd| served_by(&crd.json).into_iter().map(move |names| (names, crd)));
    // Helm does not touch a CRD in `crds/` that is installed already, so its objects are judged by the installed one.
    let is_left = |[group, _, kind]: &[String; 3], crd: &Object| {
        crd.is_from_crds_folder() && stale_kinds.contains(&[group.clone(), kind.clone()])
    };
    brought.filter(|(names, crd)| !served.contains(names) && !is_left(names, crd)).collect()
}
