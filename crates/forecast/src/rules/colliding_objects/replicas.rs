//! A workload's `replicas`, which both its manifest and an autoscaler set.

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::Certainty::{Certain, Possible};
use write_guard_policy::report::Report;
use write_guard_policy::rules::colliding_objects::RULE;
use write_guard_server::shape::GoStruct;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use crate::appliers::definition::Application;
use crate::appliers::forecast::Forecast;
use crate::appliers::ignored::Ignored;
use crate::appliers::method::{Mechanism, Method};
use crate::appliers::plan::Side;
use crate::appliers::tool::{Applier, Tool};
use crate::deployment::Deployment;
use crate::neighbours::{Autoscaler, Closeness};
use crate::object::Object;

const REPLICAS: &str = "spec.replicas";

fn is_built_in_workload(side: Side<'_>) -> bool {
    matches!(
        side.shape.go_struct(),
        GoStruct::AppsV1Deployment
            | GoStruct::AppsV1ReplicaSet
            | GoStruct::AppsV1StatefulSet
            | GoStruct::CoreV1ReplicationController
    )
}

/// Whether `/scale` of a custom kind sets `spec.replicas`.
fn scales_by_replicas(crd: Json<'_>, version: &str) -> bool {
    crd.at("spec.versions").item_with("name", version).at("subresources.scale.specReplicasPath").text()
        == ".spec.replicas"
}

fn named(autoscaler: Autoscaler<'_>) -> String {
    format!("{} {}", autoscaler.object.kind, autoscaler.object.name)
}

/// Whether the autoscaler is sure to move the workload away from this number.
fn excludes(autoscaler: Autoscaler<'_>, replicas: i64) -> bool {
    autoscaler.range.is_some_and(|[least, most]| !(least..=most).contains(&replicas))
}

/// A manifest that an autoscaler may share its `replicas` with.
pub struct Workload<'w, 'a> {
    pub deployment: &'w Deployment<'a>,
    pub object: &'w Object,
    pub new: Side<'a>,
    pub old: Option<Side<'a>>,
    pub method: Method,
}

impl<'a> Workload<'_, 'a> {
    /// Reports a manifest that states `replicas`, so that each deployment undoes the autoscaler's work.
    pub fn report_stated(&self, report: &mut Report<'_, 'a>, crd: Json<'_>) {
        let Self { deployment, object, new, old, method } = *self;
        let Some(autoscaler) = deployment.neighbours.autoscaler_of(object) else { return };
        let Some(stated) = new.object.at(REPLICAS).int() else { return };
        // Helm 3 sends a custom resource only what has changed in its manifest.
        let is_reset = is_built_in_workload(new)
            || method.mechanism != Mechanism::HelmPatch && scales_by_replicas(crd, &object.version);
        // A HorizontalPodAutoscaler leaves a workload alone that has been scaled to nothing.
        let is_stopped = stated == 0 && autoscaler.object.kind != "ScaledObject";
        if !is_reset || is_stopped || autoscaler.range == Some([stated; 2]) {
            return;
        }
        let tool = deployment.inputs.tool;
        let is_ignored = Ignored::of(tool, object).may_cover(REPLICAS);
        let application = Application::of(tool);
        let stored = old.filter(|old| old.is_stored).and_then(|old| old.object.at(REPLICAS).int());
        let has_moved = stored.is_some_and(|stored| stored != stated);
        let is_helm4 = method.applier == Applier::Helm4;
        // With the stored workload at hand, `apply-conflict` reports Helm 4's refusal.
        if is_ignored && application.is_none_or(Application::respects_ignored) || is_helm4 && has_moved {
            return;
        }
        // Argo CD also has ignore rules for all its Applications, and may pass over an object that shows no difference.
        let may_be_spared = application.is_some_and(|application| {
            application.respects_ignored() || is_ignored && application.has("ApplyOutOfSyncOnly=true")
        });
        let was_scaled = has_moved && deployment.old.get(autoscaler.object).is_some();
        let is_certain = (excludes(autoscaler, stated) || was_scaled)
            && deployment.neighbours.closeness(object, autoscaler.object) == Closeness::Together
            && !may_be_spared;
        let cause = match autoscaler.range {
            Some([least, most]) if excludes(autoscaler, stated) => {
                format!("{} keeps it from {least} to {most}", named(autoscaler))
            }
            _ => format!("{} sets it too", named(autoscaler)),
        };
        let problem = match (is_helm4, is_certain) {
            (true, _) => format!("Helm 4 will be refused {REPLICAS} once it has been scaled from {stated}: {cause}"),
            (false, true) => format!("every deployment will put {REPLICAS} back to {stated}: {cause}"),
            (false, false) => format!("a deployment may put {REPLICAS} back to {stated}: {cause}"),
        };
        let path = Path::of(REPLICAS);
        let claim = Claim { certainty: if is_certain { Certain } else { Possible }, ..Claim::certain(&RULE, &path) };
        report.submit(claim, || (problem, remedy_for_stated(tool).into()));
    }

    /// Reports an update that leaves `replicas` to an autoscaler, and so first puts it back to its default of one.
    pub fn report_handed_over(&self, report: &mut Report<'_, 'a>, forecast: &Forecast<'a>) {
        let Self { deployment, object, new, old, method } = *self;
        let is_defaulted =
            !forecast.manifest.at(REPLICAS).is_set() && forecast.result.object.at(REPLICAS).int() == Some(1);
        let was_stated = forecast.previous.at(REPLICAS).is_set() || method.mechanism == Mechanism::Replace;
        if !is_built_in_workload(new) || !is_defaulted || !was_stated {
            return;
        }
        let Some(autoscaler) = deployment.neighbours.autoscaler_of(object) else { return };
        if method.applier == Applier::Flux && Ignored::of(deployment.inputs.tool, object).may_cover(REPLICAS) {
            return;
        }
        let before = forecast.stored.at(REPLICAS).int().unwrap_or(1);
        let old_self = deployment.old.get(object).filter(|_| old.is_some_and(|old| !old.is_stored));
        let certainty = match old_self.and_then(|old| deployment.old_neighbours.autoscaler_of(old)) {
            None if before > 1 => Certain,
            None => return,
            // Once the autoscaler has changed the value, it alone owns it, and a server-side apply leaves it.
            Some(earlier) if method.is_server_side() && (before <= 1 || excludes(earlier, before)) => return,
            Some(earlier) if !method.is_server_side() && before > 0 && excludes(earlier, 1) => Certain,
            Some(_) => Possible,
        };
        let is_certain =
            certainty == Certain && deployment.neighbours.closeness(object, autoscaler.object) == Closeness::Together;
        let path = Path::of(REPLICAS);
        let claim = Claim { certainty: if is_certain { Certain } else { Possible }, ..Claim::certain(&RULE, &path) };
        let will = if is_certain { "will" } else { "may" };
        report.submit(claim, || {
            let problem =
                format!("{REPLICAS} {will} drop to 1 before {} takes over, as NEW leaves it out", named(autoscaler));
            (problem, remedy_for_handover(method, object))
        });
    }
}

fn remedy_for_stated(tool: Tool<'_>) -> &'static str {
    match tool.applier {
        Some(Applier::ArgoCd) => {
            "List /spec/replicas in the Application's ignoreDifferences, with RespectIgnoreDifferences=true."
        }
        _ => "Leave spec.replicas out of the manifest.",
    }
}

fn remedy_for_handover(method: Method, object: &Object) -> String {
    let kind = object.kind.to_lowercase();
    match method.mechanism {
        _ if method.applier == Applier::ArgoCd => {
            "First list /spec/replicas in the Application's ignoreDifferences, with RespectIgnoreDifferences=true."
                .into()
        }
        Mechanism::ServerSide => format!(
            "Give the field a second owner first: apply a {kind} with only its name and its present spec.replicas, with \
             kubectl apply --server-side --field-manager=handover."
        ),
        Mechanism::ClientSide => format!("First remove it with kubectl apply edit-last-applied {kind}."),
        Mechanism::Replace => "Apply the manifest instead of replacing it.".into(),
        Mechanism::HelmPatch => "Deploy it when one replica can bear the load.".into(),
    }
}
