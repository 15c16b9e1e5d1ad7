//! Puts one object of a deployment to the rules: the writes that its tool would make, and what those leave behind.

use rustc_hash::FxHashSet;

use crate::review::findings::{Detail, Evidence, Finding, Report, Words};
use crate::review::lookup::Surroundings;
use crate::review::neighbours::Neighbours;
use crate::review::prerequisites::{Sending, report_last_applied};
use crate::review::rule::Rule;
use crate::review::rules::clashing_fields::{self, Deployment, Scene};
use crate::review::rules::{
    apply_conflict, breaking_crd, destructive_removal, dropped_write, empty_write, immutable_field, invalid_value,
    kept_value, lossy_crd,
};
use crate::review::settings::Settings;
use crate::review::{crd_upgrade, run};
use crate::server::apply::course::{self, Course, Side, Upgrade};
use crate::server::apply::expansion::{self, Hindrance};
use crate::server::apply::forecast::{self, Doubt, Forecast};
use crate::server::apply::history::as_manifest;
use crate::server::apply::leftovers::leftovers;
use crate::server::apply::pod_creation::may_gain_selectors;
use crate::server::apply::tool::{Applier, Marks, Tool, is_helms};
use crate::server::defaults::Defaults;
use crate::server::field_set::{Guide, Tracer};
use crate::server::kinds;
use crate::server::write::{Operation, Write};
use crate::value::json::Json;
use crate::value::path::Path;

/// Finding out who left a value takes a pass over the lists around it, and one object's further ones tell nothing new.
const MOST_BLAMED: usize = 100;
const NAME_THE_APPLIER: &str = "Name the tool with --applier.";

/// A finding, with as much of its path as the manifest has.
pub struct Placed<'a> {
    /// Its path leads through the object that the server sees, whose lists may hold others' items too.
    pub finding: Finding<'a>,
    /// The same place in the manifest.
    pub in_manifest: Path<'a>,
}

/// One object, and all that its rules may look at.
pub struct Inspection<'r, 'a> {
    /// With the arena.
    pub defaults: &'r Defaults<'a>,
    /// The settings, with the object's CRD.
    pub settings: &'r Settings<'a>,
    /// The clock.
    pub host: &'r dyn Surroundings,
    /// Names the object. Its operation and its objects are not read.
    pub subject: Write<'a>,
    /// The rest of the input.
    pub neighbours: &'r dyn Neighbours<'a>,
}

impl<'r, 'a> Inspection<'r, 'a> {
    /// An object on its own.
    pub fn check(&self, new: Side<'a>) -> Vec<Placed<'a>> {
        let mut report = self.report();
        let fresh = self.guide(new, self.defaults.complete(new.shape, self.manifest(new)));
        let deployment = Some(Deployment { applier: Applier::ServerSide, manifest: new.object, previous: Json::Null });
        Scene {
            write: &self.subject,
            versions: self.settings.versions,
            result: fresh,
            stored: Json::Null,
            is_stored: false,
            deployment,
        }
        .report(&mut report);
        distinct([self.of_manifest(new), self.placed(report.findings, fresh, new)])
    }

    /// An object that OLD lacks.
    pub fn install(&self, tool: Tool<'a>, new: Side<'a>) -> Vec<Placed<'a>> {
        let mut report = self.report();
        if tool.is_helm() && new.is_in_crds_folder && !self.neighbours.is_first_install() {
            let lead = "an upgrade does not install what is in crds/";
            if self.neighbours.shows_crds_folder() {
                report.add(&kept_value::RULE, &Path::default(), || {
                    (format!("it is new, and {lead}"), kept_value::APPLY_CRDS.into())
                });
            } else {
                let remedy = "Give OLD with --include-crds, or with the stored CRDs.";
                report.not_checked(&Path::default(), || {
                    (format!("OLD does not show whether it is installed, and {lead}"), remedy.into())
                });
            }
        }
        let chosen = Marks(new.object).argo_applier().filter(|_| !tool.is_helm());
        let applier = chosen.or(tool.applier).unwrap_or(Applier::ServerSide);
        self.last_applied(&mut report, applier, new);
        self.repeated_keys(&mut report, applier, tool.applier.is_some(), new);
        if applier.is_server_side() {
            for path in forecast::nulls(self.defaults.arena, new.shape, new.object) {
                refuse_by_tool(&mut report, &path, tool.applier.is_some(), clashing_fields::null(applier, &path, true));
            }
        }
        distinct([self.check(new), self.placed(report.findings, self.guide(new, new.object), new)])
    }

    /// What the tool needs before it can send any object of NEW.
    pub fn prerequisites(&self, tool: Tool<'a>, new: Side<'a>) -> Vec<Placed<'a>> {
        let mut report = self.report();
        Sending { tool, subject: &self.subject, new, neighbours: self.neighbours }.report(&mut report);
        self.placed(report.findings, self.guide(new, new.object), new)
    }

    /// An object that NEW lacks. `previous` is as in [`Upgrade`].
    pub fn removal(&self, tool: Tool<'a>, old: Side<'a>, previous: Option<Json<'a>>) -> Vec<Placed<'a>> {
        let mut report = self.report();
        destructive_removal::report_removed(&mut report, tool, old, course::fate(tool, old, previous));
        self.placed(report.findings, self.guide(old, old.object), old)
    }

    /// An object that both have.
    pub fn upgrade(&self, upgrade: &Upgrade<'a>) -> Vec<Placed<'a>> {
        let (Upgrade { old, new, .. }, mut report) = (*upgrade, self.report());
        let course = upgrade.course();
        if !matches!(course, Course::Leave) {
            self.last_applied(&mut report, upgrade.applier(), new);
        }
        let rest = match course {
            Course::Update(applier) => self.update(upgrade, applier),
            Course::UpdateThenDelete(applier, tool) => {
                destructive_removal::report_recreated(&mut report, old, tool);
                self.update(upgrade, applier)
            }
            Course::UpdateOrRecreate(applier, tool) => match self.update(upgrade, applier) {
                found if is_refused(&found) => {
                    destructive_removal::report_recreated(&mut report, old, tool);
                    self.check(new)
                }
                found => found,
            },
            Course::Create => self.check(new),
            Course::Recreate(tool) => {
                destructive_removal::report_recreated(&mut report, old, tool);
                self.check(new)
            }
            Course::MayRecreate => {
                destructive_removal::report_perhaps_recreated(&mut report, old);
                self.check(new)
            }
            Course::Leave => self.check(new),
            Course::CrdsFolder { is_deleted: true } => {
                destructive_removal::report_moved_to_crds_folder(&mut report, old);
                Vec::new()
            }
            Course::CrdsFolder { is_deleted: false } => {
                let [old_object, new_object] = [old, new].map(|side| self.defaults.complete(side.shape, side.object));
                kept_value::report_not_upgraded(&mut report, new.shape, old_object, new_object);
                Vec::new()
            }
            Course::NotAdopted(stranger) => {
                apply_conflict::report_not_adopted(&mut report, stranger, old.object);
                without_old_holes(self.check(new))
            }
            Course::HookInTheWay => {
                apply_conflict::report_hook_in_the_way(&mut report, new.object);
                self.check(new)
            }
        };
        let touches_crds_folder = old.is_in_crds_folder != new.is_in_crds_folder && !old.is_stored
            || new.is_in_crds_folder && upgrade.changes_spec(self.defaults);
        if upgrade.tool.applier.is_none() && touches_crds_folder {
            let problem = "it is judged as if it were applied, but Helm neither upgrades nor owns what is in crds/";
            report.not_checked(&Path::default(), || (problem.into(), NAME_THE_APPLIER.into()));
        }
        distinct([rest, self.placed(report.findings, self.guide(new, new.object), new)])
    }

    fn update(&self, upgrade: &Upgrade<'a>, applier: Applier) -> Vec<Placed<'a>> {
        let Upgrade { tool, old, new, .. } = *upgrade;
        let (arena, manifest) = (self.defaults.arena, self.manifest(new));
        let mut in_manifest = self.report();
        // A manifest that had repeats before was not applied server-side, whatever the default is.
        let is_certain = || tool.applier.is_some() || forecast::repeats(arena, old.shape, old.object).is_empty();
        self.repeated_keys(&mut in_manifest, applier, is_certain(), new);
        let is_unchanged = !old.is_stored && old.object == manifest && !may_gain_selectors(manifest);
        if is_unchanged && applier != Applier::Replace && new.shape.is_built_in() {
            let found = without_old_holes(self.check(new));
            // Only an update tells whether the server lets an invalid value stand.
            if !found.iter().any(is_invalid) {
                return distinct([found, self.placed(in_manifest.findings, self.guide(new, manifest), new)]);
            }
        }

        let sides = Upgrade { old: self.as_created(old), new: Side { object: manifest, ..new }, ..*upgrade };
        let forecast = Forecast::of(self.defaults, &sides, applier, self.settings.versions);
        for repeat in &forecast.disordered {
            in_manifest.add(&clashing_fields::RULE, &repeat.path, || clashing_fields::repeated_key(applier, repeat));
        }
        self.conflicts(&mut in_manifest, upgrade, &forecast);
        let in_manifest = self.placed(in_manifest.findings, self.guide(new, manifest), new);
        let mut on_create = without_old_holes(self.of_manifest(new));
        let mut in_result = self.of_result(upgrade, &forecast, is_refused(&in_manifest));
        self.grade_invalid(upgrade, &forecast, &mut on_create, &mut in_result);
        let mut by_merge = distinct([in_manifest, in_result]);
        for doubt in &forecast.doubts {
            if let Doubt::Pairing(list) = doubt {
                let is_inside = |placed: &Placed<'a>| placed.in_manifest.0.starts_with(&list.0);
                let is_by_pairing = |rule| [&clashing_fields::RULE, &kept_value::RULE].contains(&rule);
                by_merge.retain(|placed| !is_inside(placed) || !is_by_pairing(placed.finding.rule));
            }
        }
        // A fresh install would discard such a value, but this update is refused for it.
        let refused: FxHashSet<_> =
            by_merge.iter().filter(|placed| is_refusal(&placed.finding)).map(|placed| &placed.in_manifest).collect();
        on_create
            .retain(|placed| placed.finding.rule != &dropped_write::RULE || !refused.contains(&placed.in_manifest));
        distinct([by_merge, on_create])
    }

    /// An old manifest may set a field whose gate is off. The server never stored that, so it is not in use.
    fn as_created(&self, old: Side<'a>) -> Side<'a> {
        let Some(kind) = kinds::of(&self.subject).filter(|_| !old.is_stored) else { return old };
        let create = Write { operation: Operation::Create, old: Json::Null, new: old.object, ..self.subject };
        Side { object: kind.without_gated(self.defaults.arena, &create, self.settings.versions), ..old }
    }

    fn last_applied(&self, report: &mut Report<'_, 'a>, applier: Applier, new: Side<'a>) {
        if applier == Applier::ClientSide {
            report_last_applied(report, self.defaults.arena, self.manifest(new), self.subject.namespace);
        }
    }

    /// What is invalid only in the merged object is a clash. What is invalid only in the manifest stops no upgrade.
    fn grade_invalid(
        &self,
        upgrade: &Upgrade<'a>,
        forecast: &Forecast<'a>,
        on_create: &mut Vec<Placed<'a>>,
        in_result: &mut Vec<Placed<'a>>,
    ) {
        let place = |placed: &Placed<'a>| (placed.in_manifest.clone(), placed.finding.path.0.len());
        let in_manifest: FxHashSet<_> = on_create.iter().filter(|placed| is_invalid(placed)).map(place).collect();
        let breaking = in_result.iter().filter(|placed| placed.finding.rule == &breaking_crd::RULE);
        let breaking: FxHashSet<_> = breaking.map(|placed| &placed.finding.path).collect();
        on_create.retain(|placed| !is_invalid(placed) || !breaking.contains(&placed.finding.path));
        for Placed { finding, .. } in on_create.iter_mut().filter(|placed| is_invalid(placed)) {
            finding.problem = format!("on a fresh install, {}", finding.problem);
            finding.is_note = true;
        }
        let by_merge: Vec<_> =
            in_result.extract_if(.., |placed| is_invalid(placed) && !in_manifest.contains(&place(placed))).collect();
        if by_merge.is_empty() || !forecast.knows_leftovers {
            return;
        }
        let (scene, mut report) = (self.scene(upgrade, forecast), self.report());
        let clashes =
            in_result.iter().map(|placed| &placed.finding).filter(|finding| finding.rule == &clashing_fields::RULE);
        let explained: Vec<_> = clashes.map(|finding| finding.path.clone()).collect();
        let is_news = |finding: &Finding<'a>| !explained.iter().any(|path| finding.path.0.starts_with(&path.0));
        for Finding { path, problem, evidence, .. } in
            by_merge.into_iter().map(|placed| placed.finding).filter(is_news).take(MOST_BLAMED)
        {
            report.on_evidence(evidence, |report| {
                report.add(&clashing_fields::RULE, &path, || scene.invalid_by_merge(&path, problem));
            });
        }
        in_result.extend(self.placed(report.findings, forecast.result, upgrade.new));
    }

    fn scene(&self, upgrade: &Upgrade<'a>, forecast: &Forecast<'a>) -> Scene<'_, 'a> {
        let Forecast { applier, result, stored, manifest, previous, .. } = *forecast;
        let deployment = Some(Deployment { applier, manifest, previous });
        Scene {
            write: &self.subject,
            versions: self.settings.versions,
            result,
            stored,
            is_stored: upgrade.old.is_stored,
            deployment,
        }
    }

    /// The findings for the update of a CRD, as its stored objects decide them.
    fn of_crd(&self, upgrade: &Upgrade<'a>, write: &Write<'a>) -> Vec<Finding<'a>> {
        let arena = self.defaults.arena;
        // A CRD's manifest that lacks a conversion may yet get one from a patch.
        let as_written = |object, side: Side<'a>| match side.object.at("spec.conversion") {
            Json::Null if !upgrade.old.is_stored => arena.with_at(object, "spec.conversion", Json::Null),
            _ => object,
        };
        let write =
            Write { old: as_written(write.old, upgrade.old), new: as_written(write.new, upgrade.new), ..*write };
        let objects =
            self.neighbours.objects_of(write.old.at("spec.group").text(), write.old.at("spec.names.kind").text());
        crd_upgrade::with_stored(arena, &write, self.settings, &objects, self.neighbours.is_complete())
    }

    /// What the server does with the merged object.
    fn of_result(&self, upgrade: &Upgrade<'a>, forecast: &Forecast<'a>, is_stopped: bool) -> Vec<Placed<'a>> {
        let Forecast { applier, result, stored, manifest, previous, .. } = *forecast;
        let write = Write { operation: Operation::Update, old: stored, new: result.object, ..self.subject };
        let mut report = self.report();
        report.findings = run::findings(result.arena, &write, self.settings, self.host);
        if forecast.knows_leftovers && result.shape.is_built_in() {
            self.scene(upgrade, forecast).report(&mut report);
        }
        if result.shape.go_type() == "apiextensions/v1.CustomResourceDefinition" {
            report.findings.retain(|finding| finding.rule != &lossy_crd::RULE && finding.rule != &breaking_crd::RULE);
            report.findings.extend(self.of_crd(upgrade, &write));
        }
        for path in &forecast.nulls {
            let is_stated = result.find_in(manifest, path).is_none();
            // A null that the last manifest had too shows that it was not applied server-side.
            let is_news = !is_stated
                || result.trace_in(previous, path).0.len() < path.0.len()
                || result.find_in(previous, path).is_some();
            refuse_by_tool(
                &mut report,
                path,
                upgrade.tool.applier.is_some() || is_news,
                clashing_fields::null(applier, path, is_stated),
            );
        }
        if result.shape.go_type() == "core/v1.Service" {
            dropped_write::report_cleared(result.arena, &mut report, &write, manifest, |_| true);
        }
        if result.shape.go_type() == "core/v1.PersistentVolumeClaim" {
            self.expansion(&mut report, upgrade, forecast);
        }
        if !is_stopped && !report.findings.iter().any(is_refusal) {
            for leftover in leftovers(forecast, self.defaults.complete(result.shape, manifest)).iter().take(MOST_BLAMED)
            {
                kept_value::report_leftover(&mut report, &write, forecast, leftover);
            }
            destructive_removal::note_swapped_volumes(&mut report, &write, forecast);
        }
        forecast.doubts.iter().for_each(|doubt| report_doubt(&mut report, applier, doubt));
        self.placed(report.findings, result, upgrade.new)
    }

    /// What the rules find in the manifest as it is written, and in a stored object as it stands.
    fn of_manifest(&self, new: Side<'a>) -> Vec<Placed<'a>> {
        let create = Write { operation: Operation::Create, old: Json::Null, new: self.manifest(new), ..self.subject };
        let audit = new.is_stored.then_some(Write { operation: Operation::Audit, new: new.object, ..create });
        let found = |write: Write<'a>| {
            let findings = run::findings(self.defaults.arena, &write, self.settings, self.host);
            self.placed(findings, self.guide(new, new.object), new)
        };
        distinct([found(create), audit.map(found).unwrap_or_default()])
    }

    fn repeated_keys(&self, report: &mut Report<'_, 'a>, applier: Applier, is_certain: bool, new: Side<'a>) {
        if !applier.is_server_side() {
            return;
        }
        for repeat in forecast::repeats(self.defaults.arena, new.shape, self.manifest(new)) {
            refuse_by_tool(report, &repeat.path, is_certain, clashing_fields::repeated_key(applier, &repeat));
        }
    }

    fn conflicts(&self, report: &mut Report<'_, 'a>, upgrade: &Upgrade<'a>, forecast: &Forecast<'a>) {
        let shows_helm4 = upgrade.tool.applier.is_none() && Marks(upgrade.old.object).appliers().any(is_helms);
        if forecast.applier != Applier::Helm4 && !shows_helm4 {
            return;
        }
        for conflict in forecast.conflicts() {
            let (problem, remedy) = apply_conflict::conflict(self.subject.kind, &conflict);
            if shows_helm4 {
                report.not_checked(&conflict.path, || {
                    (format!("unless it is forced, {problem}"), NAME_THE_APPLIER.into())
                });
            } else {
                report.on_evidence(Evidence::Change(conflict.change), |report| {
                    report.add(&apply_conflict::RULE, &conflict.path, || (problem, remedy));
                });
            }
        }
    }

    fn expansion(&self, report: &mut Report<'_, 'a>, upgrade: &Upgrade<'a>, forecast: &Forecast<'a>) {
        let (old, new, path) = (forecast.stored, forecast.result.object, Path::of(expansion::SIZE));
        let remedy = match expansion::hindrance(old, upgrade.old.is_stored, new, |name| {
            self.neighbours.storage_class(name)
        }) {
            None => return,
            Some(Hindrance::NoClass) => {
                "A claim without a storage class cannot grow: keep the size, or copy the data to a new claim.".into()
            }
            Some(Hindrance::NotAllowed(class)) => {
                format!(
                    "Its class {class:?} does not allow expansion: set allowVolumeExpansion there if the driver can, or keep the size."
                )
            }
            Some(Hindrance::UnknownClass(class)) => {
                let class = class.map_or("the default class".into(), |name| format!("the class {name:?}"));
                let problem = format!("{path} grows, which the server refuses unless {class} allows expansion");
                return report
                    .not_checked(&path, || (problem, "Give the StorageClass in OLD, or use --cluster.".into()));
            }
        };
        report.add_change(
            &immutable_field::RULE,
            "the server will refuse",
            &path,
            [old, new].map(|claim| path.find(claim)),
            || remedy,
        );
    }

    /// An empty report for the object.
    pub fn report(&self) -> Report<'r, 'a> {
        Report::new(self.settings, &self.subject, self.subject.kind, Detail::EVERYTHING)
    }

    fn manifest(&self, new: Side<'a>) -> Json<'a> {
        if new.is_stored { as_manifest(self.defaults.arena, new.object) } else { new.object }
    }

    fn guide(&self, side: Side<'a>, object: Json<'a>) -> Guide<'a> {
        Guide { arena: self.defaults.arena, shape: side.shape, object }
    }

    /// `seen` is the object that the findings' paths lead through.
    fn placed(&self, findings: Vec<Finding<'a>>, seen: Guide<'a>, side: Side<'a>) -> Vec<Placed<'a>> {
        let findings = findings.into_iter().filter(|finding| finding.rule != &empty_write::RULE);
        let mut tracer = Tracer::new(seen, side.object);
        findings.map(|finding| Placed { in_manifest: tracer.trace(&finding.path), finding }).collect()
    }
}

/// Reports what only some tools are refused for. Without `is_certain`, the tool is a guess.
fn refuse_by_tool<'a>(report: &mut Report<'_, 'a>, path: &Path<'a>, is_certain: bool, (problem, remedy): Words) {
    if is_certain {
        report.add(&clashing_fields::RULE, path, || (problem, remedy));
    } else {
        report.not_checked(path, || (format!("{problem}; other tools accept it"), NAME_THE_APPLIER.into()));
    }
}

fn report_doubt<'a>(report: &mut Report<'_, 'a>, applier: Applier, doubt: &Doubt<'a>) {
    const GIVE_STORED: &str = "Give the stored object as OLD.";
    match doubt {
        Doubt::Assigned(path) => report.not_checked(&Path::of(path), || {
            (
                format!("{path} is taken to be what the cluster assigned; another value would be refused"),
                GIVE_STORED.into(),
            )
        }),
        Doubt::Additions => report.not_checked(&Path::of("spec"), || {
            ("a replace is refused once the cluster has given the object a volume or a node".into(), GIVE_STORED.into())
        }),
        Doubt::Pairing(list) => report.not_checked(list, || {
            let problem = format!(
                "{list} has more than twelve items, some with the same key, and which of those {} confuses is not known",
                applier.title()
            );
            (problem, "Give each item its own key, or deploy with a server-side apply or a replace.".into())
        }),
        Doubt::Omitted(path) => report.not_checked(&Path::default(), || {
            let remedy = match applier {
                Applier::Helm3 => "Give the release's manifest with --previous: helm get manifest prints it.",
                Applier::ClientSide => "Give the last manifest with --previous.",
                _ => "Read OLD with --show-managed-fields, and name the --field-manager or the --applier.",
            };
            (format!("NEW omits {path}, and OLD does not tell whether the apply would remove it"), remedy.into())
        }),
    }
}

fn is_refusal(finding: &Finding<'_>) -> bool {
    let refusals: [&Rule; 4] =
        [&invalid_value::RULE, &immutable_field::RULE, &clashing_fields::RULE, &apply_conflict::RULE];
    !finding.is_note && refusals.contains(&finding.rule)
}

fn is_invalid(placed: &Placed<'_>) -> bool {
    placed.finding.rule == &invalid_value::RULE && !placed.finding.is_note
}

fn is_refused(found: &[Placed<'_>]) -> bool {
    found.iter().any(|placed| is_refusal(&placed.finding))
}

/// An upgrade is not blamed for the holes that a CRD had before. The update reports the new ones.
fn without_old_holes(mut found: Vec<Placed<'_>>) -> Vec<Placed<'_>> {
    found.retain(|placed| placed.finding.rule != &lossy_crd::RULE);
    found
}

/// Several of an object's writes may show one fault. The first to show it counts.
fn distinct<const N: usize>(groups: [Vec<Placed<'_>>; N]) -> Vec<Placed<'_>> {
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    for group in groups {
        let key = |placed: &Placed<'_>| (placed.finding.rule.id, placed.finding.path.to_string());
        let start = all.len();
        all.extend(group.into_iter().filter(|placed| !seen.contains(&key(placed))));
        seen.extend(all.iter().skip(start).map(key));
    }
    all
}
