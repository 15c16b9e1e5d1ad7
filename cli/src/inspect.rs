//! Puts each object, and the deployment that it stands for, to the policy's rules.

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use rayon::prelude::*;
use serde_json::Value;
use write_guard_policy::internal::review::crd_upgrade::Instance;
use write_guard_policy::internal::review::deployment::{Inspection, Placed};
use write_guard_policy::internal::review::lookup::Surroundings;
use write_guard_policy::internal::review::neighbours::{self, Namespace};
use write_guard_policy::internal::review::rules::destructive_removal::may_hold_data;
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::server::apply::course::{self, Side, Upgrade};
use write_guard_policy::internal::server::apply::tool::{Applier, Tool};
use write_guard_policy::internal::server::crd::Definition;
use write_guard_policy::internal::server::defaults::Defaults;
use write_guard_policy::internal::server::kinds;
use write_guard_policy::internal::server::shape::Shape;
use write_guard_policy::internal::server::versions::Versions;
use write_guard_policy::internal::value::json::{Arena, Json};
use write_guard_policy::internal::value::path::Path;
use write_guard_policy::internal::value::time::Nanos;

use crate::catalog::Catalog;
use crate::cluster::Presence;
use crate::input::{Draft, Object};
use crate::neighbours::Neighbours;
use crate::pairing::Partner;
use crate::progress;
use crate::remark::Remark;

/// Objects that share one arena, and so one reading of the settings and of each CRD.
const BATCH: usize = 128;

/// All that one run looks at. Namespaces have been settled.
#[derive(Clone, Copy)]
pub struct Run<'i> {
    pub new: &'i [Object],
    /// `None` for `check`.
    pub old: Option<&'i [Object]>,
    /// The last deployment's manifests, beside stored objects in `old`.
    pub previous: Option<&'i [Object]>,
    /// Stored objects that are no part of the deployment: storage classes, and objects of the CRDs that change.
    pub context: &'i [Object],
    /// Whether `old` and `context` hold every stored object of the CRDs that change.
    pub is_complete: bool,
    /// Whether nothing of the deployment is there yet.
    pub is_first_install: bool,
    /// With a cluster: what it says of the namespaces in which objects are to be created.
    pub namespaces: Option<&'i HashMap<String, Presence>>,
    pub catalog: &'i Catalog,
    /// OLD's CRDs, and those that the user has given.
    pub installed: &'i Catalog,
    pub old_catalog: &'i Catalog,
    /// They have been found valid.
    pub settings: &'i Value,
    pub versions: Option<Versions>,
    pub tool: Tool<'i>,
}

pub struct Inspected<'i> {
    /// For the objects of NEW in their order, then for those that it lacks.
    pub remarks: Vec<(&'i Object, Vec<Remark>)>,
    /// How many objects, hooks aside, have an old self.
    pub compared: usize,
    /// Which appliers were taken from the stored objects, in sentences.
    pub assumptions: Vec<String>,
}

impl<'i> Run<'i> {
    pub fn inspect(&self) -> Inspected<'i> {
        let surroundings = Neighbours::of(self);
        let bar = progress::bar("Checking", self.new.len());
        let inspect_batch = |batch: &'i [Object]| {
            let arena = Arena::default();
            let mut inspector = Inspector::new(&arena, self, &surroundings);
            let all: Vec<_> = batch.iter().map(|object| (object, inspector.inspect(object))).collect();
            bar.inc(batch.len() as u64);
            (all, inspector.shown)
        };
        let (mut remarks, mut shown) = (Vec::new(), BTreeMap::new());
        for (batch, appliers) in self.new.par_chunks(BATCH).map(inspect_batch).collect::<Vec<_>>() {
            remarks.extend(batch);
            appliers.into_iter().for_each(|applier| *shown.entry(applier).or_insert(0) += 1);
        }
        remarks.extend(self.removals(&surroundings));
        Inspected {
            remarks,
            compared: self
                .new
                .iter()
                .filter(|object| !object.is_hook && surroundings.old.get(object).is_some())
                .count(),
            assumptions: shown.into_iter().map(assumption).collect(),
        }
    }

    fn removals(&self, neighbours: &Neighbours<'i>) -> Vec<(&'i Object, Vec<Remark>)> {
        // A list of the stored selves of NEW's objects lacks the removed ones, which only the last manifests show.
        let only_previous =
            self.previous.unwrap_or_default().iter().filter(|object| neighbours.old.get(object).is_none());
        let candidates: Vec<_> = self
            .old
            .unwrap_or_default()
            .iter()
            .chain(only_previous)
            .filter(|object| may_hold_data(&object.kind))
            .collect();

        let removed: Vec<_> =
            candidates.into_iter().filter(|object| matches!(neighbours.new.partner(object), Partner::None)).collect();
        let inspect_batch = |batch: &[&'i Object]| {
            let arena = Arena::default();
            let mut inspector = Inspector::new(&arena, self, neighbours);
            batch.iter().map(|object| (*object, inspector.removal(object))).collect::<Vec<_>>()
        };
        removed.par_chunks(BATCH).flat_map_iter(inspect_batch).collect()
    }
}

fn assumption((applier, count): (Applier, usize)) -> String {
    let (objects, are) = if count == 1 { ("object shows", "is") } else { ("objects show", "are") };
    format!("{count} stored {objects} {}, and {are} judged as by --applier {}.", applier.title(), applier.id())
}

pub struct Offline;

impl Surroundings for Offline {
    fn now(&self) -> Option<Nanos> {
        SystemTime::UNIX_EPOCH.elapsed().ok()?.as_nanos().try_into().ok()
    }
}

struct Inspector<'a> {
    defaults: Defaults<'a>,
    settings: Settings<'a>,
    run: &'a Run<'a>,
    neighbours: &'a Neighbours<'a>,
    crds: HashMap<*const u8, Json<'a>>,
    /// The applier of each object that showed its own.
    shown: Vec<Applier>,
}

impl<'a> Inspector<'a> {
    fn new(arena: &'a Arena, run: &'a Run<'a>, neighbours: &'a Neighbours<'a>) -> Self {
        let mut settings = Settings::read(arena.copy(run.settings)).unwrap_or_default();
        settings.versions = run.versions.unwrap_or(settings.versions);
        Self { defaults: Defaults::new(arena), settings, run, neighbours, crds: HashMap::new(), shown: Vec::new() }
    }

    fn read(&self, json: &'a str) -> Json<'a> {
        self.defaults.arena.read(json).unwrap_or_default()
    }

    fn crd(&mut self, catalog: &'a Catalog, object: &Object) -> Option<Json<'a>> {
        let (arena, json) = (self.defaults.arena, catalog.of(object)?);
        Some(*self.crds.entry(json.as_ptr()).or_insert_with(|| arena.read(json).unwrap_or_default()))
    }

    fn side(&self, object: &'a Object, crd: Option<Json<'a>>) -> Side<'a> {
        let of_crd = || Some(Definition::new(crd?, &object.version)?.shape());
        Side {
            object: self.read(&object.json),
            shape: Shape::of_kind(&object.group, &object.version, &object.kind)
                .or_else(of_crd)
                .unwrap_or_else(Shape::of_any_kind),
            is_stored: object.is_stored,
            is_from_chart: object.helm_source.is_some(),
            is_in_crds_folder: object.is_from_crds_folder(),
        }
    }

    fn previous(&self, object: &Object) -> Option<Json<'a>> {
        Some(self.neighbours.previous.as_ref()?.get(object).map_or(Json::Null, |previous| self.read(&previous.json)))
    }

    /// Whether a stored object that NEW lacks is one of the last deployment's.
    fn was_deployed(&self, object: &Object) -> bool {
        let (arena, previous) = (Arena::default(), self.neighbours.previous.as_ref());
        match previous {
            Some(previous) => previous.get(object).is_some(),
            None => course::may_be_own(
                self.run.tool,
                arena.skim(&object.json).map(|object| object.root).unwrap_or_default(),
            ),
        }
    }

    fn with_inspection<T>(&self, object: &'a Object, work: impl FnOnce(&Inspection<'_, 'a>) -> T) -> T {
        work(&Inspection {
            defaults: &self.defaults,
            settings: &self.settings,
            host: &Offline,
            subject: object.subject(),
            neighbours: self,
        })
    }

    fn removal(&mut self, object: &'a Object) -> Vec<Remark> {
        let (old, previous) = (self.side(object, None), self.previous(object));
        remarks(self.with_inspection(object, |inspection| inspection.removal(self.run.tool, old, previous)))
    }

    fn inspect(&mut self, object: &'a Object) -> Vec<Remark> {
        let crd = self.crd(self.run.catalog, object);
        self.settings.crds = self.defaults.arena.list(crd).items();
        let new = self.side(object, crd);
        let is_convertible = crd.is_some_and(|crd| crd.at("spec.conversion.strategy").text() != "Webhook");
        let mut remarks = match self.neighbours.old.partner(object) {
            _ if self.run.old.is_none() => self.check(object, new),
            Partner::None => remarks(self.with_inspection(object, |inspection| inspection.install(self.run.tool, new))),
            Partner::Undecided => {
                let problem = "it is not compared with its namesake in OLD, as only one of the two has a namespace";
                let doubt =
                    self.not_checked(object, "metadata.name", problem.into(), "Name the namespace with --namespace.");
                self.check(object, new).into_iter().chain(doubt).collect()
            }
            Partner::Old(old) if old.version != object.version && !is_convertible && !object.is_hook => {
                let problem =
                    format!("it is not compared, as only the server can convert {} to {}", old.version, object.version);
                let doubt =
                    self.not_checked(object, "apiVersion", problem, "Give OLD in the new version, as kubectl get can.");
                self.check(object, new).into_iter().chain(doubt).collect()
            }
            Partner::Old(old) if old.draft == Some(Draft::Encrypted) => {
                let problem = "it is not compared, as SOPS has encrypted it in OLD";
                let doubt = self.not_checked(object, "", problem.into(), "Give the output of sops decrypt as OLD.");
                self.check(object, new).into_iter().chain(doubt).collect()
            }
            Partner::Old(old) => self.upgrade(object, new, old, crd),
        };
        if self.run.old.is_some() {
            let found = self.with_inspection(object, |inspection| inspection.prerequisites(self.run.tool, new));
            remarks.extend(self::remarks(found));
        }
        // No CRD can have a group without a dot, which `unserved-api` reports.
        if crd.is_none() && !kinds::is_builtin_group(&object.group) && object.group.contains('.') {
            let problem = format!("there is no CRD for {} in {}", object.kind, object.group);
            let doubt = self.not_checked(object, "", problem, "Give it with --crds.");
            remarks.extend(doubt.map(|doubt| doubt.for_want_of_crd()));
        }
        remarks
    }

    fn check(&self, object: &'a Object, new: Side<'a>) -> Vec<Remark> {
        remarks(self.with_inspection(object, |inspection| inspection.check(new)))
    }

    fn upgrade(&mut self, object: &'a Object, new: Side<'a>, old: &'a Object, crd: Option<Json<'a>>) -> Vec<Remark> {
        let old_crd = self.crd(self.run.old_catalog, old).or(crd);
        let upgrade =
            Upgrade { tool: self.run.tool, old: self.side(old, old_crd), previous: self.previous(object), new };
        self.shown.extend(upgrade.shown_applier());
        remarks(self.with_inspection(object, |inspection| inspection.upgrade(&upgrade)))
    }

    fn not_checked(&self, object: &'a Object, keys: &'static str, problem: String, remedy: &str) -> Option<Remark> {
        let path = Path::of(keys);
        self.with_inspection(object, |inspection| {
            let mut report = inspection.report();
            report.not_checked(&path, || (problem, remedy.into()));
            report.findings.pop().map(|finding| Remark::new(finding, &path))
        })
    }
}

impl<'a> neighbours::Neighbours<'a> for Inspector<'a> {
    fn storage_class(&self, name: Option<&str>) -> Option<Json<'a>> {
        let classes: &HashMap<Option<&str>, &'a Object> = &self.neighbours.storage_classes;
        classes.get(&name).map(|class| self.read(&class.json))
    }

    fn objects_of(&self, group: &str, kind: &str) -> Vec<Instance<'_>> {
        let instance = |object: &&'a Object| {
            let successor = self.neighbours.new.get(object).map(|successor| &*successor.json);
            let is_bystander = object.is_stored && successor.is_none() && !self.was_deployed(object);
            Instance { json: &object.json, successor, is_bystander }
        };
        let by_kind: &HashMap<[&str; 2], Vec<&'a Object>> = &self.neighbours.by_kind;
        by_kind.get(&[group, kind]).into_iter().flatten().map(instance).collect()
    }

    fn is_first_install(&self) -> bool {
        self.run.is_first_install
    }

    fn new_crd_for(&self, group: &str, version: &str, kind: &str) -> Option<Side<'a>> {
        Some(self.side(self.neighbours.new_crds.get(&[group, version, kind].map(String::from))?, None))
    }

    fn namespace(&self, name: &str) -> Namespace<'a> {
        let in_cluster = self.run.namespaces.and_then(|namespaces| namespaces.get(name));
        match (in_cluster, self.neighbours.new_namespaces.get(name)) {
            (Some(Presence::Terminating), _) => Namespace::Terminating,
            (Some(Presence::Present), _) => Namespace::Present,
            _ if kinds::SYSTEM_NAMESPACES.contains(&name) || self.neighbours.old_namespaces.contains(name) => {
                Namespace::Present
            }
            (_, Some(manifest)) => Namespace::InNew(self.side(manifest, None)),
            (Some(Presence::Missing), None) => Namespace::Missing,
            (None, None) => Namespace::Unknown,
        }
    }

    fn is_complete(&self) -> bool {
        self.run.is_complete
    }

    fn shows_crds_folder(&self) -> bool {
        self.neighbours.lists_crds_folder
    }
}

fn remarks(found: Vec<Placed<'_>>) -> Vec<Remark> {
    found.into_iter().map(|Placed { finding, in_manifest }| Remark::new(finding, &in_manifest)).collect()
}
