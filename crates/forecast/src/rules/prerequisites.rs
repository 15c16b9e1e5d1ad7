//! What a tool needs before it can send a manifest: a name, a served kind, a namespace, and room for its annotation.

use write_guard_policy::report::Report;
use write_guard_policy::rules::{invalid_value, unserved_api};
use write_guard_server::metadata::ANNOTATION_BYTES;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use crate::appliers::hooks::{ArgoHook, HelmHook};
use crate::appliers::last_applied;
use crate::appliers::plan::Side;
use crate::appliers::tool::{Marks, Tool};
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
) {
    let sending = Sending { arena, tool: deployment.inputs.tool, deployment, object, new };
    let Some(phase) = sending.phase_of(new) else { return };
    sending.check_name(report);
    sending.check_namespace(report, phase);
    if sending.tool.is_helm() {
        sending.check_kind(report, phase);
    }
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
        if !self.tool.is_helm() {
            return ArgoHook::of(marks).is_none_or(ArgoHook::runs_in_a_sync).then_some(Phase::Main);
        }
        let Some(hook) = HelmHook::of(marks) else { return Some(Phase::Main) };
        let [before, after] = if self.deployment.inputs.is_first_install {
            ["pre-install", "post-install"]
        } else {
            ["pre-upgrade", "post-upgrade"]
        };
        hook.runs_at(before).then_some(Phase::Before).or_else(|| hook.runs_at(after).then_some(Phase::After))
    }

    /// Reports a manifest without a name. `generateName` needs a create, which only Argo CD sends, and only for hooks.
    fn check_name(&self, report: &mut Report<'_, 'a>) {
        let is_argo_hook = !self.tool.is_helm() && ArgoHook::of(Marks(self.new.object)).is_some();
        if !self.object.name.is_empty() || is_argo_hook {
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
                && (self.deployment.inputs.is_first_install || !self.deployment.shows_crds_folder) =>
            {
                return;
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
            "Apply the CRD yourself first, with kubectl apply --server-side."
        } else {
            "Deploy the CRD first, and its objects with the next upgrade."
        };
        report.add(&unserved_api::RULE, &path, || {
            (format!("Helm will find no match for {named}: {cause}"), remedy.into())
        });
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
            Namespace::Missing if is_own => {
                let problem = format!(
                    "the namespace {name:?} does not exist, so the deployment fails unless its tool creates it"
                );
                let remedy = "Create it first, or have the tool do so, as Helm's --create-namespace does.";
                return report.not_checked(&path, || (problem, remedy.into()));
            }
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
pub fn report_last_applied<'a>(report: &mut Report<'_, 'a>, arena: &'a Arena, manifest: Json<'a>, namespace: &'a str) {
    let bytes = last_applied::annotation_bytes(arena, manifest, namespace);
    if bytes > ANNOTATION_BYTES {
        let problem = format!(
            "the server will refuse metadata.annotations: with the copy of the manifest that a client-side apply keeps there, \
             they have {bytes} bytes, and at most 256 KiB are allowed"
        );
        let remedy = "Apply it server-side: kubectl apply --server-side, or Argo CD's ServerSideApply=true.";
        report.add(&invalid_value::RULE, &Path::of("metadata.annotations"), || (problem, remedy.into()));
    }
}
