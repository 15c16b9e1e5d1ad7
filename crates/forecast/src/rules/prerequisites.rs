//! What a tool needs before it can send a manifest: a name, a served kind, a namespace, and room for its annotation.

use write_guard_policy::report::Report;
use write_guard_policy::rules::{invalid_value, unserved_api};
use write_guard_server::metadata::ANNOTATION_BYTES;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use super::kept_value::crds_remedy;
use crate::appliers::definition::{Application, HelmRelease};
use crate::appliers::hooks::{ArgoHook, HelmHook};
use crate::appliers::last_applied;
use crate::appliers::method::{Mechanism, Method, Occasion};
use crate::appliers::plan::Side;
use crate::appliers::tool::{Applier, Marks, Tool};
use crate::deployment::{Deployment, Namespace};
use crate::object::Object;

/// When a tool sends an object, relative to the others of its deployment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Before,
    Main,
    After,
}

/// Reports what stops the tool before the server sees a manifest of NEW.
pub fn report<'a>(
    report: &mut Report<'_, 'a>,
    arena: &'a Arena,
    deployment: &'a Deployment<'a>,
    object: &'a Object,
    new: Side<'a>,
    occasion: Occasion<'a>,
) {
    let sending = Sending { arena, tool: deployment.inputs.tool, deployment, object, new };
    let Some(phase) = sending.phase_of(new) else { return };
    sending.check_name(report, occasion.method());
    check_sync_options(report, occasion);
    sending.check_namespace(report, phase);
    if sending.tool.is_helm() {
        sending.check_kind(report, phase);
    }
}

/// Argo CD passes `Force=true` on to kubectl's code, which does not take it with a server-side apply.
fn check_sync_options(report: &mut Report<'_, '_>, occasion: Occasion<'_>) {
    let (old, new) = (Marks(occasion.old), Marks(occasion.new));
    let is_on_old = old.has_argo_option("Force=true") && ArgoHook::of(old, occasion.tool).is_none();
    let is_applied = occasion.method() == Method { applier: Applier::ArgoCd, mechanism: Mechanism::ServerSide };
    if is_applied && (is_on_old || new.has_argo_option("Force=true")) {
        let problem =
            "Argo CD will fail, as it cannot apply server-side where the manifest or the stored object has Force=true";
        let remedy =
            "Add ServerSideApply=false or Replace=true to this object's sync options, or remove Force=true from both.";
        report.add(&invalid_value::RULE, &Path::of("metadata.annotations"), || (problem.into(), remedy.into()));
    }
}

/// Whether a tool creates the namespace that it deploys to. If it may not, this holds the remedy.
enum OwnNamespace {
    Created,
    NotCreated(&'static str),
    Unknown(&'static str),
}

/// A manifest, and the tool that is to send it.
struct Sending<'a> {
    arena: &'a Arena,
    tool: Tool<'a>,
    deployment: &'a Deployment<'a>,
    object: &'a Object,
    new: Side<'a>,
}

impl<'a> Sending<'a> {
    /// Returns when the tool sends an object, or `None` for a hook that this deployment does not run.
    fn phase_of(&self, side: Side<'a>) -> Option<Phase> {
        let marks = Marks(side.object);
        // Argo CD and Flux both send a Namespace or a CRD before the objects that need it, whatever their phases and waves.
        if !self.tool.is_helm() {
            return ArgoHook::of(marks, self.tool).is_none_or(ArgoHook::runs_in_a_sync).then_some(Phase::Main);
        }
        let Some(hook) = HelmHook::of(marks) else { return Some(Phase::Main) };
        if self.deployment.helm_release().is_some_and(|release| !release.runs_hooks()) {
            return None;
        }
        let [before, after] = if self.deployment.inputs.is_first_install {
            ["pre-install", "post-install"]
        } else {
            ["pre-upgrade", "post-upgrade"]
        };
        hook.runs_at(before).then_some(Phase::Before).or_else(|| hook.runs_at(after).then_some(Phase::After))
    }

    /// Reports a manifest without a name. `generateName` needs a create, which only Argo CD sends: for a hook,
    /// or with `Replace=true`.
    fn check_name(&self, report: &mut Report<'_, 'a>, method: Method) {
        let is_created = ArgoHook::of(Marks(self.new.object), self.tool).is_some()
            || method == Method { applier: Applier::ArgoCd, mechanism: Mechanism::Replace };
        if !self.object.name.is_empty() || is_created {
            return;
        }
        let path = Path::of("metadata.generateName");
        match self.tool.applier {
            Some(applier) => report.add(&invalid_value::RULE, &path, || {
                (format!("{} will fail on {path}, as it needs a name", applier.title()), "Set metadata.name.".into())
            }),
            None => report.not_checked(&path, || {
                let problem = format!("kubectl create takes {path}, but an apply and Helm need a name");
                (problem, "Set metadata.name, or name the tool with --applier.".into())
            }),
        }
    }

    /// Helm looks up the kinds of a release's objects before it applies any, and those of its hooks as it runs them.
    fn check_kind(&self, report: &mut Report<'_, 'a>, phase: Phase) {
        let Object { group, version, kind, .. } = self.object;
        let Some(crd) = self.deployment.new_crd_for(group, version, kind) else { return };
        let crd = Side::of(self.arena, crd, None);
        let path = Path::of("kind");
        let named = format!("{kind} in {group}/{version}");
        let cause = match (self.phase_of(crd), phase) {
            // Where OLD does not show crds/, the CRD itself is reported as not checked.
            _ if crd.is_in_crds_folder
                && (self.deployment.installs_crds_folder() || !self.deployment.shows_crds_folder) =>
            {
                return;
            }
            // Whoever tells Flux to skip CRDs usually deploys them in another way.
            _ if crd.is_in_crds_folder && self.deployment.helm_release().is_some() => {
                let problem = format!("with crds: Skip, Flux fails unless something else has installed {named}");
                return report.note(&unserved_api::RULE, &path, || (problem, crds_remedy(self.deployment)));
            }
            _ if crd.is_in_crds_folder => "an upgrade does not apply the CRD in crds/",
            (Some(Phase::Before), Phase::Before | Phase::After) => return,
            (Some(_), Phase::After) => {
                let problem = format!("Helm fails on this hook unless the new CRD for {named} is served by then");
                return report.not_checked(&path, || (problem, "Deploy the CRD first.".into()));
            }
            _ => "it looks the kind up before it applies the CRD",
        };
        let remedy = if crd.is_in_crds_folder {
            crds_remedy(self.deployment)
        } else {
            "Deploy the CRD first, and its objects with the next upgrade.".into()
        };
        report.add(&unserved_api::RULE, &path, || (format!("Helm will find no match for {named}: {cause}"), remedy));
    }

    fn own_namespace(&self) -> OwnNamespace {
        let (is_created, remedy) = match self.tool.applier {
            Some(Applier::Flux) => return OwnNamespace::NotCreated("Create it first, or add it to the deployment."),
            Some(Applier::ArgoCd) => (
                Application::of(self.tool).is_some_and(|application| application.has("CreateNamespace=true")),
                "Create it first, or give the Application the sync option CreateNamespace=true.",
            ),
            Some(Applier::FluxHelm) => (
                self.deployment.helm_release().is_some_and(HelmRelease::creates_namespace),
                "Create it first, or set spec.targetNamespace and spec.install.createNamespace in the HelmRelease.",
            ),
            _ => (false, "Create it first, or have the tool do so, as Helm's --create-namespace does."),
        };
        match self.tool.definition {
            Some(_) if is_created => OwnNamespace::Created,
            // A HelmRelease may lie in the namespace itself, which its own deployment then brings along.
            Some(_) if self.tool.applier == Some(Applier::ArgoCd) => OwnNamespace::NotCreated(remedy),
            _ => OwnNamespace::Unknown(remedy),
        }
    }

    fn check_namespace(&self, report: &mut Report<'_, 'a>, phase: Phase) {
        let name = self.object.namespace.as_str();
        let path = Path::of("metadata.namespace");
        if name.is_empty() {
            return;
        }
        let is_own = self.tool.namespace == Some(name);
        let (state, remedy) = match self.deployment.namespace(name) {
            Namespace::Terminating => ("is being deleted", "Wait until it is gone, and create it again."),
            Namespace::Missing if is_own => match self.own_namespace() {
                OwnNamespace::Created => return,
                OwnNamespace::NotCreated(remedy) => ("does not exist", remedy),
                OwnNamespace::Unknown(remedy) => {
                    let problem = format!(
                        "the namespace {name:?} does not exist, so the deployment fails unless its tool creates it"
                    );
                    return report.not_checked(&path, || (problem, remedy.into()));
                }
            },
            Namespace::Missing => ("does not exist", "Create it first, or add it to the deployment."),
            Namespace::InNew(namespace)
                if !is_own
                    && self.phase_of(Side::of(self.arena, namespace, None)).is_none_or(|created| created > phase) =>
            {
                ("is created only later", "Create it first, or make it a hook that runs earlier.")
            }
            Namespace::Unknown if self.tool.is_helm() && self.tool.namespace.is_some() && !is_own => {
                let problem =
                    format!("Helm fails unless the namespace {name:?} exists, and nothing shows that it does");
                return report.not_checked(&path, || (problem, "Add it to the chart, or use --cluster.".into()));
            }
            _ => return,
        };
        let problem = format!("the server will refuse it, as the namespace {name:?} {state}");
        report.add(&invalid_value::RULE, &path, || (problem, remedy.into()));
    }
}

/// Reports a manifest whose annotations become too large once a client-side apply has added its copy.
pub fn report_last_applied<'a>(
    report: &mut Report<'_, 'a>,
    arena: &'a Arena,
    manifest: Json<'a>,
    namespace: &'a str,
    method: Method,
) {
    let bytes = last_applied::annotation_bytes(arena, manifest, namespace);
    if bytes > ANNOTATION_BYTES {
        let problem = format!(
            "the server will refuse metadata.annotations: with the copy of the manifest that a client-side apply keeps there, \
             they have {bytes} bytes, and at most 256 KiB are allowed"
        );
        let remedy = if method.applier == Applier::ArgoCd {
            "Give the Application, or this object, the sync option ServerSideApply=true."
        } else {
            "Apply it server-side: kubectl apply --server-side, or Argo CD's ServerSideApply=true."
        };
        report.add(&invalid_value::RULE, &Path::of("metadata.annotations"), || (problem, remedy.into()));
    }
}
