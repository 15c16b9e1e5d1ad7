//! The struct that a check looks at, with shorthands for common violations.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;

use write_guard_server::shape::{GoStruct, Shape};
use write_guard_server::validation::{Cause, Form, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::{Json, keys};
use write_guard_value::path::{Path, Step};
use write_guard_value::text::nearest;

/// The whole object that is being validated.
#[derive(Clone, Copy)]
pub(crate) struct Root<'a> {
    pub go_struct: GoStruct,
    pub object: Json<'a>,
    /// The object that the server has stored already, or `Null` on a create.
    pub stored: Json<'a>,
}

/// One struct in the object being validated. A `key` in its methods is a member's name, or several joined by dots.
/// Where a key only names a place, it may be empty for the struct itself, and each `^` at its start goes one step up.
pub(crate) struct Site<'s, 'a> {
    pub path: &'s mut Path<'a>,
    pub shape: Shape<'a>,
    pub value: Json<'a>,
    pub root: Root<'a>,
    /// Receives the violations.
    pub found: &'s mut Vec<Violation<'a>>,
}

/// Whether a value is absent, an empty string, an empty list or an empty map.
pub(crate) fn is_empty(value: Json<'_>) -> bool {
    matches!(value.read(), Json::Null | Json::Text("") | Json::List([]) | Json::Map([]))
}

fn place<'a>(base: &Path<'a>, key: &'static str) -> Path<'a> {
    let down = key.trim_start_matches('^');
    let kept = base.0.len().saturating_sub(key.len() - down.len());
    Path(base.0.iter().take(kept).copied().chain(keys(down).filter(|key| !key.is_empty()).map(Step::Key)).collect())
}

impl<'a> Site<'_, 'a> {
    pub fn path_to(&self, key: &'static str) -> Path<'a> {
        place(self.path, key)
    }

    pub fn get(&self, key: &str) -> Json<'a> {
        if key.is_empty() { self.value } else { self.value.at(key) }
    }

    pub fn text(&self, key: &str) -> &'a str {
        self.get(key).text()
    }

    /// The member's text, or the default that the server fills in if there is none.
    pub fn text_or(&self, key: &str, default: &'a str) -> &'a str {
        Some(self.text(key)).filter(|text| !text.is_empty()).unwrap_or(default)
    }

    pub fn int(&self, key: &str) -> Option<i64> {
        self.get(key).int()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_true()
    }

    /// Whether the server sees the member. That is so for a zero or an empty value only if the Go field is a pointer.
    pub fn has(&self, key: &str) -> bool {
        let value = self.get(key);
        value.is_set()
            && !keys(key)
                .filter(|key| !key.is_empty())
                .fold(self.shape, |shape, key| shape.step(Step::Key(key)))
                .is_nothing(value)
    }

    pub fn lacks(&self, key: &str) -> bool {
        is_empty(self.get(key))
    }

    /// Whether the object is new. Some fields cannot be set then, but the server or a subresource sets them later.
    pub fn is_create(&self) -> bool {
        !self.root.stored.is_set()
    }

    /// Runs a check one step further in, whether or not there is a value.
    pub fn step(&mut self, step: Step<'a>, value: Json<'a>, check: impl FnOnce(&mut Site<'_, 'a>)) {
        let (shape, root) = (self.shape.step(step), self.root);
        self.path.within(step, |path| check(&mut Site { path, shape, value, root, found: self.found }));
    }

    /// Runs a check on a member, if that is set.
    pub fn within(&mut self, key: &'static str, check: &mut dyn FnMut(&mut Site<'_, 'a>)) {
        let (first, rest) = key.split_once('.').unwrap_or((key, ""));
        let value = self.value.get(first);
        if value.is_set() {
            self.step(
                Step::Key(first),
                value,
                |site| if rest.is_empty() { check(site) } else { site.within(rest, check) },
            );
        }
    }

    /// Runs a check on each item of a list.
    pub fn each(&mut self, key: &'static str, mut check: impl FnMut(&mut Site<'_, 'a>)) {
        self.within(key, &mut |list| {
            for (index, item) in list.value.items().iter().enumerate() {
                list.step(Step::Index(index), *item, &mut check);
            }
        });
    }

    /// Runs a check on each value of a map, with its key.
    pub fn each_member(&mut self, key: &'static str, mut check: impl FnMut(&'a str, &mut Site<'_, 'a>)) {
        self.within(key, &mut |map| {
            for &(key, member) in map.value.members() {
                map.step(Step::Key(key), member, |site| check(key, site));
            }
        });
    }

    /// Runs checks that only some releases make.
    pub fn only_in(&mut self, releases: Versions, check: impl FnOnce(&mut Self)) {
        let start = self.found.len();
        check(self);
        self.found.iter_mut().skip(start).for_each(|found| found.releases = found.releases.and(releases));
    }

    /// Reports a violation. The result adds details to it.
    pub fn report(&mut self, violation: Violation<'a>) -> Fault<'_, 'a> {
        self.found.push(violation);
        Fault { base: self.path, violation: self.found.last_mut() }
    }

    /// Reports a member with a demand that is a whole clause.
    pub fn refuse(&mut self, key: &'static str, demand: impl Into<String>) -> Fault<'_, 'a> {
        self.report(Violation::new(Cause::Value, &self.path_to(key), self.get(key), demand))
    }

    /// Reports that the member `key` must be `what`, because of the values of the members `others`.
    pub fn must_be(&mut self, key: &'static str, what: impl Display, others: &[&'static str]) -> Fault<'_, 'a> {
        self.refuse(key, format!("it must be {what}")).reading(others)
    }

    /// Reports that the member `key` must be one of some texts, because of the values of the members `others`.
    pub fn must_be_among(&mut self, key: &'static str, allowed: &[&'a str], others: &[&'static str]) -> Fault<'_, 'a> {
        let allowed = allowed.iter().map(|text| Json::Text(text));
        self.report(Violation::not_among(&self.path_to(key), self.get(key), allowed)).reading(others)
    }

    /// Reports a member if it is absent. `when` follows "it is required".
    pub fn require(&mut self, key: &'static str, when: impl Display, others: &[&'static str]) -> Fault<'_, 'a> {
        if self.has(key) && self.get(key).as_text() != Some("") {
            return self.nothing();
        }
        let demand = format!("it is required {when}");
        self.report(Violation::new(Cause::Missing, &self.path_to(key), Json::Null, demand.trim_end())).reading(others)
    }

    /// Reports a member if it is set. `when` follows "it is not allowed".
    pub fn forbid(&mut self, key: &'static str, when: impl Display, others: &[&'static str]) -> Fault<'_, 'a> {
        if !self.has(key) {
            return self.nothing();
        }
        self.refuse(key, format!("it is not allowed {when}")).reading(others).advising("Remove it.")
    }

    /// Reports the struct if it has none of these members.
    pub fn require_one_of(&mut self, keys: &[&str]) -> Fault<'_, 'a> {
        if keys.iter().any(|key| self.has(key)) {
            return self.nothing();
        }
        let demand = format!("it must have one of {}", keys.join(", "));
        self.report(Violation::new(Cause::Missing, self.path, self.value, demand)).advising("Set one of them.")
    }

    /// Reports a member that is not among `names`, which come from the places `lists`.
    pub fn require_listed(&mut self, key: &'static str, what: &str, names: &Names<'_>, lists: &[&'static str]) {
        let name = self.text(key);
        if !name.is_empty() && !names.contains(name) {
            let fault = self.must_be(key, format_args!("the name of {what}"), lists);
            // A search of a long list for each of many names would take quadratic time.
            match nearest(name, names.iter().copied().take(if names.len() <= 100 { 100 } else { 0 }), 2) {
                Some((_, name)) => fault.near(Json::Text(name)),
                None => fault.advising(format!("Declare {what} of that name, or remove this.")),
            };
        }
    }

    /// Reports each item of a list whose identity an earlier item has too. `same` says what the two share.
    pub fn unique<K: Hash + Eq>(&mut self, key: &'static str, same: &str, identity: impl Fn(Json<'a>) -> Option<K>) {
        self.within(key, &mut |list| list.unique_items(same, &identity));
    }

    /// Like [`Self::unique`], where the site is the list itself.
    pub fn unique_items<K: Hash + Eq>(&mut self, same: &str, identity: impl Fn(Json<'a>) -> Option<K>) {
        if self.value.items().len() < 2 {
            return;
        }
        let mut seen = HashSet::new();
        for (index, item) in self.value.items().iter().enumerate() {
            if identity(*item).is_some_and(|identity| !seen.insert(identity)) {
                self.step(Step::Index(index), *item, |item| _ = item.repeats(same));
            }
        }
    }

    /// Reports that an earlier item has the same something as this one.
    pub fn repeats(&mut self, same: &str) -> Fault<'_, 'a> {
        self.report(Violation::new(
            Cause::Repeat,
            self.path,
            self.value,
            format!("an earlier item has the same {same}"),
        ))
    }

    fn nothing(&self) -> Fault<'_, 'a> {
        Fault { base: self.path, violation: None }
    }
}

/// The names of the items of some lists.
pub(crate) type Names<'a> = HashSet<&'a str>;

/// Collects the `name` of each item of a list.
pub(crate) fn names_in(list: Json<'_>) -> impl Iterator<Item = &str> {
    list.items().iter().map(|item| item.get("name").text())
}

/// The violation that a check has just reported, if it has reported one.
pub(crate) struct Fault<'f, 'a> {
    base: &'f Path<'a>,
    violation: Option<&'f mut Violation<'a>>,
}

impl<'a> Fault<'_, 'a> {
    fn change(mut self, change: impl FnOnce(&mut Violation<'a>)) -> Self {
        self.violation.as_deref_mut().map(change);
        self
    }

    /// Names other members that the check has read, as a placeholder or a patch there may undo the violation.
    pub fn reading(self, others: &[&'static str]) -> Self {
        let base = self.base;
        self.change(|violation| violation.also_reads.extend(others.iter().map(|key| place(base, key))))
    }

    /// Says that the fault is in the key, which could be mended by a text that passes this test.
    pub fn about_key(self, holds: fn(&str) -> bool) -> Self {
        self.change(|violation| violation.form = Form::Key(holds))
    }

    pub fn advising(self, remedy: impl Into<Cow<'static, str>>) -> Self {
        self.change(|violation| violation.remedy = remedy.into())
    }

    pub fn near(self, valid: Json<'_>) -> Self {
        self.change(|violation| violation.nearest = Some(valid.to_string()))
    }

    pub fn only_in(self, releases: Versions) -> Self {
        self.change(|violation| violation.releases = releases)
    }
}
