//! Finds values that the server refuses to accept together, such as two sources for one volume.

mod clash;
pub mod custom;
mod table;

use rustc_hash::FxHashMap;
use write_guard_value::budget;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use self::table::{Constraint, Test};
use crate::defaults::is_schema;
use crate::shape::GoStruct;
use crate::shape::{ListType, Shape, Type};
use crate::versions::Versions;

pub use self::clash::Clash;

/// The most clashes that are reported for one object. More would tell nothing new, and finding the cause of each takes
/// a pass over its lists.
const MOST: usize = 100;

/// Where in an object to look for clashes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// In the whole object.
    Everywhere,
    /// Only where a merge can leave an old value behind, which excludes lists that are replaced as a whole.
    Merged,
}

/// Finds the clashes in a decoded object of a built-in kind. Parts whose text is the same in `stored` are skipped
/// without being parsed.
pub fn clashes<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    stored: Json<'a>,
    object: Json<'a>,
    scope: Scope,
) -> Vec<Clash<'a>> {
    let mut search = Search { arena, scope, path: Path::default(), found: Vec::new() };
    search.in_struct(shape, stored, object);
    search.found
}

/// The releases that validate a StatefulSet's templates. Older ones store it anyway, and then cannot create its pods.
pub const STATEFUL_SET_TEMPLATES: Versions = Versions::since(34);

/// The releases that refuse a clash at this path.
pub fn refusing_releases(root: Shape<'_>, path: &Path<'_>) -> Versions {
    let is_in_template = path.is_under("spec.template") || path.is_under("spec.volumeClaimTemplates");
    if root.go_struct() == GoStruct::AppsV1StatefulSet && is_in_template {
        STATEFUL_SET_TEMPLATES
    } else {
        Versions::ALL
    }
}

/// Whether a member is among those of which a built-in struct needs one.
pub fn is_needed_alternative(holder: Shape<'_>, key: &str) -> bool {
    let names_it =
        |constraint: &Constraint| matches!(constraint, Constraint::ExactlyOne(members) if members.contains(&key));
    table::constraints(holder.go_struct()).iter().any(names_it)
}

struct Search<'a> {
    arena: &'a Arena,
    scope: Scope,
    path: Path<'a>,
    found: Vec<Clash<'a>>,
}

impl<'a> Search<'a> {
    fn in_struct(&mut self, shape: Shape<'a>, stored: Json<'a>, value: Json<'a>) {
        if is_schema(shape) || self.found.len() >= MOST || !budget::charge_each(value.members().len(), 300) {
            return;
        }

        let (stored, value) = (stored.read(), value.read());
        for constraint in table::constraints(shape.go_struct()) {
            self.check(constraint, shape, stored, value);
        }
        for (key, member) in value.members() {
            let is_container = matches!(member, Json::Map(_) | Json::List(_) | Json::Unread(_));
            let is_settled = self.path.0.is_empty() && matches!(*key, "metadata" | "status");
            if !is_container || is_settled || member.is_plainly_equal(stored.get(key)) {
                continue;
            }
            let shape = shape.member(key).unwrap_or_default();
            self.path.0.push(Step::Key(key));
            match shape.value_type() {
                Type::Struct => self.in_struct(shape, stored.get(key), *member),
                Type::List => self.in_list(shape, stored.get(key), *member),
                _ => {}
            }
            self.path.0.pop();
        }
    }

    fn in_list(&mut self, shape: Shape<'a>, stored: Json<'a>, list: Json<'a>) {
        let is_in_scope = self.scope == Scope::Everywhere || shape.list_type() == ListType::Map;
        if !is_in_scope || shape.items().value_type() != Type::Struct {
            return;
        }
        // Items are compared by index. Even if the stored item is a different one, what the two share was accepted
        // before.
        let stored = stored.items().iter().copied().chain(std::iter::repeat(Json::Null));
        for (index, (item, stored)) in
            list.items().iter().zip(stored).enumerate().filter(|(_, (item, stored))| !item.is_plainly_equal(*stored))
        {
            self.path.0.push(Step::Index(index));
            self.in_struct(shape.items(), stored, *item);
            self.path.0.pop();
        }
    }

    fn check(&mut self, constraint: &'static Constraint, shape: Shape<'a>, stored: Json<'a>, value: Json<'a>) {
        match *constraint {
            Constraint::ExactlyOne(members) | Constraint::AtMostOne(members) => {
                let is_required = matches!(constraint, Constraint::ExactlyOne(_));
                let mut present = members.iter().copied().filter(|member| value.get(member).is_set());
                match present.next() {
                    Some(first) => present.for_each(|other| self.add_members(constraint, first, other)),
                    None if is_required => self.found.push(Clash::NoneSet { holder: self.path.clone(), members }),
                    None => {}
                }
            }
            Constraint::OneSource(others) => {
                let is_struct = |key| shape.member(key).is_some_and(|member| member.value_type() == Type::Struct);
                let present = value.members().iter().filter(|(_, member)| member.is_set()).map(|&(key, _)| key);
                let mut sources = present.filter(|key| is_struct(key) && !others.contains(key));
                if let Some(first) = sources.next() {
                    sources.for_each(|other| self.add_members(constraint, first, other));
                }
            }
            Constraint::Excludes((first, test), (second, other_test)) => {
                if passes(value.at(first), test) && passes(value.at(second), other_test) {
                    self.add_members(constraint, first, second);
                }
            }
            Constraint::Unique(lists, _)
                if lists.iter().all(|list| value.get(list).is_plainly_equal(stored.get(list))) => {}
            Constraint::Unique(maps, []) => self.shared_keys(value, maps),
            Constraint::Unique(lists, keys) => self.repeats(value, lists, keys),
            Constraint::Apart(ref first, second) => self.overlaps(value, first, second),
            Constraint::Named(list, key) => {
                let items = value.get(list).items();
                let nameless = items.iter().enumerate().filter(|(_, item)| items.len() > 1 && !item.get(key).is_set());
                for (index, _) in nameless.take(MOST) {
                    self.found
                        .push(Clash::MissingKey { item: self.path.join(&[Step::Key(list), Step::Index(index)]), key });
                }
            }
        }
    }

    fn add_members(&mut self, broken: &Constraint, first: &'a str, second: &'a str) {
        let allows_neither = matches!(broken, Constraint::AtMostOne(_));
        let members = [first, second].map(|member| self.path.join(&Path::of(member).0));
        self.found.push(Clash::Members { holder: self.path.clone(), members, allows_neither });
    }

    fn shared_keys(&mut self, value: Json<'a>, maps: &'static [&'static str]) {
        let [first, second] = *maps else { return };
        let shared = value.get(second).members().iter().filter(|(key, _)| value.get(first).get(key).is_set());
        for (key, _) in shared.take(MOST) {
            let items = [first, second].map(|map| self.path.join(&[Step::Key(map), Step::Key(key)]));
            self.found.push(Clash::Repeat { items, keys: &[] });
        }
    }

    fn overlaps(&mut self, value: Json<'a>, first: &'static (&str, &str), second: (&'static str, &str)) {
        let (first_list, first_key) = first;
        let (second_list, _) = second;
        let members = |(list, key)| value.get(list).items().iter().map(move |item| item.get(key)).zip(0..);
        let taken: FxHashMap<_, usize> = members(second).collect();
        if taken.is_empty() {
            return;
        }
        for (index, other) in
            members(*first).filter_map(|(member, index)| Some((index, *taken.get(&member)?))).take(MOST)
        {
            let items = [(second_list, other), (*first_list, index)]
                .map(|(list, index)| self.path.join(&[Step::Key(list), Step::Index(index)]));
            self.found.push(Clash::Repeat { items, keys: std::slice::from_ref(first_key) });
        }
    }

    fn repeats(&mut self, value: Json<'a>, lists: &'static [&'static str], keys: &'static [&'static str]) {
        let count: usize = lists.iter().map(|list| value.get(list).items().len()).sum();
        if count < 2 || !budget::charge_each(count, 500) {
            return;
        }
        let mut seen = FxHashMap::default();
        for list in lists {
            for (index, item) in value.get(list).items().iter().enumerate() {
                if keys.first().is_some_and(|key| item.get(key).is_zero()) || self.found.len() >= MOST {
                    continue;
                }
                let place = [Step::Key(list), Step::Index(index)];
                if let Some(earlier) = seen.insert(self.arena.list(keys.iter().map(|key| item.get(key))), place) {
                    self.found
                        .push(Clash::Repeat { items: [earlier, place].map(|place| self.path.join(&place)), keys });
                }
            }
        }
    }
}

fn passes(value: Json<'_>, test: Test) -> bool {
    match test {
        Test::Present => value.is_set(),
        Test::Switch(state) => value == Json::Bool(state),
        Test::Is(values) => values.contains(&value.text()),
        Test::IsNot(values) => !value.text().is_empty() && !values.contains(&value.text()),
    }
}
