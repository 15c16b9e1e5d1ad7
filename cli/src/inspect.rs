//! Puts one object, and the apply that it stands for, to the policy's rules.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use serde_json::Value;
use write_guard_policy::crd::Definition;
use write_guard_policy::internal::review::findings::{Detail, Finding, Report};
use write_guard_policy::internal::review::lookup::Surroundings;
use write_guard_policy::internal::review::run;
use write_guard_policy::json::{Arena, Json};
use write_guard_policy::path::{Path, Step};
use write_guard_policy::settings::Settings;
use write_guard_policy::text::nearest;
use write_guard_policy::time::Nanos;
use write_guard_policy::{Operation, Write, builtin};

use crate::apply::{self, Doubt, Shape};
use crate::args::Options;
use crate::catalog::Catalog;
use crate::input::Object;
use crate::pairing::Partner;
use crate::remark::Remark;

const GIVE_CRD: &str = "Give it with --crds.";

/// `applied` is the object that the path leads through, whose lists may hold others' items among the manifest's.
fn remark<'a>(finding: Finding<'a>, mut applied: Json<'a>, mut manifest: Json<'a>) -> Remark {
    let step_in_manifest = |step: &Step<'a>| match *step {
        Step::Key(key) => {
            (applied, manifest) = (applied.get(key), manifest.get(key));
            Some(*step)
        }
        Step::Index(index) => {
            applied = *applied.items().get(index)?;
            let is_namesake = |item: &Json<'a>| item.get("name") == applied.get("name");
            let in_place = manifest.items().get(index).is_some_and(is_namesake).then_some(index);
            let index = in_place.or_else(|| manifest.items().iter().position(is_namesake))?;
            manifest = manifest.items()[index];
            Some(Step::Index(index))
        }
        Step::Removed(_) | Step::Named(_) => None,
    };
    let in_manifest = Path(finding.path.0.iter().map_while(step_in_manifest).collect());
    Remark::new(finding, &in_manifest)
}

struct Offline;

impl Surroundings for Offline {
    fn now(&self) -> Option<Nanos> {
        SystemTime::UNIX_EPOCH.elapsed().ok()?.as_nanos().try_into().ok()
    }
}

pub struct Inspector<'i, 'a> {
    arena: &'a Arena,
    settings: Settings<'a>,
    options: &'i Options,
    catalog: &'i Catalog,
    old_catalog: &'i Catalog,
    crds: HashMap<*const Value, Json<'a>>,
}

impl<'i, 'a> Inspector<'i, 'a> {
    /// `settings` have been found valid.
    pub fn new(
        arena: &'a Arena,
        settings: &Value,
        options: &'i Options,
        catalog: &'i Catalog,
        old_catalog: &'i Catalog,
    ) -> Self {
        let mut settings = Settings::read(arena.copy(settings)).unwrap_or_default();
        settings.versions = options.kubernetes_version.unwrap_or(settings.versions);
        Self { arena, settings, options, catalog, old_catalog, crds: HashMap::new() }
    }

    fn crd(&mut self, catalog: &Catalog, object: &Object) -> Option<Json<'a>> {
        catalog.of(object).map(|crd| *self.crds.entry(crd).or_insert_with(|| self.arena.copy(crd)))
    }

    pub fn inspect(&mut self, object: &Object, partner: Partner<'_>) -> Vec<Remark> {
        let arena = self.arena;
        let crd = self.crd(self.catalog, object);
        self.settings.crds = arena.list(crd).items();
        let mut value = object.value();
        let whole = arena.copy(&value);
        let manifest = if object.is_stored {
            apply::forget_server_state(&mut value);
            arena.copy(&value)
        } else {
            whole
        };
        let create = Write {
            operation: Operation::Create,
            group: arena.text(&object.group),
            version: arena.text(&object.version),
            kind: arena.text(&object.kind),
            resource: "",
            subresource: "",
            namespace: arena.text(&object.namespace),
            name: arena.text(&object.name),
            new: manifest,
            old: Json::Null,
            request: Json::Null,
        };
        let mut doubts = Vec::new();
        if crd.is_none() && !builtin::is_builtin_group(&object.group) {
            doubts.push(Doubt::new("", format!("there is no CRD for {} in {}", object.kind, object.group), GIVE_CRD));
        }
        let neighbours = builtin::kinds().filter(|kind| kind.group == object.group).map(|kind| kind.name);
        if let Some((_, known)) = nearest(object.kind.trim(), neighbours, 1).filter(|(_, known)| *known != object.kind)
        {
            doubts.push(Doubt::new(
                "kind",
                format!("there is no such kind, though there is {known}"),
                "Correct the kind.",
            ));
        }
        let update = match partner {
            Partner::Old(old) => self.update(&create, old, object, value, &mut doubts),
            Partner::Undecided => {
                let problem = "it is not compared with its namesake in OLD, as only one of the two has a namespace";
                doubts.push(Doubt::new("metadata.name", problem.into(), "Name the namespace with --namespace."));
                None
            }
            Partner::None => None,
        };
        let audit = object.is_stored.then_some(Write { operation: Operation::Audit, new: whole, ..create });

        let (mut remarks, mut seen) = (Vec::new(), HashSet::new());
        for write in update.iter().chain([&create]).chain(&audit) {
            // An upgrade is not blamed for a CRD's old holes.
            let counts = |finding: &Finding<'_>| {
                finding.rule.id != "lossy-crd" || update.is_none() || write.operation == Operation::Update
            };
            let findings = run::findings(arena, write, &self.settings, &Offline).into_iter().filter(counts);
            let findings = findings.filter(|finding| {
                finding.rule.id != "empty-write" && seen.insert((finding.rule, finding.path.clone()))
            });
            remarks.extend(findings.map(|finding| remark(finding, write.new, manifest)));
        }
        for doubt in doubts {
            let lacks_crd = doubt.remedy == GIVE_CRD;
            let mut report = Report::new(&self.settings, &create, create.kind, Detail::EVERYTHING);
            report.not_checked(&Path::of(doubt.path), || (doubt.problem, doubt.remedy.into()));
            let found = report.findings.pop().map(|finding| remark(finding, manifest, manifest));
            remarks.extend(found.map(|remark| if lacks_crd { remark.for_want_of_crd() } else { remark }));
        }
        remarks
    }

    /// The update that the server would make of applying `manifest`; `None` if that cannot be told.
    fn update(
        &mut self,
        create: &Write<'a>,
        old: &Object,
        new: &Object,
        manifest: Value,
        doubts: &mut Vec<Doubt>,
    ) -> Option<Write<'a>> {
        let (arena, crd) = (self.arena, self.crd(self.catalog, new));
        let is_convertible = crd.is_some_and(|crd| crd.at("spec.conversion.strategy").text() != "Webhook");
        if old.version != new.version && !is_convertible {
            let problem =
                format!("it is not compared, as only the server can convert {} to {}", old.version, new.version);
            doubts.push(Doubt::new("apiVersion", problem, "Give OLD in the new version, as kubectl get can."));
            return None;
        }
        let schema = |crd: Option<Json<'a>>, version| {
            Some(Definition::new(crd?, version)?.schema()).filter(|schema| schema.0.is_set())
        };
        let (schema, old_schema) = (schema(crd, &new.version), schema(self.crd(self.old_catalog, old), &old.version));
        let shape = if builtin::is_builtin_group(&new.group) {
            Shape::BuiltIn
        } else {
            Shape::Custom(schema.unwrap_or_default())
        };
        let mut stored = old.value();
        stored["apiVersion"] = manifest["apiVersion"].clone();
        let apply = apply::Apply {
            kind: builtin::find(&new.group, &new.kind),
            shape,
            field_manager: self.options.field_manager.as_deref(),
        };
        let held = |value: &Value, schema: Option<write_guard_policy::crd::Schema<'a>>| {
            let value = arena.copy(value);
            schema.map_or(value, |schema| schema.stored(arena, value, true))
        };
        let with_crd_defaults = |value: &mut Value| {
            if schema.is_some() {
                *value = held(value, old_schema.or(schema)).to_value();
            }
        };
        let [before, after] =
            apply.run(stored, old.is_stored, manifest, &with_crd_defaults, doubts).map(|value| held(&value, schema));
        Some(Write { operation: Operation::Update, old: before, new: after, ..*create })
    }
}
