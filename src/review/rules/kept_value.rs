//! `kept-value`: a deployment that succeeds, and stores something other than a fresh install would.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the command knows of deployments"))]

use crate::review::context::Review;
use crate::review::findings::{Evidence, Report, Words};
use crate::review::kubectl::Patch;
use crate::review::rule::{Page, Rule, Strictness};
use crate::server::apply::forecast::Forecast;
use crate::server::apply::leftovers::{Cause, Leftover};
use crate::server::apply::tool::is_former_deployer;
use crate::server::compare;
use crate::server::field_set::Guide;
use crate::server::privacy;
use crate::server::shape::Shape;
use crate::server::write::{Operation, Write};
use crate::value::json::Json;
use crate::value::path::{Path, Step};

/// The rule.
pub static RULE: Rule = Rule {
    id: "kept-value",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A deployment that succeeds and stores something other than a fresh install would.",
        server: "The server answers 200. A value that was removed from the manifest stays in force, or an item that is \
            in the manifest is missing, until the object is next created.",
        details: "In the policy, when an update leaves `clusterIP` out of a headless Service, which stays headless. The \
            command compares the result of each [applier](appliers.md) with a fresh install. It finds a service account \
            that its deprecated alias restores, a key of `stringData` that stays in `data`, a value that an earlier tool \
            still holds, a default that no longer fits, items that a strategic patch confuses, and a CRD in Helm's `crds/`. \
            What others have set, what the server allocates, and defaults that do nothing are not reported.",
        example: "kept-value: Service orders: the server will keep spec.clusterIP \"None\", so the Service stays headless. \
            Delete the Service and create it again, or state clusterIP: None.",
        remedy: "State the value that you want, or run the patch that the command prints.",
    },
};

const CLUSTER_IP: &str = "spec.clusterIP";

pub(crate) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    if write.operation != Operation::Update || (write.kind, write.group, write.subresource) != ("Service", "", "") {
        return;
    }
    let wants_address =
        write.new.at(CLUSTER_IP).is_zero() && matches!(write.new.at("spec.type").text(), "" | "ClusterIP");
    if wants_address && write.old.at(CLUSTER_IP).text() == "None" {
        report.add(&RULE, &Path::of(CLUSTER_IP), headless);
    }
}

fn headless() -> Words {
    let problem = format!("the server will keep {CLUSTER_IP} \"None\", so the Service stays headless");
    (problem, "Delete the Service and create it again, or state clusterIP: None.".into())
}

/// Reports one difference from a fresh install.
pub(crate) fn report_leftover<'a>(
    report: &mut Report<'_, 'a>,
    write: &Write<'a>,
    forecast: &Forecast<'a>,
    leftover: &Leftover<'a>,
) {
    report.on_evidence(Evidence::Change(leftover.values), |report| add_leftover(report, write, forecast, leftover));
}

fn add_leftover<'a>(report: &mut Report<'_, 'a>, write: &Write<'a>, forecast: &Forecast<'a>, leftover: &Leftover<'a>) {
    let Leftover { path, field, cause, values } = leftover;
    let (result, tool) = (forecast.result, forecast.applier.title());
    let [kept, fresh] = values.map(|value| privacy::value(write.kind, path, value));
    let stored = result.find_in(forecast.stored, path).unwrap_or_else(|| path.clone());
    let patch = || Patch::new(write, Guide { object: forecast.stored, ..result });
    let with_patch = |advice: &str, patch: Patch<'_, 'a>| {
        patch.command().map_or_else(|| format!("{advice}."), |command| format!("{advice}:\n{command}"))
    };
    let stays = format!("{path} will stay {kept}, where a fresh install has it {fresh}");
    // A pull policy changes nothing until a tag moves.
    let is_harmless =
        matches!(*field, ("core/v1.Container", "imagePullPolicy") | ("core/v1.ImageVolumeSource", "pullPolicy"));
    match (*cause, *field) {
        (Cause::Namesakes { key, is_edited }, _) => {
            let problem =
                format!("{tool} will store {path} other than as written, as it confuses items with the same {key}");
            let list = result.value_in(forecast.manifest, path);
            let remedy = with_patch(
                "Use a server-side apply or a replace, or else write the whole list once you have deployed",
                patch().set(path, list),
            );
            // An edited list was not that of a fresh install before, either.
            if is_edited {
                report.note(&RULE, path, || (problem, remedy))
            } else {
                report.add(&RULE, path, || (problem, remedy))
            }
        }
        (Cause::Emptied, _) => report.add(&RULE, path, || {
            let problem =
                format!("{path} will be {kept}, where a fresh install has it {fresh}: {tool} drops what it empties");
            let patch = Patch::new(write, result);
            let patch = if values[1].is_set() { patch.set(path, values[1]) } else { patch.remove(path) };
            (problem, with_patch("Correct it once you have deployed", patch))
        }),
        (Cause::Drift, _) => report.note(&RULE, path, || {
            let problem = format!("{stays}: somebody changed it, and {tool} sends only what changed in the chart");
            (problem, with_patch("Set it yourself", patch().set(&stored, values[1])))
        }),
        (Cause::Stays, ("core/v1.ServiceSpec", "clusterIP")) => report.add(&RULE, path, headless),
        (Cause::Stays, _) if is_fixed(result.shape, path) && !is_harmless => report.add(&RULE, path, || {
            (
                format!("{stays}: the last deployment left it there"),
                "It cannot be changed: state it as it is, or create the object anew.".into(),
            )
        }),
        (Cause::Stays, ("core/v1.PodSpec", "serviceAccountName")) => report.add(&RULE, path, || {
            let problem = format!("{stays}: the server keeps it equal to the deprecated serviceAccount");
            (problem, "State serviceAccountName; without one, pods run as \"default\".".into())
        }),
        (Cause::Stays, _)
            if is_secret_key(result.shape, path) && forecast.previous.get("stringData").get(field.1).is_set() =>
        {
            report.add(&RULE, path, || {
                let problem =
                    format!("{path} will stay: it was sent in stringData, from which nothing is ever removed");
                (
                    problem,
                    with_patch(
                        "Write it under data for one deployment before you drop it, or remove it yourself",
                        patch().remove(&stored),
                    ),
                )
            });
        }
        (Cause::Stays, _) if result.find_in(forecast.previous, path).is_some() => {
            let holder = result.holders(forecast.stored, path).find(|entry| !forecast.is_own(*entry));
            let cause = holder
                .map_or(format!("{tool} does not remove it"), |entry| format!("{:?} holds it too", entry.manager()));
            let words = || (format!("{stays}: {cause}"), with_patch("Remove it yourself", patch().remove(&stored)));
            // Another manager may well want it. A tool that deployed the object earlier does not.
            if holder.is_none_or(is_former_deployer) {
                report.add(&RULE, path, words)
            } else {
                report.note(&RULE, path, words)
            }
        }
        (Cause::Stays, _) => {
            let words = || {
                (format!("{stays}: it was filled in for the last deployment"), "State the value that you want.".into())
            };
            // A CRD's new default is meant for new objects.
            if is_harmless || !result.shape.is_built_in() && values[1].is_set() {
                report.note(&RULE, path, words)
            } else {
                report.add(&RULE, path, words)
            }
        }
    }
}

/// Whether it lies in a spec that the server lets next to nothing change in.
fn is_fixed(shape: Shape<'_>, path: &Path<'_>) -> bool {
    matches!(shape.go_type(), "batch/v1.Job" | "core/v1.PersistentVolumeClaim" | "core/v1.Pod") && path.is_under("spec")
}

fn is_secret_key(shape: Shape<'_>, path: &Path<'_>) -> bool {
    shape.go_type() == "core/v1.Secret" && path.0.first() == Some(&Step::Key("data"))
}

pub(crate) const APPLY_CRDS: &str = "Apply the CRD yourself first, with kubectl apply --server-side.";

/// Reports an object in Helm's `crds/` whose manifest has changed. Both have their defaults.
pub(crate) fn report_not_upgraded<'a>(report: &mut Report<'_, 'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>) {
    let (mut first, mut first_in_words) = (None, None);
    compare::changes(
        &mut Path::of("spec"),
        shape.member("spec").unwrap_or_default(),
        old.get("spec"),
        new.get("spec"),
        &mut |path, old, new| {
            let is_wording = path.0.last() == Some(&Step::Key("description")) && !old.is_map() && !new.is_map();
            if is_wording { &mut first_in_words } else { &mut first }.get_or_insert_with(|| path.clone());
        },
    );
    let words = |path: &Path<'_>| {
        (format!("Helm never upgrades what is in crds/, so {path} will not change"), APPLY_CRDS.into())
    };
    match (first, first_in_words) {
        (Some(path), _) => report.on_evidence(Evidence::Change([old.get("spec"), new.get("spec")]), |report| {
            report.add(&RULE, &path, || words(&path));
        }),
        (None, Some(path)) => report.note(&RULE, &path, || words(&path)),
        (None, None) => {}
    }
}
