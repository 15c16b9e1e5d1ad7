//! Works out whether a deployment makes a workload create pods.

use write_guard_value::json::Json;

use super::doubt::{ALREADY_DEPLOYED, idleness, is_idle};
use crate::appliers::decide;
use crate::appliers::forecast::Forecast;
use crate::appliers::plan::{Plan, Upgrade};
use crate::inspection::Inspection;

/// What a deployment does to the pods of a workload.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Novelty {
    /// It asks for new ones.
    New,
    /// It asks for none, but the controller replaces any that goes.
    Unchanged,
    /// It is a Pod or a Job that exists, and may never need another pod.
    Started,
}

pub(super) struct Workload<'a> {
    /// The object once it is deployed.
    pub after: Json<'a>,
    pub novelty: Novelty,
    /// A clause that says when it will want pods, if it wants none now.
    pub idleness: Option<&'static str>,
}

impl<'a> Workload<'a> {
    /// Returns `None` if the tool does not send the manifest.
    pub fn of(inspection: &Inspection<'_, 'a>, upgrade: Option<&Upgrade<'a>>) -> Option<Self> {
        let (kind, given) = (&*inspection.object.kind, inspection.side);
        let (after, novelty) = match upgrade.map(|upgrade| (upgrade, decide::plan(upgrade))) {
            Some((_, Plan::Leave | Plan::NotAdopted(_) | Plan::HookInTheWay)) => return None,
            Some((
                upgrade,
                plan @ (Plan::Update(method) | Plan::UpdateOrRecreate(method, _) | Plan::UpdateThenDelete(method, _)),
            )) => {
                let forecast = Forecast::of(inspection.defaults, upgrade, method, inspection.settings().versions);
                let may_be_recreated = !matches!(plan, Plan::Update(_));
                (
                    forecast.result.object,
                    novelty_of_update(kind, forecast.stored, forecast.result.object, may_be_recreated),
                )
            }
            _ if given.is_stored && matches!(kind, "Pod" | "Job") => (given.object, Novelty::Started),
            _ if given.is_stored && has_had_pods(given.object) => (given.object, Novelty::Unchanged),
            _ => (given.object, Novelty::New),
        };
        let idleness = match novelty {
            Novelty::Started => Some("if it ever needs a new pod"),
            _ => idleness(after),
        };
        Some(Self { after, novelty, idleness })
    }

    /// Why a fault that the deployment does not bring is only a note, as a clause.
    pub fn doubt(&self) -> Option<&'static str> {
        self.idleness.or((self.novelty == Novelty::Unchanged).then_some(ALREADY_DEPLOYED))
    }
}

fn novelty_of_update<'a>(kind: &str, old: Json<'a>, new: Json<'a>, may_be_recreated: bool) -> Novelty {
    let images = |pod: Json<'a>| {
        let containers =
            ["spec.initContainers", "spec.containers"].into_iter().flat_map(move |list| pod.at(list).items());
        containers.map(|container| container.get("image"))
    };
    let is_changed = old.get("spec") != new.get("spec");
    match kind {
        "Pod" | "Job" if is_changed && may_be_recreated => Novelty::New,
        // Pod Security looks at the update of a Pod only if it changes an image.
        "Pod" if !images(old).eq(images(new)) => Novelty::New,
        "Job" if is_idle(old) && !is_idle(new) => Novelty::New,
        "Pod" | "Job" => Novelty::Started,
        _ if is_changed => Novelty::New,
        _ => Novelty::Unchanged,
    }
}

pub(super) fn is_controlled(object: Json<'_>) -> bool {
    object.at("metadata.ownerReferences").items().iter().any(|owner| owner.get("controller").is_true())
}

fn has_had_pods(stored: Json<'_>) -> bool {
    ["replicas", "currentNumberScheduled", "lastSuccessfulTime"]
        .iter()
        .any(|key| !stored.get("status").get(key).is_zero())
}
