//! Two CRDs side by side, version by version.

use super::change::{Change, Effect, Trail};
use super::refusals::Refusals;
use super::{constraints, pruning};
use crate::server::cel::Evaluator;
use crate::server::conversion::{Conversion, storage_version};
use crate::server::shape::Shape;
use crate::server::write::{Operation, Write};
use crate::value::json::{Arena, Json};
use crate::value::pairing::pair_items;
use crate::value::path::{Path, Step};

/// A CRD, and the one that it replaces.
#[derive(Clone, Copy)]
pub struct Upgrade<'a> {
    /// `Null` if there is none.
    pub old: Json<'a>,
    /// The one that is written.
    pub new: Json<'a>,
}

pub(super) fn version<'a>(crd: Json<'a>, name: &str) -> Json<'a> {
    crd.at("spec.versions").item_with("name", name)
}

pub(super) fn prunes(crd: Json<'_>) -> bool {
    !crd.at("spec.preserveUnknownFields").is_true()
}

/// Nothing, for a version that is neither served nor used for storage.
fn schema_in_use(version: Json<'_>) -> Shape<'_> {
    match version.at("schema.openAPIV3Schema") {
        root if root.is_set() && (version.get("served").is_true() || version.get("storage").is_true()) => {
            Shape::of_root_schema(root)
        }
        _ => Shape::of_schema(Json::Null),
    }
}

impl<'a> Upgrade<'a> {
    /// `None` unless the write is of a CRD and may change its versions.
    pub fn of(write: &Write<'a>) -> Option<Self> {
        let is_crd = write.kind == "CustomResourceDefinition" && write.group == "apiextensions.k8s.io";
        let is_due = is_crd && write.subresource.is_empty() && write.operation != Operation::Delete;
        let may_differ = || write.touches("spec.versions") || prunes(write.old) != prunes(write.new);
        (is_due && may_differ()).then_some(Self { old: write.old, new: write.new })
    }

    /// Where in the new CRD a change is.
    pub fn place(self, change: &Change<'a>) -> Path<'a> {
        let versions = Path::of("spec.versions");
        let position = |crd: Json<'a>| {
            versions.find(crd).items().iter().position(|item| item.get("name").text() == change.version)
        };
        let Some(step) = position(self.new).map(Step::Index).or_else(|| position(self.old).map(Step::Removed)) else {
            return versions;
        };
        let Some(field) = &change.field else { return versions.join(&[step]) };
        let root = [step, Step::Key("schema"), Step::Key("openAPIV3Schema")];
        versions.join(&root.into_iter().chain(field.0.iter().flat_map(|edge| edge.steps())).collect::<Vec<_>>())
    }

    /// The name, and the old and the new entry, of each new version.
    fn versions(self) -> impl Iterator<Item = (&'a str, Json<'a>, Json<'a>)> {
        let pairs = pair_items(self.old.at("spec.versions"), self.new.at("spec.versions"), &["name"]);
        pairs.into_iter().filter(|pair| pair.2.is_set()).map(|(_, old, new)| (new.get("name").text(), old, new))
    }

    /// Bare objects, removed fields, and unknown fields that are no longer preserved.
    pub fn prunings(self) -> Vec<Change<'a>> {
        let mut changes = Vec::new();
        for (name, old, new) in self.versions().filter(|_| prunes(self.new)) {
            let old = schema_in_use(if prunes(self.old) { old } else { Json::Null });
            pruning::compare(&mut Trail::new(name, &mut changes), old, schema_in_use(new));
        }
        self.doubt_behind_webhook(&mut changes);
        changes
    }

    /// All other changes. Without `wants_risks`, most of those that depend on the stored objects are left out.
    pub fn breaks(self, arena: &'a Arena, wants_risks: bool) -> Vec<Change<'a>> {
        let mut changes = self.refusals(arena);
        for (name, old, new) in self.versions() {
            let mut trail = Trail::new(name, &mut changes);
            constraints::compare(&mut trail, schema_in_use(old), schema_in_use(new), wants_risks);
            changes.extend(subresource_change(name, old, new));
        }
        self.doubt_behind_webhook(&mut changes);
        changes.extend(self.old.at("spec.versions").items().iter().filter_map(|old| self.withdrawal(*old)));
        changes.extend(self.storage_move());
        changes
    }

    /// What the server refuses in the new CRD alone.
    pub fn refusals(self, arena: &'a Arena) -> Vec<Change<'a>> {
        let (mut changes, mut refusals) = (Vec::new(), Refusals { arena, evaluator: Evaluator::new() });
        let root = |version: Json<'a>| Shape::of_root_schema(version.at("schema.openAPIV3Schema"));
        for (name, old, new) in self.versions().filter(|_| prunes(self.new)) {
            refusals.compare(&mut Trail::new(name, &mut changes), root(old), root(new), [true; 2]);
        }
        if self.versions().filter(|version| version.2.get("storage").is_true()).count() != 1 {
            let problem = "the server will refuse a CRD that has not exactly one storage version";
            changes.push(of_version("", Effect::Refused, problem, "Set storage: true on one version."));
        }
        changes
    }

    /// Whether objects may be stored in this version.
    fn may_hold_objects(self, name: &str) -> bool {
        let is_listed = self.old.at("status.storedVersions").items().iter().any(|stored| stored.text() == name);
        is_listed || [self.old, self.new].iter().any(|crd| storage_version(crd.get("spec")) == name)
    }

    fn doubt_behind_webhook(self, changes: &mut [Change<'a>]) {
        let is_loss = |change: &&mut Change<'a>| matches!(change.effect, Effect::Pruned | Effect::Lost);
        for change in changes.iter_mut().filter(is_loss) {
            if Conversion::of(self.new) == Conversion::Webhook && !self.may_hold_objects(change.version) {
                change.effect = Effect::Risk;
                change.problem = format!("{}, unless the conversion webhook keeps them", change.problem).into();
            }
        }
    }

    /// Of an old version that is no longer served or there.
    fn withdrawal(self, old: Json<'a>) -> Option<Change<'a>> {
        const MIGRATE: &str = "Keep the version until its objects are migrated and it is out of status.storedVersions.";
        let name = old.get("name").text();
        let (new, stored) = (version(self.new, name), self.old.at("status.storedVersions"));
        let (effect, problem, remedy) = match (new.is_set(), stored.is_set()) {
            // That is for `immutable-field`.
            (false, true) if stored.items().contains(&Json::Text(name)) => return None,
            (false, false) if old.get("storage").is_true() => {
                (Effect::Refused, "holds the stored objects and is removed, so the server will refuse the CRD", MIGRATE)
            }
            _ if old.get("served").is_true() && !new.get("served").is_true() => (
                Effect::Unserved,
                "is no longer served, so each request in that version will get a 404",
                "Serve it until no manifest or client uses it.",
            ),
            (false, false) => {
                (Effect::Risk, "is removed, which the server refuses if objects were ever stored in it", MIGRATE)
            }
            _ => return None,
        };
        Some(of_version(name, effect, problem, remedy))
    }

    /// What the new storage version cannot hold of what the old one did.
    fn storage_move(self) -> Vec<Change<'a>> {
        let [from, to] = [self.old, self.new].map(|crd| storage_version(crd.get("spec")));
        let conversion = Conversion::of(self.new);
        if from == to || conversion == Conversion::Webhook || !prunes(self.old) || !prunes(self.new) {
            return Vec::new();
        }
        let (old, new) = (schema_in_use(version(self.old, from)), schema_in_use(version(self.new, to)));
        let mut changes = Vec::new();
        pruning::compare(&mut Trail::new(to, &mut changes), old, new);
        constraints::compare(&mut Trail::new(to, &mut changes), old, new, false);
        changes.retain(|change| matches!(change.effect, Effect::Pruned | Effect::Lost));
        for change in &mut changes {
            let (effect, doubt) = match conversion {
                Conversion::Unknown => (Effect::Risk, ", unless a patch adds a conversion webhook"),
                _ => (Effect::Lost, ""),
            };
            let problem = format!("cannot hold what {from:.63} stored, so the next write will lose it{doubt}");
            (change.effect, change.problem) = (effect, problem.into());
            change.remedy = "Declare it in the new storage version as in the old, or add a conversion webhook.";
        }
        changes
    }
}

pub(super) fn of_version<'a>(
    version: &'a str,
    effect: Effect,
    problem: &'static str,
    remedy: &'static str,
) -> Change<'a> {
    Change { version, field: None, effect, problem: problem.into(), remedy }
}

/// Of a served version that gains or loses the status subresource.
pub(super) fn subresource_change<'a>(name: &'a str, old: Json<'a>, new: Json<'a>) -> Option<Change<'a>> {
    let is_served = old.get("served").is_true() && new.get("served").is_true();
    let problem = match [old, new].map(|version| version.at("subresources.status").is_set()) {
        [false, true] if is_served => {
            "gains the status subresource, so status sent to the main endpoint will be discarded"
        }
        [true, false] if is_served => "loses the status subresource, so writes to /status will get a 404",
        _ => return None,
    };
    Some(of_version(name, Effect::Risk, problem, "Change the controller's status writes in the same release."))
}
