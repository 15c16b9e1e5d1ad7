//! Decides what happens to each object of a deployment, and puts that to the rules.

use std::collections::HashMap;

use write_guard_policy::finding::Finding;
use write_guard_policy::lookup::Surroundings;
use write_guard_policy::report::{Report, Words};
use write_guard_server::defaults::Defaults;
use write_guard_server::kinds;
use write_guard_server::write::Operation;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use crate::appliers::decide;
use crate::appliers::history::as_manifest;
use crate::appliers::method::Occasion;
use crate::appliers::plan::{Fate, Side, Upgrade};
use crate::appliers::tool::Applier;
use crate::deployment::{Deployment, Inputs};
use crate::inspection::Inspection;
use crate::ledger::Scope;
use crate::object::{Draft, Object};
use crate::pairing::Partner;
use crate::rules::locked_field::Chance;
use crate::rules::{destructive_removal, prerequisites, pruned_field, refused_pods, retired_deployer};
use crate::unfinished::Unfinished;
use crate::{among_others, update};

const GIVE_THE_CRD: &str = "Give it with --crds.";

/// Whether a finding only says that the user has given no CRD for an object.
pub fn is_for_want_of_crd(finding: &Finding) -> bool {
    finding.is_not_checked() && finding.remedy() == GIVE_THE_CRD
}

/// What a cluster would not tell about an object. Each becomes a `not-checked` finding.
#[derive(Default)]
pub struct Unknowns {
    /// Why the cluster gave no CRD for the object's kind. It is reported only if the CRD is needed.
    pub crd: Option<Words>,
    /// Everything else.
    pub others: Vec<Words>,
}

/// Inspects objects of one deployment on one thread. They share an arena, so each CRD is parsed once for all of them.
pub struct Inspector<'a> {
    defaults: Defaults<'a>,
    deployment: &'a Deployment<'a>,
    clock: &'a dyn Surroundings,
    /// The parsed CRDs, by the address of their text.
    crds: HashMap<*const u8, Json<'a>>,
    shown_appliers: Vec<Applier>,
}

/// Why a new object is not compared with the old one of its name.
#[derive(Clone, Copy)]
enum Obstacle<'a> {
    /// Only one of the two has a namespace.
    Namespace,
    /// The old one has this other API version, and only the server can convert it.
    Version(&'a str),
    /// SOPS has encrypted the old one.
    Encryption,
}

impl<'a> Inspector<'a> {
    /// The parsed objects live in `arena`.
    pub fn new(arena: &'a Arena, deployment: &'a Deployment<'a>, clock: &'a dyn Surroundings) -> Self {
        Self { defaults: Defaults::new(arena), deployment, clock, crds: HashMap::new(), shown_appliers: Vec::new() }
    }

    /// The applier of each inspected object whose stored self showed another one than the user named.
    pub fn into_shown_appliers(self) -> Vec<Applier> {
        self.shown_appliers
    }

    /// The findings for an object of NEW.
    pub fn inspect(&mut self, object: &'a Object, unknowns: Unknowns) -> Vec<Finding> {
        let Deployment { inputs, old: old_objects, .. } = self.deployment;
        let crd = self.crd(self.deployment.crd_of(object));
        let is_patch = object.draft.is_some_and(Draft::is_patch);
        let is_deployed = inputs.old.is_some() && !is_patch && !self.deployment.neighbours.is_overwritten(object);
        let partner = if is_deployed { old_objects.partner(object) } else { Partner::None };
        let obstacle = obstacle(object, partner, crd);
        let old = match partner {
            Partner::Found(old) if obstacle.is_none() => {
                let old_crd = self.crd(inputs.old_catalog.of(old)).or(crd);
                Some(Side::of(self.defaults.arena, old, old_crd))
            }
            _ => None,
        };

        let new = Side::of(self.defaults.arena, object, crd);
        let Inputs { tool, is_first_install, .. } = *inputs;
        // An ordinary object that becomes a hook may be deleted, even if that hook never runs.
        let becomes_hook = object.is_hook && matches!(partner, Partner::Found(old) if !old.is_hook);
        if decide::is_never_sent(tool, new) && !(becomes_hook && tool.applier != Some(Applier::Flux)) {
            return Vec::new();
        }
        let upgrade = old.map(|old| Upgrade { tool, is_first_install, old, previous: self.previous(object), new });
        self.shown_appliers.extend(upgrade.and_then(|upgrade| upgrade.occasion().shown_applier()));
        let unfinished = Unfinished::new(object);
        let labelled = old.unwrap_or(new).object;
        let alone = self.inspection(object, new, crd, Some(&unfinished));
        let occasion = upgrade.map_or(alone.occasion, |upgrade| upgrade.occasion());
        let inspection = Inspection { labelled, occasion, ..alone };
        let mut ledger = match upgrade {
            Some(upgrade) => update::upgrade(&inspection, &upgrade),
            None if is_deployed && obstacle.is_none() => {
                let mut ledger = inspection.install();
                // An object that the cluster would not show may well exist.
                if unknowns.others.is_empty() {
                    inspection.lock_creation(&mut ledger);
                }
                ledger
            }
            None => inspection.check(),
        };
        if !is_patch && !self.deployment.neighbours.is_overwritten(object) {
            refused_pods::report(&inspection, upgrade.as_ref(), &mut ledger);
        }
        ledger.pass(inspection.as_read(), Scope { stands_apart: true, ..Scope::default() }, |pass| {
            pass.report(|report| {
                obstacle.into_iter().for_each(|obstacle| report_obstacle(report, obstacle, object));
                if is_deployed {
                    prerequisites::report(report, self.defaults.arena, self.deployment, object, new, occasion);
                }
                if !is_patch {
                    among_others::report(report, &inspection, upgrade.as_ref());
                }
                let missing_crd =
                    (crd.is_none() && may_have_crd(object)).then(|| words_for_missing_crd(object, unknowns.crd));
                for words in missing_crd.into_iter().chain(unknowns.others) {
                    report.not_checked(&Path::default(), || words);
                }
            });
        });
        ledger.close(|report| pruned_field::report_duplicate_keys(report, object, new.object))
    }

    /// The findings for an old object that NEW lacks.
    pub fn inspect_removal(&mut self, object: &'a Object) -> Vec<Finding> {
        let inputs = &self.deployment.inputs;
        // Only a lock needs the CRD, for the object's defaults and its scope.
        let crd = self.crd(inputs.installed.of(object).filter(|_| inputs.settings.has_lock_on(Operation::Delete)));
        let (tool, old) = (inputs.tool, Side::of(self.defaults.arena, object, crd));
        let fate = decide::fate(tool, old, self.previous(object));
        let inspection = self.inspection(object, old, crd, None);
        let mut ledger = inspection.ledger();
        inspection.report(&mut ledger, |report| {
            destructive_removal::report_removed(report, tool, old, fate);
            if fate == Fate::Deleted {
                retired_deployer::report_deleted(report, self.deployment, object);
            }
        });
        match fate {
            Fate::Deleted => inspection.lock_deletion(&mut ledger, old, Chance::Certain),
            Fate::Undecided => inspection.lock_deletion(&mut ledger, old, Chance::DependsOnTool),
            Fate::Exempt | Fate::Untouched => {}
        }
        ledger.close(|_| {})
    }

    fn inspection<'r>(
        &'r self,
        object: &'a Object,
        side: Side<'a>,
        crd: Option<Json<'a>>,
        unfinished: Option<&'r Unfinished<'a>>,
    ) -> Inspection<'r, 'a> {
        let Self { defaults, deployment, clock, .. } = self;
        let Inputs { tool, is_first_install, .. } = deployment.inputs;
        Inspection {
            occasion: Occasion { tool, is_first_install, old: Json::Null, is_old_stored: false, new: side.object },
            defaults,
            deployment,
            clock: *clock,
            object,
            side,
            manifest: if side.is_stored { as_manifest(defaults.arena, side.object) } else { side.object },
            labelled: side.object,
            crds: defaults.arena.list(crd).items(),
            unfinished,
        }
    }

    fn crd(&mut self, json: Option<&'a str>) -> Option<Json<'a>> {
        let (arena, json) = (self.defaults.arena, json?);
        Some(*self.crds.entry(json.as_ptr()).or_insert_with(|| arena.read(json).unwrap_or_default()))
    }

    fn previous(&self, object: &Object) -> Option<Json<'a>> {
        self.deployment.previous_of(self.defaults.arena, object)
    }
}

fn obstacle<'a>(new: &Object, partner: Partner<'a>, crd: Option<Json<'_>>) -> Option<Obstacle<'a>> {
    let is_convertible = || crd.is_some_and(|crd| crd.at("spec.conversion.strategy").text() != "Webhook");
    match partner {
        Partner::Undecided => Some(Obstacle::Namespace),
        Partner::Found(old) if old.version != new.version && !is_convertible() && !new.is_hook => {
            Some(Obstacle::Version(&old.version))
        }
        Partner::Found(old) if old.draft == Some(Draft::Encrypted) => Some(Obstacle::Encryption),
        Partner::Found(_) | Partner::None => None,
    }
}

fn report_obstacle(report: &mut Report<'_, '_>, obstacle: Obstacle<'_>, new: &Object) {
    let (keys, problem, remedy) = match obstacle {
        Obstacle::Namespace => (
            "metadata.name",
            "it is not compared with its namesake in OLD, as only one of the two has a namespace".into(),
            "Name the namespace with --namespace.",
        ),
        Obstacle::Version(old) => (
            "apiVersion",
            format!("it is not compared, as only the server can convert {old} to {}", new.version),
            "Give OLD in the new version, as kubectl get can.",
        ),
        Obstacle::Encryption => (
            "",
            "it is not compared, as SOPS has encrypted it in OLD".into(),
            "Give the output of sops decrypt as OLD.",
        ),
    };
    report.not_checked(&Path::of(keys), || (problem, remedy.into()));
}

/// No CRD can have a group without a dot. `unserved-api` reports such an object.
fn may_have_crd(object: &Object) -> bool {
    !kinds::is_builtin_group(&object.group) && object.group.contains('.')
}

fn words_for_missing_crd(object: &Object, from_cluster: Option<Words>) -> Words {
    from_cluster
        .unwrap_or_else(|| (format!("there is no CRD for {} in {}", object.kind, object.group), GIVE_THE_CRD.into()))
}
