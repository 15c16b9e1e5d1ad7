//! The checks for an object that both OLD and NEW have: the update that its tool makes, and what that leaves behind.

use rustc_hash::FxHashSet;
use write_guard_policy::finding::Certainty;
use write_guard_policy::rules::{breaking_crd, clashing_fields as clashing_rule, dropped_write, invalid_value};
use write_guard_server::field_set::Tracer;
use write_guard_server::kinds::{self, Cause, Unstored};
use write_guard_server::shape::GoStruct;
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::appliers::definition::Application;
use crate::appliers::forecast::{self, Doubt, Forecast};
use crate::appliers::ignored::Ignored;
use crate::appliers::leftovers::leftovers;
use crate::appliers::method::{Mechanism, Method};
use crate::appliers::plan::{Plan, Side, Upgrade};
use crate::appliers::pod_creation::may_gain_selectors;
use crate::appliers::{decide, expansion};
use crate::inspection::{CrdHoles, Inspection};
use crate::ledger::{Ledger, Pass, Record, Scope};
use crate::rules::clashing_fields::{self, KnownTool, Sent};
use crate::rules::colliding_objects::replicas::Workload;
use crate::rules::invalid_value::InvalidValues;
use crate::rules::locked_field::Chance;
use crate::rules::{
    apply_conflict, crd_upgrade, destructive_removal, immutable_field, kept_value, lost_hook, not_checked,
};

/// Finding out who left a value takes a pass over the lists around it, and further ones in an object tell nothing new.
const MOST_BLAMED: usize = 100;

/// Judges what the tool sets out to do with the object.
pub fn upgrade<'r, 'a>(inspection: &Inspection<'r, 'a>, upgrade: &Upgrade<'a>) -> Ledger<'r, 'a> {
    let Upgrade { tool, old, new, .. } = *upgrade;
    let plan = decide::plan(upgrade);
    let (mut ledger, recreation) = match plan {
        Plan::Update(method) => (update(inspection, upgrade, method), None),
        Plan::UpdateThenDelete(method, cause) => (update(inspection, upgrade, method), Some(cause)),
        Plan::UpdateOrRecreate(method, cause) => match update(inspection, upgrade, method) {
            attempt if is_answered_by_force(inspection, upgrade, &attempt) => (inspection.check(), Some(cause)),
            attempt => (attempt, None),
        },
        Plan::Recreate(cause) => (inspection.check(), Some(cause)),
        Plan::Create | Plan::MayRecreate | Plan::Leave | Plan::HookInTheWay => (inspection.check(), None),
        Plan::NotAdopted(_) => (inspection.check_with(CrdHoles::Known).0, None),
        Plan::CrdsFolder { .. } => (inspection.ledger(), None),
    };
    inspection.report(&mut ledger, |report| {
        if !matches!(plan, Plan::Leave) {
            inspection.report_last_applied(report);
        }
        if let Some(cause) = recreation {
            if destructive_removal::holds_data(old) {
                destructive_removal::report_recreated(report, tool, old, cause);
            } else {
                lost_hook::report(report, inspection.deployment, inspection.object, upgrade, cause);
            }
        }
        match plan {
            Plan::MayRecreate => destructive_removal::report_perhaps_recreated(report, old),
            Plan::CrdsFolder { is_deleted: true } => destructive_removal::report_moved_to_crds_folder(report, old),
            Plan::CrdsFolder { is_deleted: false } => {
                let [before, after] = [old, new].map(|side| inspection.defaults.complete(side.shape, side.object));
                kept_value::report_not_upgraded(report, inspection.deployment, new.shape, [before, after]);
            }
            Plan::Update(_)
                if new.is_in_crds_folder
                    && upgrade.occasion().is_assumed()
                    && upgrade.changes_spec(inspection.defaults) =>
            {
                kept_value::note_perhaps_not_upgraded(report, inspection.deployment);
            }
            Plan::NotAdopted(cause) => {
                apply_conflict::report_not_adopted(report, inspection.deployment, cause, old.object)
            }
            Plan::HookInTheWay => apply_conflict::report_hook_in_the_way(report, upgrade.method(), new.object),
            _ => {}
        }
        let moves = old.is_in_crds_folder != new.is_in_crds_folder && !old.is_stored;
        if tool.applier.is_none() && (moves || new.is_in_crds_folder && upgrade.changes_spec(inspection.defaults)) {
            not_checked::report_crds_folder(report);
        }
    });
    match plan {
        Plan::MayRecreate => inspection.lock_deletion(&mut ledger, old, Chance::DependsOnTool),
        Plan::Create => inspection.lock_creation(&mut ledger),
        Plan::UpdateThenDelete(..) | Plan::CrdsFolder { is_deleted: true } => {
            inspection.lock_deletion(&mut ledger, old, Chance::Certain);
        }
        _ if recreation.is_some() => {
            inspection.lock_deletion(&mut ledger, old, Chance::Certain);
            inspection.lock_creation(&mut ledger);
        }
        _ => {}
    }
    ledger
}

/// Whether the server refuses an update in a way that makes a forcing tool delete the object. Only a 422 does, and a
/// repeated key or a claim that may not grow gets another status.
fn is_answered_by_force<'a>(inspection: &Inspection<'_, 'a>, upgrade: &Upgrade<'a>, attempt: &Ledger<'_, 'a>) -> bool {
    let Upgrade { tool, old, new, .. } = *upgrade;
    if tool.heeds_both_gitops_tools() {
        return attempt.is_refused();
    }
    let has_repeats = upgrade.method().is_server_side()
        && !forecast::repeats(inspection.defaults.arena, new.shape, new.object).is_empty();
    let size = Path::of(expansion::SIZE);
    let grows = expansion::grows(old.object, new.object);
    !has_repeats && attempt.refused_paths().any(|path| !grows || *path != size)
}

/// The manifest that Argo CD sends if it respects `ignoreDifferences`: it has the old values in the ignored places.
fn with_ignored_kept<'a>(
    inspection: &Inspection<'_, 'a>,
    upgrade: &Upgrade<'a>,
    ledger: &mut Ledger<'_, 'a>,
) -> Json<'a> {
    let (arena, old, mut manifest) = (inspection.defaults.arena, upgrade.old.object, inspection.manifest);
    if !Application::of(upgrade.tool).is_some_and(Application::respects_ignored) {
        return manifest;
    }
    for place in Ignored::of(upgrade.tool, inspection.object).places {
        if !place.is_whole && place.find(manifest) != place.find(old) {
            let path = Path(place.keys.iter().map(|key| Step::Key(arena.text(key))).collect());
            ledger.pass(inspection.as_read(), Scope::default(), |pass| {
                pass.report(|report| not_checked::report_partly_ignored(report, &path));
            });
        }
        manifest = place.restored(arena, manifest, old);
    }
    manifest
}

fn update<'r, 'a>(inspection: &Inspection<'r, 'a>, upgrade: &Upgrade<'a>, method: Method) -> Ledger<'r, 'a> {
    if let Some(ledger) = without_change(inspection, upgrade, method) {
        return ledger;
    }
    let mut ledger = inspection.ledger_for_sending();
    let manifest = with_ignored_kept(inspection, upgrade, &mut ledger);
    let sides =
        Upgrade { old: as_created(inspection, upgrade.old), new: Side { object: manifest, ..upgrade.new }, ..*upgrade };
    let forecast = Forecast::of(inspection.defaults, &sides, method, inspection.settings().versions);
    let undecided = |doubt: &Doubt<'a>| if let Doubt::Pairing(list) = doubt { Some(list.clone()) } else { None };
    let undecided_lists: Vec<_> = forecast.doubts.iter().filter_map(undecided).collect();
    let scope = Scope { undecided_lists: &undecided_lists, ..Scope::default() };

    // First what the tool makes of the manifest, then what the server makes of the merged object.
    let in_manifest =
        InvalidValues::of(&inspection.review(&inspection.create()), &ledger.empty_report(), inspection.side.is_stored);
    let sending = ledger.pass(inspection.cursor(manifest), scope, |pass| {
        pass.report(|report| {
            clashing_fields::report_repeats(
                report,
                inspection.cursor(manifest),
                method,
                known_tool(inspection, upgrade),
            );
            clashing_fields::report_disordered(report, &forecast);
            apply_conflict::report_conflicts(report, upgrade, &forecast);
        });
    });
    let update =
        Update { inspection, upgrade, forecast: &forecast, is_stopped: sending.iter().any(Record::is_refusal) };
    let storing = ledger.pass(forecast.result, scope, |pass| update.judge_result(pass, &in_manifest));

    // Last what only a fresh install would meet. `breaking-crd` has already said why the server refuses a CRD.
    let breaking: FxHashSet<_> =
        storing.iter().filter(|record| record.rule == &breaking_crd::RULE).map(|record| &record.path).collect();
    let scope = Scope { follows_update: true, ..Scope::default() };
    inspection.judge_create(&mut ledger, scope, CrdHoles::Known, |report, _| {
        in_manifest.report_for_fresh_install(report, |path| breaking.iter().any(|place| path.0.starts_with(&place.0)));
    });
    ledger
}

/// A manifest that has not changed needs no merge, unless it is invalid: only an update tells whether the server lets
/// an invalid value stand.
fn without_change<'r, 'a>(
    inspection: &Inspection<'r, 'a>,
    upgrade: &Upgrade<'a>,
    method: Method,
) -> Option<Ledger<'r, 'a>> {
    let (old, manifest) = (upgrade.old, inspection.manifest);
    let is_unchanged = !old.is_stored && old.object == manifest && !may_gain_selectors(manifest);
    if !is_unchanged || method.mechanism == Mechanism::Replace || !upgrade.new.shape.is_built_in() {
        return None;
    }
    let (mut ledger, records) = inspection.check_with(CrdHoles::Known);
    if records.iter().any(|record| record.rule == &invalid_value::RULE && record.certainty == Certainty::Certain) {
        return None;
    }
    let (manifest, known) = (inspection.cursor(manifest), known_tool(inspection, upgrade));
    ledger.pass(manifest, Scope::default(), |pass| {
        pass.report(|report| clashing_fields::report_repeats(report, manifest, method, known));
    });
    Some(ledger)
}

/// A manifest that had repeated keys before was not applied server-side, although that is the default.
fn known_tool<'a>(inspection: &Inspection<'_, 'a>, upgrade: &Upgrade<'a>) -> KnownTool {
    let had_repeats =
        || !forecast::repeats(inspection.defaults.arena, upgrade.old.shape, upgrade.old.object).is_empty();
    if upgrade.tool.applier.is_none() && had_repeats() { KnownTool::Guessed } else { KnownTool::Yes }
}

/// An old manifest may set a field whose feature gate is off. The server never stored that field, so it is left out.
fn as_created<'a>(inspection: &Inspection<'_, 'a>, old: Side<'a>) -> Side<'a> {
    let (create, releases) = (inspection.object.create(old.object), inspection.settings().versions);
    let Some(kind) = kinds::of(&create).filter(|_| !old.is_stored && !releases.may_be_later()) else { return old };
    let is_off = |field: &Unstored| {
        matches!(field.cause, Cause::Gate(_)) && field.versions.include(releases) && !field.takes_item
    };
    let mut object = old.object;
    for (pattern, field) in kind.unstored_in(&create, is_off) {
        pattern.changed_in_place(Json::Null, old.object, &mut |path, _, value| {
            if field.loses(&create, value) {
                object = inspection.defaults.arena.without(object, &path.0);
            }
        });
    }
    Side { object, ..old }
}

/// An update whose merge has been worked out.
struct Update<'u, 'r, 'a> {
    inspection: &'u Inspection<'r, 'a>,
    upgrade: &'u Upgrade<'a>,
    forecast: &'u Forecast<'a>,
    /// Whether the tool fails before the server sees the merged object.
    is_stopped: bool,
}

impl<'a> Update<'_, '_, 'a> {
    /// Judges what the server does with the merged object.
    fn judge_result(&self, pass: &Pass<'_, 'a>, in_manifest: &InvalidValues<'a>) {
        let Self { inspection, upgrade, forecast, .. } = *self;
        let Forecast { method, result, stored, manifest, previous, .. } = *forecast;
        let (create, versions) = (inspection.create(), inspection.settings().versions);
        let write = Write { operation: Operation::Update, old: stored, new: result.object, ..create };
        let review = inspection.review(&write);
        let sent = Sent {
            create,
            applier: method.applier,
            manifest,
            previous,
            result,
            stored,
            is_stored: upgrade.old.is_stored,
            versions,
        };

        pass.run_policy(&review);
        pass.report(|report| {
            // A value that is invalid only once it is merged is a clash, and no fault of the manifest.
            let mut tracer = Tracer::new(inspection.as_read(), inspection.side.object);
            let stated: FxHashSet<_> =
                in_manifest.refused_paths(report).iter().map(|path| (tracer.trace(path), path.0.len())).collect();
            let is_stated = |path: &Path<'a>| stated.contains(&(pass.in_manifest(path), path.0.len()));
            let mut invalid = InvalidValues::of(&review, report, true);
            let by_merge = invalid.take_refused(report, |path| !is_stated(path));
            invalid.report(report);

            if forecast.knows_leftovers && result.shape.is_built_in() {
                sent.merged().report(report);
            }
            crd_upgrade::report_update(report, result.arena, inspection.deployment, upgrade, &write);
            clashing_fields::report_merged_nulls(report, upgrade, forecast);
            match result.shape.go_struct() {
                GoStruct::CoreV1Service => {
                    dropped_write::report_cleared(result.arena, report, &write, manifest, |_| true)
                }
                GoStruct::CoreV1PersistentVolumeClaim => {
                    immutable_field::report_expansion(report, inspection.deployment, upgrade, forecast);
                }
                _ => {}
            }
            // An update that is refused leaves nothing behind.
            if !self.is_stopped && !pass.has_refusal() && by_merge.is_empty() {
                let fresh = inspection.defaults.complete(result.shape, manifest);
                for leftover in leftovers(forecast, fresh).iter().take(MOST_BLAMED) {
                    kept_value::report_leftover(report, &write, forecast, leftover);
                }
                let Inspection { deployment, object, side: new, .. } = *inspection;
                Workload { deployment, object, new, old: Some(upgrade.old), method }
                    .report_handed_over(report, forecast);
                destructive_removal::note_swapped_volumes(report, &write, forecast);
            }
            for doubt in &forecast.doubts {
                not_checked::report_doubt(report, method, doubt);
            }
            if forecast.knows_leftovers {
                let explained = pass.paths_of(&clashing_rule::RULE);
                let is_explained = |path: &Path<'a>| explained.iter().any(|clash| path.0.starts_with(&clash.0));
                for violation in by_merge.iter().filter(|violation| !is_explained(&violation.path)).take(MOST_BLAMED) {
                    sent.report_invalid_by_merge(report, violation);
                }
            }
        });
    }
}
