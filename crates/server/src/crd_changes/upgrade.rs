//! Compares a CRD with the one that it replaces, version by version.

use write_guard_value::json::{Arena, Json};
use write_guard_value::pairing::pair_items;
use write_guard_value::path::{Path, Step};

use super::change::{Change, Collector, Effect};
use super::constraints::{self, Stricter};
use super::pruning;
use super::refusals::{Node, Refusals};
use crate::cel::Evaluator;
use crate::conversion::{Conversion, storage_version};
use crate::crd::Edge;
use crate::origin::Origin;
use crate::shape::Shape;
use crate::write::{Operation, Write};

/// A CRD, and the one that it replaces.
#[derive(Clone, Copy)]
pub struct CrdUpgrade<'a> {
    /// The stored CRD, or `Null` if there is none.
    pub old: Json<'a>,
    /// The CRD that is written.
    pub new: Json<'a>,
    /// Where the write comes from.
    pub origin: Origin,
}

/// Returns the item of a CRD's `spec.versions` that has this name, or `Null`.
pub fn version<'a>(crd: Json<'a>, name: &str) -> Json<'a> {
    crd.at("spec.versions").item_with("name", name)
}

/// Whether the server prunes undeclared fields from this CRD's objects.
pub fn prunes(crd: Json<'_>) -> bool {
    !crd.at("spec.preserveUnknownFields").is_true()
}

/// Returns a version's schema, or an absent one if the version is neither served nor used for storage.
fn schema_in_use(version: Json<'_>) -> Shape<'_> {
    match version.at("schema.openAPIV3Schema") {
        root if root.is_set() && (version.get("served").is_true() || version.get("storage").is_true()) => {
            Shape::of_root_schema(root)
        }
        _ => Shape::of_schema(Json::Null),
    }
}

impl<'a> CrdUpgrade<'a> {
    /// Returns `None` unless the write is to a CRD and may change its versions or its pruning.
    pub fn of(write: &Write<'a>) -> Option<Self> {
        let is_crd = write.kind == "CustomResourceDefinition" && write.group == "apiextensions.k8s.io";
        let is_due = is_crd && write.subresource.is_empty() && write.operation != Operation::Delete;
        let may_differ = || write.touches("spec.versions") || prunes(write.old) != prunes(write.new);
        (is_due && may_differ()).then_some(Self { old: write.old, new: write.new, origin: write.origin })
    }

    /// Returns the path of a change within the new CRD.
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

    /// Whether a change is about the root, `spec` or `status`, and the new CRD prunes all that is put in there.
    pub fn leaves_part_bare(self, change: &Change<'a>) -> bool {
        let edges = change.field.as_ref().map(|field| field.0.as_slice());
        matches!(edges, Some([] | [Edge::Property("spec" | "status")]))
            && pruning::is_bare(Shape::of_schema(self.place(change).find(self.new)))
    }

    /// Yields each version of the new CRD: its name, its old definition and its new one.
    fn versions(self) -> impl Iterator<Item = (&'a str, Json<'a>, Json<'a>)> {
        let pairs = pair_items(self.old.at("spec.versions"), self.new.at("spec.versions"), &["name"]);
        pairs.into_iter().filter(|(_, _, new)| new.is_set()).map(|(_, old, new)| (new.get("name").text(), old, new))
    }

    /// Finds the changes that prune values: objects without properties, removed fields, and unknown fields that are no
    /// longer preserved.
    pub fn prunings(self) -> Vec<Change<'a>> {
        let mut changes = Vec::new();
        for (name, old, new) in self.versions().filter(|_| prunes(self.new)) {
            let old = schema_in_use(if prunes(self.old) { old } else { Json::Null });
            pruning::compare(&mut Collector::new(name, &mut changes), old, schema_in_use(new));
        }
        self.allow_for_webhook(&mut changes);
        changes
    }

    /// Finds all the changes that [`Self::prunings`] does not. Stricter constraints are reported only in a forecast, as
    /// their effect depends on the stored objects.
    pub fn breaks(self, arena: &'a Arena) -> Vec<Change<'a>> {
        let stricter = if self.origin == Origin::Forecast { Stricter::Report } else { Stricter::Ignore };
        let mut changes = self.refusals(arena);
        for (name, old, new) in self.versions() {
            let mut collector = Collector::new(name, &mut changes);
            constraints::compare(&mut collector, schema_in_use(old), schema_in_use(new), stricter);
            changes.extend(subresource_change(name, old, new));
        }
        self.allow_for_webhook(&mut changes);
        changes.extend(self.old.at("spec.versions").items().iter().filter_map(|old| self.withdrawn_version(*old)));
        changes.extend(self.storage_move());
        changes
    }

    /// Finds the faults for which the server refuses the new CRD, whatever objects are stored.
    pub fn refusals(self, arena: &'a Arena) -> Vec<Change<'a>> {
        let mut changes = Vec::new();
        let mut refusals = Refusals { arena, origin: self.origin, evaluator: Evaluator::new(self.origin) };
        let root = |version: Json<'a>| Node {
            shape: Shape::of_root_schema(version.at("schema.openAPIV3Schema")),
            is_correlated: true,
            is_in_map: false,
        };
        for (name, old, new) in self.versions().filter(|_| prunes(self.new)) {
            refusals.compare(&mut Collector::new(name, &mut changes), root(old), root(new));
        }
        if self.versions().filter(|(_, _, new)| new.get("storage").is_true()).count() != 1 {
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

    /// Turns a loss into a risk in a version that stores no objects, because a conversion webhook may keep the values.
    fn allow_for_webhook(self, changes: &mut [Change<'a>]) {
        let is_loss = |change: &&mut Change<'a>| matches!(change.effect, Effect::Pruned | Effect::Lost);
        for change in changes.iter_mut().filter(is_loss) {
            if Conversion::of(self.new) == Conversion::Webhook && !self.may_hold_objects(change.version) {
                change.effect = Effect::Risk;
                change.problem = format!("{}, unless the conversion webhook keeps them", change.problem).into();
            }
        }
    }

    /// Reports a version of the old CRD that the new one removes or no longer serves.
    fn withdrawn_version(self, old: Json<'a>) -> Option<Change<'a>> {
        const MIGRATE: &str = "Keep the version until its objects are migrated and it is out of status.storedVersions.";
        let name = old.get("name").text();
        let new = version(self.new, name);
        let stored = self.old.at("status.storedVersions");
        let (effect, problem, remedy) = match (new.is_set(), stored.is_set()) {
            // The `immutable-field` rule reports this.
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

    /// Finds the values that the old storage version kept and a new storage version cannot.
    fn storage_move(self) -> Vec<Change<'a>> {
        let [from, to] = [self.old, self.new].map(|crd| storage_version(crd.get("spec")));
        let conversion = Conversion::of(self.new);
        if from == to || conversion == Conversion::Webhook || !prunes(self.old) || !prunes(self.new) {
            return Vec::new();
        }
        let old = schema_in_use(version(self.old, from));
        let new = schema_in_use(version(self.new, to));
        let mut changes = Vec::new();
        pruning::compare(&mut Collector::new(to, &mut changes), old, new);
        constraints::compare(&mut Collector::new(to, &mut changes), old, new, Stricter::Ignore);
        changes.retain(|change| matches!(change.effect, Effect::Pruned | Effect::Lost));
        for change in &mut changes {
            let (effect, doubt) = match conversion {
                Conversion::Unknown => (Effect::Risk, ", unless a patch adds a conversion webhook"),
                _ => (Effect::Lost, ""),
            };
            let problem = format!("cannot hold what {from:.63} stored, so the next write will lose it{doubt}");
            change.effect = effect;
            change.problem = problem.into();
            change.remedy = "Declare it in the new storage version as in the old, or add a conversion webhook.";
        }
        changes
    }
}

/// Builds a change to a whole version, or to the whole CRD if `version` is empty.
pub fn of_version<'a>(version: &'a str, effect: Effect, problem: &'static str, remedy: &'static str) -> Change<'a> {
    Change { version, field: None, effect, problem: problem.into(), remedy }
}

/// Reports a served version that gains or loses the status subresource.
pub fn subresource_change<'a>(name: &'a str, old: Json<'a>, new: Json<'a>) -> Option<Change<'a>> {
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
