//! `clashing-fields`: a write whose merged result the server will refuse.

use write_guard_server::defaults::service;
use write_guard_server::field_set::Cursor;
use write_guard_server::kinds::{self, Kind};
use write_guard_server::privacy;
use write_guard_server::shape::{GoStruct, Shape};
use write_guard_server::unions::{self, Clash, Scope, custom};
use write_guard_server::versions::Versions;
use write_guard_server::write::Operation;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::lookup::Parts;
use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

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

/// The remedy when a merge has caused the fault, and no single leftover can be blamed.
pub const COMPARE: &str = "Compare the manifest with the stored object, and remove what is left over there.";

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Review { write, arena, .. } = *review;
    if write.operation != Operation::Update || !write.subresource.is_empty() {
        return;
    }
    let merged = |shape, object| MergedObject {
        kind: write.kind,
        versions: review.settings.versions,
        result: Cursor { arena, shape, object },
        stored: write.old,
        is_stored: true,
        manifests: None,
    };
    if review.is_custom {
        for growth in custom::growths(write.old, write.new) {
            let Some(definition) = review.definition(Parts::of(growth.path.keys().take(1)).for_changes_in(write))
            else {
                return;
            };
            if let Some(clash) = growth.clash(arena, definition.shape(), write.new, write.origin) {
                merged(definition.shape(), write.new).report_clash(report, clash);
            }
        }
    } else if let Some(shape) = Shape::of_kind(write.group, write.version, write.kind) {
        let is_service = shape.go_struct() == GoStruct::CoreV1Service && write.touches("spec");
        let object = if is_service { service::after_update(arena, write.old, write.new) } else { write.new };
        merged(shape, object).report(report);
    }
}

/// An object after a merge, with what is needed to tell where each of its values came from.
#[derive(Clone, Copy)]
pub struct MergedObject<'m, 'a> {
    /// The object's kind.
    pub kind: &'a str,
    /// The Kubernetes releases in question.
    pub versions: Versions,
    /// The object that the server validates.
    pub result: Cursor<'a>,
    /// The object before the merge. It is `Null` for a new object.
    pub stored: Json<'a>,
    /// Whether a server has really accepted `stored`, which a forecast may only have worked out from a manifest.
    pub is_stored: bool,
    /// What the writer sent. A request does not show that, so only a forecast has it.
    pub manifests: Option<&'m dyn Manifests<'a>>,
}

/// What a deployment's manifests tell about a merged object. Every path leads through that object.
pub trait Manifests<'a> {
    /// Whether the new manifest states the value.
    fn states(&self, path: &Path<'a>) -> bool;
    /// Whether the previous manifest stated the value.
    fn stated_before(&self, path: &Path<'a>) -> bool;
    /// The deployment tool's name, if its merge has given this list item other keys than the manifest does.
    fn tool_that_rekeyed(&self, item: &Path<'a>, keys: &[&str]) -> Option<&'static str>;
    /// How to take a leftover out of the stored object before the deployment.
    fn removal_advice(&self, leftover: &Path<'a>, successor: Successor<'_, 'a>) -> String;
}

/// What has to take a leftover's place, because the object would be invalid with neither of them.
#[derive(Clone, Copy)]
pub enum Successor<'s, 'a> {
    /// Nothing: the leftover can simply go.
    None,
    /// This member of the same struct.
    Member(&'s Path<'a>),
    /// This item of the same list.
    Item(&'s Path<'a>),
    /// Any item that the same list has gained.
    AnyNewItem,
}

/// Which of two clashing values a finding is about.
struct Blame<'a> {
    blamed: Path<'a>,
    rival: Path<'a>,
    /// Whether the blamed value is one that the writer did not send.
    is_left_over: bool,
}

impl<'a> MergedObject<'_, 'a> {
    /// Reports every clash in an object of a built-in kind.
    pub fn report(&self, report: &mut Report<'_, 'a>) {
        let Cursor { arena, shape, object } = self.result;
        let scope = if self.manifests.is_some() { Scope::Everywhere } else { Scope::Merged };
        let accepted = if self.is_stored { self.stored } else { Json::Null };
        for clash in unions::clashes(arena, shape, accepted, object, scope) {
            self.report_clash(report, clash);
        }
    }

    fn report_clash(&self, report: &mut Report<'_, 'a>, clash: Clash<'a>) {
        match clash {
            Clash::Members { holder, members, allows_neither } => {
                let Some(blame) = self.blame(members) else { return };
                let is_sibling = blame.rival.0.len() <= holder.0.len() + 1;
                let successor =
                    if is_sibling && !allows_neither { Successor::Member(&blame.rival) } else { Successor::None };
                self.add(report, &blame.blamed, || self.words_for_members(&holder, &blame, successor));
            }
            Clash::Repeat { items: [earlier, later], keys } => {
                let Some(blame) = self.blame([later, earlier]) else { return };
                self.add(report, &blame.blamed, || self.words_for_repeat(&blame, keys));
            }
            Clash::MissingKey { item, key } if self.is_left_over(&item) => self.add(report, &item, || {
                let problem = format!("the server will refuse {item}, which has no {key}, beside other items");
                self.words_for_leftover(&problem, &item, Successor::AnyNewItem)
            }),
            Clash::NoneSet { holder, members } if self.manifests.is_some() && self.is_unstated(&holder) => {
                self.add(report, &holder, || {
                    let problem = format!("the server will refuse {holder} with none of {}", members.join(", "));
                    self.words_for_leftover(&problem, &holder, Successor::None)
                });
            }
            // What the writer itself has left out is not a clash.
            Clash::MissingKey { .. } | Clash::NoneSet { .. } => {}
        }
    }

    /// The finding is a note if none of the releases in question refuses the object itself.
    fn add(&self, report: &mut Report<'_, 'a>, path: &Path<'a>, words: impl FnOnce() -> Words) {
        let releases = unions::refusing_releases(self.result.shape, path);
        let words = || {
            let (mut problem, remedy) = words();
            if !releases.include(self.versions) {
                problem.push_str("; servers before 1.34 store it, and refuse its pods");
            }
            (problem, remedy)
        };
        if releases.meet(self.versions) { report.add(&RULE, path, words) } else { report.note(&RULE, path, words) }
    }

    /// Whether the merge has left this value as it was stored.
    pub fn is_unchanged(&self, path: &Path<'a>) -> bool {
        self.result.value_in(self.stored, path) == path.find(self.result.object)
    }

    fn is_unstated(&self, path: &Path<'a>) -> bool {
        self.manifests.is_none_or(|manifests| !manifests.states(path))
    }

    /// Whether the value comes from the stored object, and not from the writer.
    pub fn is_left_over(&self, path: &Path<'a>) -> bool {
        self.is_unstated(path) && self.is_unchanged(path)
    }

    /// Whether every release in question drops a new value behind a feature gate, and so never validates it.
    fn is_dropped(&self, path: &Path<'a>) -> bool {
        let dropping = |kind: &Kind| kind.releases_dropping(self.result.object, path).include(self.versions);
        !self.versions.may_be_later()
            && !self.is_unchanged(path)
            && kinds::kinds().find(|kind| kind.name == self.kind).is_some_and(dropping)
    }

    /// Blames the leftover if there is one, and otherwise the first. Returns `None` if the server has already let the
    /// two stand together, or drops one of them.
    fn blame(&self, [first, second]: [Path<'a>; 2]) -> Option<Blame<'a>> {
        let is_as_stored = |path: &Path<'a>| path.find(self.stored) == path.find(self.result.object);
        if self.is_stored && is_as_stored(&first) && is_as_stored(&second)
            || self.is_dropped(&first)
            || self.is_dropped(&second)
        {
            None
        } else if self.is_left_over(&first) {
            Some(Blame { blamed: first, rival: second, is_left_over: true })
        } else if self.is_left_over(&second) {
            Some(Blame { blamed: second, rival: first, is_left_over: true })
        } else {
            Some(Blame { blamed: first, rival: second, is_left_over: false })
        }
    }

    fn words_for_members(&self, holder: &Path<'a>, blame: &Blame<'a>, successor: Successor<'_, 'a>) -> Words {
        let Blame { blamed, rival, .. } = blame;
        let rival_name = Path(rival.0.get(holder.0.len()..).unwrap_or_default().to_vec());
        let problem = format!(
            "the server will refuse {} beside {}",
            self.name_with_value(blamed, blamed),
            self.name_with_value(&rival_name, rival)
        );
        if !blame.is_left_over {
            let is_by_merge = self.manifests.is_some() && self.stored.is_set() && self.is_unstated(blamed);
            return (problem, if is_by_merge { COMPARE } else { "Set only one of them." }.into());
        }
        let is_in_service = self.result.shape.at(holder).go_struct() == GoStruct::CoreV1ServiceSpec;
        if is_in_service && blamed.0.last() == Some(&Step::Key("clusterIP")) {
            return (format!("{problem}: a Service stays headless"), "Delete the Service and create it again.".into());
        }
        self.words_for_leftover(&problem, blamed, successor)
    }

    fn words_for_repeat(&self, blame: &Blame<'a>, keys: &[&str]) -> Words {
        let Blame { blamed, rival, .. } = blame;
        let stated: Vec<_> =
            keys.iter().copied().filter(|key| rival.find(self.result.object).get(key).is_set()).collect();
        let key = if stated.is_empty() { "key".into() } else { stated.join(" and ") };
        let rival_name = Path(rival.0.get(rival.0.len().saturating_sub(2)..).unwrap_or_default().to_vec());
        let problem = format!("the server will refuse {blamed}, with the same {key} as {rival_name}");
        if blame.is_left_over {
            return self.words_for_leftover(&problem, blamed, Successor::Item(rival));
        }
        let rekeyed = |item| self.manifests?.tool_that_rekeyed(item, keys);
        match rekeyed(blamed).or_else(|| rekeyed(rival)) {
            Some(tool) => {
                (format!("{problem}: {tool} confuses the two"), "Deploy with a server-side apply or a replace.".into())
            }
            None => (problem, format!("Give each its own {key}, or remove one.")),
        }
    }

    /// A name, followed by the value at `path` if that is a scalar that may be shown.
    fn name_with_value(&self, name: &Path<'a>, path: &Path<'a>) -> String {
        match path.find(self.result.object).read() {
            Json::Map(_) | Json::List(_) => name.to_string(),
            _ if privacy::is_private(self.kind, path) => name.to_string(),
            value => format!("{name} {}", privacy::value(self.kind, path, value)),
        }
    }

    fn words_for_leftover(&self, problem: &str, leftover: &Path<'a>, successor: Successor<'_, 'a>) -> Words {
        let remedy = match self.manifests {
            Some(manifests) => manifests.removal_advice(leftover, successor),
            None => "Remove it in the same write, with a patch that sets it to null.".into(),
        };
        (format!("{problem}: it is left over {}", self.source_of(leftover)), remedy)
    }

    /// Says where a leftover came from, in words that follow "left over".
    pub fn source_of(&self, leftover: &Path<'a>) -> String {
        if let Some(holder) = self.result.holders(self.stored, leftover).last() {
            format!("from {}", privacy::value("", &Path::default(), Json::Text(holder.manager())))
        } else if self.manifests.is_some_and(|manifests| manifests.stated_before(leftover)) {
            "from the last deployment".into()
        } else if self.is_stored && !self.stored.at("metadata.managedFields").is_set() {
            "in the stored object".into()
        } else {
            "as a default".into()
        }
    }
}
