//! The ways in which a write can break a lock: for each, its endpoints and the CEL that recognises such a write.

use std::collections::{BTreeMap, BTreeSet};

use write_guard_server::shape::Shape;
use write_guard_server::spellings;
use write_guard_server::versions::Versions;
use write_guard_server::write::Operation;
use write_guard_value::glob::has_wildcard;
use write_guard_value::path::Path;
use write_guard_value::pattern::{Pattern, Token};

use super::cel::{self, all, any, is_listed, member, not};
use super::changed;
use super::kinds::{self, KnownKind};
use crate::locks::indirect;
use crate::locks::lock::{Lock, Mode};
use crate::scope::Match;

const KIND: &str = "request.kind.group + '/' + request.kind.kind";
const RESOURCE: &str = "request.resource.group + '/' + request.resource.resource";
const USER: &str = "request.userInfo.?username.orValue('')";
/// A `deletecollection` names no object.
const NAME: &str = "request.?name.or(oldObject.?metadata.?name).or(object.?metadata.?name).orValue('')";
const NAMESPACE: &str = "(has(request.namespace) ? request.namespace : '')";

/// All that a set of locks needs of a registration.
#[derive(Default)]
pub struct Routes<'a> {
    /// The operations for each API group, version and resource. A resource may have a subresource or be a wildcard.
    pub endpoints: BTreeMap<(&'a str, &'a str, String), BTreeSet<&'static str>>,
    /// A write must reach the module if any of these is true.
    pub tests: Vec<String>,
    /// The kinds that the module looks up behind a Scale or a Binding, as their group and name.
    pub parents: BTreeSet<(&'a str, &'a str)>,
}

/// One lock, with the kinds that it is for.
pub struct Resolved<'r, 'a> {
    pub lock: &'r Lock<'a>,
    /// Each kind with the version to register, which may be `*`.
    pub kinds: Vec<(&'r KnownKind<'a>, &'a str)>,
    pub releases: Versions,
    /// Whether the lock or an override asks about the object behind a Scale or a Binding.
    pub reads_parent: bool,
}

impl<'a> Routes<'a> {
    pub fn add(&mut self, resolved: &Resolved<'_, 'a>) {
        for &operation in &resolved.lock.operations {
            self.add_direct(resolved, operation);
        }
        if resolved.lock.operations.contains(&Operation::Update) {
            self.add_scale(resolved);
            self.add_binding(resolved);
        }
    }

    fn register(&mut self, group: &'a str, version: &'a str, resource: String, operation: &'static str) {
        self.endpoints.entry((group, version, resource)).or_default().insert(operation);
    }

    fn register_any_kind(&mut self, lock: &Lock<'a>, resource: &str, operation: &'static str) {
        let groups = &lock.scope.api_groups;
        let are_named = !groups.is_empty() && !groups.iter().any(|group| has_wildcard(group));
        for group in if are_named { groups.as_slice() } else { &["*"] } {
            self.register(group, "*", resource.into(), operation);
        }
    }

    fn add_test(&mut self, terms: impl IntoIterator<Item = String>) {
        let test = all(terms);
        if !cel::is_never(&test) && !self.tests.contains(&test) {
            self.tests.push(test);
        }
    }

    /// The writes that show the object itself.
    fn add_direct(&mut self, resolved: &Resolved<'_, 'a>, operation: Operation) {
        let lock = resolved.lock;
        let (name, labelled) = (operation.name(), if operation == Operation::Create { "object" } else { "oldObject" });
        let breaks = |kind: Option<&KnownKind<'a>>| match operation {
            // A kubelet may finish a deletion that has begun.
            Operation::Delete => {
                not(&all(["has(oldObject.metadata.deletionTimestamp)".into(), is_listed(USER, &["system:node:*"])]))
            }
            _ => changes(lock, kind),
        };
        // Kinds that need the same test share it.
        let mut by_test = BTreeMap::<_, Vec<_>>::new();
        let test_for =
            |kind_test, test| [is_listed("request.operation", &[name]), kind_test, test, applies(lock, Some(labelled))];
        if kinds::is_open(lock) {
            self.register_any_kind(lock, if operation == Operation::Update { "*/*" } else { "*" }, name);
            let Match { api_groups, kinds, .. } = &lock.scope;
            let is_for = all([is_listed("request.kind.group", api_groups), is_listed("request.kind.kind", kinds)]);
            let respelt =
                resolved.kinds.iter().filter(|_| operation == Operation::Update).map(|(kind, _)| respelt(lock, kind));
            return self.add_test(test_for(is_for, any([breaks(None)].into_iter().chain(respelt))));
        }
        for &(kind, version) in &resolved.kinds {
            let patterns = kind.own_patterns(lock);
            if patterns.is_empty() && operation != Operation::Delete {
                continue;
            }
            let endpoints = if operation == Operation::Update { kind.endpoints_storing(&patterns) } else { vec![""] };
            for endpoint in endpoints {
                self.register(
                    kind.group,
                    version,
                    format!("{}/{endpoint}", kind.plural).trim_end_matches('/').into(),
                    name,
                );
            }
            by_test.entry(breaks(Some(kind))).or_default().push(format!("{}/{}", kind.group, kind.name));
        }
        for (test, kinds) in by_test {
            self.add_test(test_for(is_listed(KIND, &kinds.iter().map(String::as_str).collect::<Vec<_>>()), test));
        }
    }

    fn add_scale(&mut self, resolved: &Resolved<'_, 'a>) {
        let lock = resolved.lock;
        let is_scale = || is_listed("request.?subResource.orValue('')", &["scale"]);
        let scales = |is_custom: bool| {
            // The Scale of a custom resource shows an unset field as 0.
            let may_set_zero =
                (is_custom && lock.mode == Mode::Fixed).then(|| "object.?spec.?replicas.orValue(0) == 0".into());
            any(["oldObject.?spec.?replicas != object.?spec.?replicas".into()].into_iter().chain(may_set_zero))
        };
        let is_open = kinds::is_open(lock);
        if is_open && lock.patterns().any(|pattern| pattern.overlaps(&Path::of("spec"))) {
            let is_for = is_listed("request.resource.group", &lock.scope.api_groups);
            self.add_test([is_scale(), is_for, scales(true), applies(lock, None)]);
        }
        for &(kind, version) in resolved.kinds.iter().filter(|(kind, _)| kind.scales_into(lock)) {
            self.parents.extend(resolved.reads_parent.then_some((kind.group, kind.name)));
            if !is_open {
                self.register(kind.group, version, format!("{}/scale", kind.plural), "UPDATE");
                let is_for = is_listed(RESOURCE, &[&format!("{}/{}", kind.group, kind.plural)]);
                self.add_test([is_scale(), is_for, scales(kind.is_custom), applies(lock, None)]);
            }
        }
    }

    fn add_binding(&mut self, resolved: &Resolved<'_, 'a>) {
        let lock = resolved.lock;
        let carries = |pattern: &Pattern<'a>, part: &'static str| {
            let place = Path::of(part);
            let inside = pattern.0.iter().copied().skip(2);
            let narrowed = Pattern(place.keys().map(Token::Key).chain(inside).collect());
            pattern.overlaps(&place).then(|| changed::at(&narrowed, Shape::of_any_kind()))
        };
        let parts = indirect::carried_by_binding(resolved.releases);
        let carried = lock.patterns().flat_map(|pattern| parts.clone().filter_map(move |part| carries(pattern, part)));
        let names_node = |pattern: &Pattern<'_>| pattern.0.len() == 2 && pattern.covers(&Path::of("spec.nodeName"));
        let sets_node = lock.mode == Mode::Fixed && lock.patterns().any(names_node);
        let test = any(carried.chain(sets_node.then(|| cel::TRUE.into())));
        if lock.scope.is_for("", "Pod") && !cel::is_never(&test) {
            self.register("", "*", "pods/binding".into(), "CREATE");
            self.register("", "*", "bindings".into(), "CREATE");
            self.parents.extend(resolved.reads_parent.then_some(("", "Pod")));
            self.add_test([is_listed(KIND, &["/Binding"]), test, applies(lock, None)]);
        }
    }
}

/// Tests whether a write changes a locked path, in an object of this kind or of any.
fn changes<'a>(lock: &Lock<'a>, kind: Option<&KnownKind<'a>>) -> String {
    let at = |pattern: &Pattern<'a>| {
        let versions = kind.iter().flat_map(|kind| &kind.versions);
        let mut tests: BTreeSet<_> = versions.map(|version| changed::at(pattern, version.shape)).collect();
        // A test that relies on one version's types could fail in another.
        tests.pop_first().filter(|_| tests.is_empty()).unwrap_or_else(|| changed::at(pattern, Shape::of_any_kind()))
    };
    let patterns = kind.map_or_else(|| lock.patterns().collect(), |kind| kind.own_patterns(lock));
    any(patterns.into_iter().map(at).chain(kind.map(|kind| respelt(lock, kind))))
}

/// Tests whether a write changes a locked value that its API version has at another path.
fn respelt(lock: &Lock<'_>, kind: &KnownKind<'_>) -> String {
    let values = kind.versions.iter().flat_map(|version| spellings::of(kind.group, version.name, kind.name));
    let locked = values.filter(|value| lock.patterns().any(|pattern| pattern.meets(&Pattern::known(value.elsewhere))));
    any(locked.map(|value| changed::at(&Pattern::known(value.here), Shape::of_any_kind())))
}

/// Tests what the request shows of a lock's `match` and exceptions, apart from the kind. `labelled` is the variable that
/// has the object's labels, if one has. A lock's `when` is left to the module, because it may fail.
fn applies(lock: &Lock<'_>, labelled: Option<&str>) -> String {
    let is_decided = |exception: &&Match<'_>| {
        let Match { api_groups, kinds, paths, labels, .. } = exception;
        api_groups.is_empty() && kinds.is_empty() && paths.is_empty() && (labels.is_empty() || labelled.is_some())
    };
    let excepted = lock.except.iter().filter(is_decided).map(|exception| not(&holds(exception, labelled)));
    all([holds(&lock.scope, labelled)].into_iter().chain(excepted))
}

fn holds(scope: &Match<'_>, labelled: Option<&str>) -> String {
    let has_label = |object: &str, &(key, glob): &(&str, &str)| {
        let label = member(&format!("{object}.?metadata.?labels"), key);
        all([format!("{label}.hasValue()"), is_listed(&format!("{label}.value()"), &[glob])])
    };
    let labels = labelled.into_iter().flat_map(|object| scope.labels.iter().map(move |label| has_label(object, label)));
    let in_group = format!("request.userInfo.?groups.orValue([]).exists(g, {})", is_listed("g", &scope.groups));
    let terms = [is_listed(NAMESPACE, &scope.namespaces), is_listed(NAME, &scope.names), is_listed(USER, &scope.users)];
    all(terms.into_iter().chain((!scope.groups.is_empty()).then_some(in_group)).chain(labels))
}
