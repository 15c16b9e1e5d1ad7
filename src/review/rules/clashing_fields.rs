//! `clashing-fields`: a write whose merged result the server will refuse.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the command knows of deployments"))]

use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::kubectl::Patch;
use crate::review::lookup::Parts;
use crate::review::rule::{Page, Rule, Strictness};
use crate::server::apply::server_side::Repeat;
use crate::server::apply::tool::Applier;
use crate::server::defaults::service;
use crate::server::field_set::Guide;
use crate::server::privacy;
use crate::server::shape::Shape;
use crate::server::unions::{self, Clash, Scope, custom};
use crate::server::versions::Versions;
use crate::server::write::{Operation, Write};
use crate::value::json::Json;
use crate::value::path::{Path, Step};

/// The rule.
pub static RULE: Rule = Rule {
    id: "clashing-fields",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A write whose merged result the server will refuse: members that exclude one another, or one key or \
            name twice.",
        server: "The server answers 422 and blames a field that the writer never sent: a default, or somebody's edit, \
            which the merge left beside the new value. Every retry fails the same way.",
        details: "In the policy, on an update that puts a value beside a stored one that excludes it: two handlers, \
            volume sources or backends, `value` and `valueFrom`, a member that its `type` forbids, two items with one \
            name, or a custom resource's `oneOf` or `has()` rule. The finding names the one left over, and its \
            manager. The command works the merge out for each [applier](appliers.md). It also covers clashes within a \
            manifest, keys that an apply refuses to see twice, a `null` that a server-side apply leaves in a custom \
            resource, and whatever `invalid-value` finds only in the merged object.",
        example: "clashing-fields: Deployment shop: the server will refuse spec.strategy.rollingUpdate beside type \
            \"Recreate\": it is left over as a default. Remove it in the same write, with a patch that sets it to null.",
        remedy: "Remove the leftover with the patch that the command prints, then deploy. A patch to a pod template \
            starts a rollout, and its manager then shares what it sets. A `null` in a server-side apply \
            does not remove what the applier does not own.",
    },
};

const COMPARE: &str = "Compare the manifest with the stored object, and remove what is left over there.";

pub(crate) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    // The command knows the manifest too, and calls `Scene::report` itself.
    if write.operation != Operation::Update || !write.subresource.is_empty() || review.is_modelled() {
        return;
    }
    if review.is_custom {
        return check_custom(review, report);
    }
    let Some(shape) = Shape::of_kind(write.group, write.version, write.kind) else { return };
    let is_service = shape.go_type() == "core/v1.Service" && write.touches("spec");
    let object = if is_service { service::settled(review.arena, write.old, write.new) } else { write.new };
    let result = Guide { arena: review.arena, shape, object };
    Scene { write, versions: review.settings.versions, result, stored: write.old, is_stored: true, deployment: None }
        .report(report);
}

fn check_custom<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (write, arena) = (review.write, review.arena);
    for growth in custom::growths(write.old, write.new) {
        let Some(definition) = review.definition(Parts::of(growth.path.keys().take(1))) else {
            return;
        };
        let result = Guide { arena, shape: definition.shape(), object: write.new };
        if let Some(clash) = growth.clash(arena, result.shape, write.new) {
            Scene {
                write,
                versions: review.settings.versions,
                result,
                stored: write.old,
                is_stored: true,
                deployment: None,
            }
            .report_one(report, clash);
        }
    }
}

/// A merged object, and what tells where its values came from.
pub(crate) struct Scene<'w, 'a> {
    pub write: &'w Write<'a>,
    pub versions: Versions,
    pub result: Guide<'a>,
    /// `Null` for a new object.
    pub stored: Json<'a>,
    /// Whether a server has accepted `stored`.
    pub is_stored: bool,
    pub deployment: Option<Deployment<'a>>,
}

/// What the command knows beyond the write.
#[derive(Clone, Copy)]
pub(crate) struct Deployment<'a> {
    pub applier: Applier,
    pub manifest: Json<'a>,
    pub previous: Json<'a>,
}

impl<'a> Scene<'_, 'a> {
    pub fn report(&self, report: &mut Report<'_, 'a>) {
        let Guide { arena, shape, object } = self.result;
        let scope = if self.deployment.is_some() { Scope::Everywhere } else { Scope::Merged };
        let accepted = if self.is_stored { self.stored } else { Json::Null };
        for clash in unions::clashes(arena, shape, accepted, object, scope) {
            self.report_one(report, clash);
        }
    }

    fn report_one(&self, report: &mut Report<'_, 'a>, clash: Clash<'a>) {
        match clash {
            Clash::Members { holder, members, may_be_bare } => self.members(report, &holder, members, may_be_bare),
            Clash::Repeat { items, keys } => self.repeat(report, items, keys),
            Clash::Nameless { item, key } if self.is_left_over(&item) => self.add(report, &item, || {
                let problem = format!("the server will refuse {item}, which has no {key}, beside other items");
                self.with_leftover(format!("{problem}: it"), &item, |patch, stored| {
                    self.make_way(patch, stored, self.first_new_sibling(&item))
                })
            }),
            Clash::Bare { holder, members } if self.deployment.is_some() && self.is_unstated(&holder) => {
                self.add(report, &holder, || {
                    let problem = format!("the server will refuse {holder} with none of {}", members.join(", "));
                    self.with_leftover(format!("{problem}: it"), &holder, Patch::remove)
                });
            }
            // The writer's own omission is no clash.
            Clash::Nameless { .. } | Clash::Bare { .. } => {}
        }
    }

    /// It is a note where none of the releases in question refuses the object itself.
    fn add(&self, report: &mut Report<'_, 'a>, path: &Path<'a>, words: impl FnOnce() -> (String, String)) {
        let releases = unions::refusing_releases(self.result.shape, path);
        let words = || match words() {
            (problem, remedy) if !releases.include(self.versions) => {
                (format!("{problem}; servers before 1.34 store it, and refuse its pods"), remedy)
            }
            words => words,
        };
        if releases.meet(self.versions) { report.add(&RULE, path, words) } else { report.note(&RULE, path, words) }
    }

    fn is_unchanged(&self, path: &Path<'a>) -> bool {
        self.result.value_in(self.stored, path) == path.find(self.result.object)
    }

    fn is_unstated(&self, path: &Path<'a>) -> bool {
        self.deployment.is_none_or(|deployment| self.result.find_in(deployment.manifest, path).is_none())
    }

    fn is_left_over(&self, path: &Path<'a>) -> bool {
        self.is_unstated(path) && self.is_unchanged(path)
    }

    /// The two, with the leftover first if there is one. `None` if the server has let them stand together before.
    fn blame(&self, [first, second]: [Path<'a>; 2]) -> Option<(Path<'a>, Path<'a>, bool)> {
        match () {
            () if self.is_stored
                && [&first, &second].iter().all(|path| path.find(self.stored) == path.find(self.result.object)) =>
            {
                None
            }
            () if self.is_left_over(&first) => Some((first, second, true)),
            () if self.is_left_over(&second) => Some((second, first, true)),
            () => Some((first, second, false)),
        }
    }

    fn members(&self, report: &mut Report<'_, 'a>, holder: &Path<'a>, members: [Path<'a>; 2], may_be_bare: bool) {
        let Some((blamed, other, is_left_over)) = self.blame(members) else { return };
        let other_steps = other.0.get(holder.0.len()..).unwrap_or_default();
        let other_value = other.find(self.result.object);
        self.add(report, &blamed, || {
            let rival = self.with_value(&other, Path(other_steps.to_vec()));
            let problem = format!("the server will refuse {} beside {rival}", self.with_value(&blamed, blamed.clone()));
            if !is_left_over {
                let is_by_merge = self.deployment.is_some() && self.stored.is_set() && self.is_unstated(&blamed);
                return (problem, if is_by_merge { COMPARE } else { "Set only one of them." }.into());
            }
            if is_headless(self.result.shape.at(holder), &blamed) {
                return (
                    format!("{problem}: a Service stays headless"),
                    "Delete the Service and create it again.".into(),
                );
            }
            self.with_leftover(format!("{problem}: it"), &blamed, |patch, stored| {
                let stored_holder = Path(stored.0.iter().copied().take(holder.0.len()).collect());
                match () {
                    () if may_be_bare || other_steps.len() > 1 => patch.remove(stored),
                    // The successor cannot be shown, and the deployment brings the item back.
                    () if privacy::is_private(self.write.kind, &other) => patch.remove(&enclosing_item(stored)),
                    () => patch
                        .remove(stored)
                        .set(&stored_holder.join(other_steps), self.as_stated(&other).unwrap_or(other_value)),
                }
            })
        });
    }

    fn repeat(&self, report: &mut Report<'_, 'a>, items: [Path<'a>; 2], keys: &[&str]) {
        let [earlier, later] = items;
        let Some((blamed, other, is_left_over)) = self.blame([later, earlier]) else { return };
        self.add(report, &blamed, || {
            let stated: Vec<_> =
                keys.iter().copied().filter(|key| other.find(self.result.object).get(key).is_set()).collect();
            let key = if stated.is_empty() { "key".into() } else { stated.join(" and ") };
            let rival = Path(other.0.get(other.0.len().saturating_sub(2)..).unwrap_or_default().to_vec());
            let problem = format!("the server will refuse {blamed}, with the same {key} as {rival}");
            if is_left_over {
                let successor = Some(other.clone()).filter(|other| parent(other) == parent(&blamed));
                return self.with_leftover(format!("{problem}: it"), &blamed, |patch, stored| {
                    self.make_way(patch, stored, successor)
                });
            }
            let is_as_stated = |path| {
                self.deployment.is_none()
                    || keys.iter().all(|key| {
                        let stated = self.as_stated(path).unwrap_or_default().get(key);
                        !stated.is_set() || stated == path.find(self.result.object).get(key)
                    })
            };
            match self.deployment {
                Some(Deployment { applier, .. }) if !is_as_stated(&blamed) || !is_as_stated(&other) => (
                    format!("{problem}: {} confuses the two", applier.title()),
                    "Deploy with a server-side apply or a replace.".into(),
                ),
                _ => (problem, format!("Give each its own {key}, or remove one.")),
            }
        });
    }

    /// The words for a value that is invalid only once it is merged. `problem` says why it is refused.
    pub fn invalid_by_merge(&self, path: &Path<'a>, problem: String) -> (String, String) {
        if let Some(remnant) = self.remnant(path) {
            let subject = if remnant == *path { "it".into() } else { remnant.to_string() };
            return self.with_leftover(format!("{problem}; {subject}"), &remnant, Patch::remove);
        }
        let holder = if path.find(self.result.object).is_map() { path.clone() } else { parent(path) };
        let members =
            || holder.find(self.result.object).members().iter().map(|member| holder.join(&[Step::Key(member.0)]));
        let is_somebodys = |member: &Path<'a>| self.result.holders(self.stored, member).next().is_some();
        let suspects = || members().filter(|member| self.is_left_over(member));
        let Some(leftover) = suspects().find(is_somebodys).or_else(|| suspects().next()) else {
            return (format!("{problem}, once it is merged"), COMPARE.into());
        };
        self.with_leftover(format!("{problem}; {leftover}"), &leftover, |patch, stored| {
            let successors = members().filter(|member| !self.is_unchanged(member));
            successors.fold(patch.remove(stored), |patch, member| match (self.as_stated(&member), member.0.last()) {
                (Some(value), Some(step)) => patch.set(&parent(stored).join(&[*step]), value),
                _ => patch,
            })
        })
    }

    /// The least that can go of what the manifest does not state, so that the value at `path` goes and the rest is valid.
    fn remnant(&self, path: &Path<'a>) -> Option<Path<'a>> {
        let mut remnant = if path.find(self.result.object).is_set() { path.clone() } else { parent(path) };
        while let Some(Step::Key(key)) = remnant.0.last() {
            let holder = self.result.shape.at(&parent(&remnant));
            let is_needed =
                holder.member(key).is_some_and(Shape::is_required) || unions::is_needed_alternative(holder, key);
            if !is_needed {
                break;
            }
            remnant.0.pop();
        }
        (self.is_unstated(&remnant) && self.result.find_in(self.stored, &remnant).is_some()).then_some(remnant)
    }

    /// Puts the item that succeeds a leftover in its place, as some lists may not be empty.
    fn make_way<'w>(&self, patch: Patch<'w, 'a>, stored: &Path<'a>, successor: Option<Path<'a>>) -> Patch<'w, 'a> {
        let successor = successor.filter(|path| self.result.find_in(self.stored, path).is_none());
        match successor.and_then(|path| self.as_stated(&path)) {
            Some(item) => patch.replace(stored, item),
            None => patch.remove(stored),
        }
    }

    fn first_new_sibling(&self, item: &Path<'a>) -> Option<Path<'a>> {
        let list = parent(item);
        let siblings = (0..list.find(self.result.object).items().len()).map(|index| list.join(&[Step::Index(index)]));
        siblings.take(100).find(|sibling| self.result.find_in(self.stored, sibling).is_none())
    }

    fn as_stated(&self, path: &Path<'a>) -> Option<Json<'a>> {
        Some(self.result.value_in(self.deployment?.manifest, path)).filter(|value| value.is_set())
    }

    /// A name, with the value at `path` if that is a scalar that may be shown.
    fn with_value(&self, path: &Path<'a>, name: Path<'a>) -> String {
        match path.find(self.result.object).read() {
            Json::Map(_) | Json::List(_) => name.to_string(),
            _ if privacy::is_private(self.write.kind, path) => name.to_string(),
            value => format!("{name} {}", privacy::value(self.write.kind, path, value)),
        }
    }

    /// Says where the leftover came from, and how to be rid of it. `lead` ends in a word for it, and `clear` gets its
    /// path in the stored object.
    fn with_leftover<'s>(
        &'s self,
        lead: String,
        leftover: &Path<'a>,
        clear: impl FnOnce(Patch<'s, 'a>, &Path<'a>) -> Patch<'s, 'a>,
    ) -> (String, String) {
        let was_stated =
            self.deployment.is_some_and(|deployment| self.result.find_in(deployment.previous, leftover).is_some());
        let origin = match self.result.holders(self.stored, leftover).last() {
            Some(entry) => format!("from {}", privacy::value("", &Path::default(), Json::Text(entry.manager()))),
            None if was_stated => "from the last deployment".into(),
            None if self.is_stored && !self.stored.at("metadata.managedFields").is_set() => {
                "in the stored object".into()
            }
            None => "as a default".into(),
        };
        let problem = format!("{lead} is left over {origin}");
        let Some(Deployment { applier, .. }) = self.deployment else {
            return (problem, "Remove it in the same write, with a patch that sets it to null.".into());
        };
        let patch = Patch::new(self.write, Guide { object: self.stored, ..self.result });
        let command = self.result.find_in(self.stored, leftover).and_then(|stored| clear(patch, &stored).command());
        let advice = format!("Remove it before you deploy, as {} will not", applier.title());
        (problem, command.map_or_else(|| format!("{advice}."), |command| format!("{advice}:\n{command}")))
    }
}

fn is_headless(holder: Shape<'_>, member: &Path<'_>) -> bool {
    holder.go_type() == "core/v1.ServiceSpec" && member.0.last() == Some(&Step::Key("clusterIP"))
}

fn parent<'a>(path: &Path<'a>) -> Path<'a> {
    Path(path.0.split_last().map_or(Vec::new(), |(_, steps)| steps.to_vec()))
}

fn enclosing_item<'a>(path: &Path<'a>) -> Path<'a> {
    let length = path.0.iter().rposition(|step| matches!(step, Step::Index(_))).map_or(path.0.len(), |last| last + 1);
    Path(path.0.iter().copied().take(length).collect())
}

/// The words for a key that a tool cannot take twice in one list.
pub(crate) fn repeated_key(applier: Applier, repeat: &Repeat<'_>) -> (String, String) {
    let key = if repeat.keys.is_empty() { "value".into() } else { repeat.keys.join(" and ") };
    let problem = format!("{} will fail on {}: an earlier item has the same {key}", applier.title(), repeat.path);
    let remedy = if applier.is_server_side() {
        "Keep one of the two."
    } else {
        "Keep one of the two, or put them next to each other."
    };
    (problem, remedy.into())
}

/// The words for a null in a custom resource. With `is_stated` it is the manifest's own.
pub(crate) fn null(applier: Applier, path: &Path<'_>, is_stated: bool) -> (String, String) {
    let cause = if is_stated { "does not drop its null" } else { "empties it, which leaves a null" };
    let problem = format!("the server will refuse {path}: {} {cause}, and the CRD allows none", applier.title());
    (problem, "Leave the field out of the manifest.".into())
}
