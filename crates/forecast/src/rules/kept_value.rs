//! `kept-value`: a deployment that succeeds, and stores something other than a fresh install would.

use write_guard_policy::claim::{Claim, Evidence};
use write_guard_policy::finding::Certainty::{self, Certain, Possible};
use write_guard_policy::report::{Report, Words};
use write_guard_policy::rules::kept_value::{RULE, headless};
use write_guard_server::field_set::Cursor;
use write_guard_server::shape::{GoStruct, Shape};
use write_guard_server::write::Write;
use write_guard_server::{compare, privacy};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::appliers::definition::CrdPolicy;
use crate::appliers::forecast::Forecast;
use crate::appliers::leftovers::{Cause, Leftover};
use crate::appliers::tool::is_former_deployer;
use crate::deployment::Deployment;
use crate::kubectl::Patch;
use crate::object::Object;

/// Reports one difference from a fresh install.
pub fn report_leftover<'a>(
    report: &mut Report<'_, 'a>,
    write: &Write<'a>,
    forecast: &Forecast<'a>,
    leftover: &Leftover<'a>,
) {
    let (certainty, words) = Difference { write, forecast, leftover }.judge();
    let claim = Claim { certainty, ..Claim::certain(&RULE, &leftover.path) };
    report.submit(claim.on(Evidence::Change(leftover.values)), || words);
}

struct Difference<'d, 'a> {
    write: &'d Write<'a>,
    forecast: &'d Forecast<'a>,
    leftover: &'d Leftover<'a>,
}

impl<'a> Difference<'_, 'a> {
    fn judge(&self) -> (Certainty, Words) {
        let Leftover { path, cause, values: [_, fresh], .. } = self.leftover;
        let (result, tool) = (self.forecast.result, self.forecast.method.title());
        match *cause {
            Cause::Namesakes { key, is_edited } => {
                let problem =
                    format!("{tool} will store {path} other than as written, as it confuses items with the same {key}");
                let patch = self.patch().set(path, result.value_in(self.forecast.manifest, path));
                let advice =
                    "Use a server-side apply or a replace, or else write the whole list once you have deployed";
                // A list that somebody has edited differed from a fresh install before, too.
                (if is_edited { Possible } else { Certain }, (problem, patch.after(advice)))
            }
            Cause::Emptied => {
                let problem = format!("{path} will be {}: {tool} drops what it empties", self.contrast());
                let patch = Patch::new(self.write, result);
                let patch = if fresh.is_set() { patch.set(path, *fresh) } else { patch.remove(path) };
                (Certain, (problem, patch.after("Correct it once you have deployed")))
            }
            Cause::Drift => {
                let problem =
                    self.stays(&format!("somebody changed it, and {tool} sends only what changed in the chart"));
                (Possible, (problem, self.patch().set(&self.stored_path(), *fresh).after("Set it yourself")))
            }
            Cause::Stays => self.judge_value_that_stays(),
        }
    }

    fn judge_value_that_stays(&self) -> (Certainty, Words) {
        let Leftover { path, field, values: [_, fresh], .. } = self.leftover;
        let Forecast { result, stored, previous, method, .. } = *self.forecast;
        let removal = |advice| self.patch().remove(&self.stored_path()).after(advice);
        // A pull policy changes nothing until a tag moves.
        let is_harmless = matches!(
            *field,
            (GoStruct::CoreV1Container, "imagePullPolicy") | (GoStruct::CoreV1ImageVolumeSource, "pullPolicy")
        );
        match *field {
            (GoStruct::CoreV1ServiceSpec, "clusterIP") => (Certain, headless()),
            _ if is_fixed(result.shape, path) && !is_harmless => {
                let remedy = "It cannot be changed: state it as it is, or create the object anew.";
                (Certain, (self.stays("the last deployment left it there"), remedy.into()))
            }
            (GoStruct::CoreV1PodSpec, "serviceAccountName") => {
                let problem = self.stays("the server keeps it equal to the deprecated serviceAccount");
                (Certain, (problem, "State serviceAccountName; without one, pods run as \"default\".".into()))
            }
            (_, key) if is_secret_key(result.shape, path) && previous.get("stringData").get(key).is_set() => {
                let problem =
                    format!("{path} will stay: it was sent in stringData, from which nothing is ever removed");
                (
                    Certain,
                    (
                        problem,
                        removal("Write it under data for one deployment before you drop it, or remove it yourself"),
                    ),
                )
            }
            _ if result.find_in(previous, path).is_some() => {
                let holder = result.holders(stored, path).find(|entry| !self.forecast.is_own(*entry));
                let cause = match holder {
                    Some(entry) => format!("{:?} holds it too", entry.manager()),
                    None => format!("{} does not remove it", method.title()),
                };
                // Another manager may well want the value. A tool that deployed the object earlier does not.
                let certainty = if holder.is_none_or(is_former_deployer) { Certain } else { Possible };
                (certainty, (self.stays(&cause), removal("Remove it yourself")))
            }
            _ => {
                // A CRD's new default is meant for new objects.
                let is_new_default = !result.shape.is_built_in() && fresh.is_set();
                let words =
                    (self.stays("it was filled in for the last deployment"), "State the value that you want.".into());
                (if is_harmless || is_new_default { Possible } else { Certain }, words)
            }
        }
    }

    /// The kept value, set against that of a fresh install.
    fn contrast(&self) -> String {
        let [kept, fresh] =
            self.leftover.values.map(|value| privacy::value(self.write.kind, &self.leftover.path, value));
        format!("{kept}, where a fresh install has it {fresh}")
    }

    fn stays(&self, cause: &str) -> String {
        format!("{} will stay {}: {cause}", self.leftover.path, self.contrast())
    }

    fn stored_path(&self) -> Path<'a> {
        let path = &self.leftover.path;
        self.forecast.result.find_in(self.forecast.stored, path).unwrap_or_else(|| path.clone())
    }

    fn patch(&self) -> Patch<'_, 'a> {
        Patch::new(self.write, Cursor { object: self.forecast.stored, ..self.forecast.result })
    }
}

/// Whether the path lies in a spec in which the server lets next to nothing change.
fn is_fixed(shape: Shape<'_>, path: &Path<'_>) -> bool {
    matches!(shape.go_struct(), GoStruct::BatchV1Job | GoStruct::CoreV1PersistentVolumeClaim | GoStruct::CoreV1Pod)
        && path.is_under("spec")
}

fn is_secret_key(shape: Shape<'_>, path: &Path<'_>) -> bool {
    shape.go_struct() == GoStruct::CoreV1Secret && path.is_under("data")
}

/// How to have a CRD in `crds/` applied.
pub fn crds_remedy(deployment: &Deployment<'_>) -> String {
    match deployment.helm_release() {
        Some(release) => format!("Set spec.{}.crds to CreateReplace in the HelmRelease.", release.action()),
        None => "Apply the CRD yourself first, with kubectl apply --server-side.".into(),
    }
}

/// How sure it is that a CRD will be stale. Whoever tells Flux to skip CRDs usually deploys them in another way.
fn certainty_for_crds(deployment: &Deployment<'_>) -> Certainty {
    if deployment.helm_release().is_some_and(|release| release.crds() == CrdPolicy::Skip) { Possible } else { Certain }
}

/// Reports an object in Helm's `crds/` that OLD lacks, unless the tool installs it.
pub fn report_not_installed(report: &mut Report<'_, '_>, deployment: &Deployment<'_>, object: &Object) {
    let whole = Path::default();
    if deployment.installs_crds_folder() || deployment.inputs.is_first_install {
        return;
    }
    if deployment.shows_crds_folder {
        let upgrade = if deployment.helm_release().is_some() { "an upgrade with crds: Skip" } else { "an upgrade" };
        let claim = Claim { certainty: certainty_for_crds(deployment), ..Claim::certain(&RULE, &whole) };
        let problem = format!("it is new, and {upgrade} does not install what is in crds/");
        return report.submit(claim, || (problem, crds_remedy(deployment)));
    }
    let problem = "OLD does not show whether it is installed, and an upgrade does not install what is in crds/";
    let remedy = if object.is_rendered_here {
        "Give the old chart as OLD, or use --cluster."
    } else {
        "Give OLD with --include-crds, or with the stored CRDs."
    };
    report.not_checked(&whole, || (problem.into(), remedy.into()));
}

/// Notes a changed CRD that Flux upgrades only because the release is taken to be applied server-side.
pub fn note_perhaps_not_upgraded(report: &mut Report<'_, '_>, deployment: &Deployment<'_>) {
    if deployment.helm_release().is_some_and(|release| release.crds() == CrdPolicy::Create) {
        let problem =
            "Flux will not upgrade what is in crds/ if it installed the release client-side, as it did before 2.8";
        report.note(&RULE, &Path::of("spec"), || (problem.into(), crds_remedy(deployment)));
    }
}

/// Reports an object in Helm's `crds/` whose manifest has changed. Both sides have their defaults filled in.
pub fn report_not_upgraded<'a>(
    report: &mut Report<'_, 'a>,
    deployment: &Deployment<'_>,
    shape: Shape<'a>,
    [old, new]: [Json<'a>; 2],
) {
    let (old, new) = (old.get("spec"), new.get("spec"));
    let (mut first_change, mut first_description) = (None, None);
    compare::changes(
        &mut Path::of("spec"),
        shape.member("spec").unwrap_or_default(),
        old,
        new,
        &mut |path, old, new| {
            if path.0.last() == Some(&Step::Key("description")) && !old.is_map() && !new.is_map() {
                first_description.get_or_insert_with(|| path.clone());
            } else {
                first_change.get_or_insert_with(|| path.clone());
            }
        },
    );
    let claim = match (&first_change, &first_description) {
        (Some(path), _) => Claim { certainty: certainty_for_crds(deployment), ..Claim::certain(&RULE, path) }
            .on(Evidence::Change([old, new])),
        (None, Some(path)) => Claim::possible(&RULE, path),
        (None, None) => return,
    };
    let refusal =
        if deployment.helm_release().is_some() { "this HelmRelease does not upgrade" } else { "Helm never upgrades" };
    let problem = format!("{refusal} what is in crds/, so {} will not change", claim.path);
    report.submit(claim, || (problem, crds_remedy(deployment)));
}
