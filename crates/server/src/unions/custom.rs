//! Finds a member of a custom resource that `oneOf` or a CEL rule forbids together with a newly added one.

use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::{Path, Step};

use super::clash::Clash;
use crate::cel::{self, Evaluator, OldSelf, Operands};
use crate::origin::Origin;
use crate::shape::{RESOURCE_MEMBERS, Shape};
use crate::validation::{self, Cause};

/// The most objects, and the most members of one, that are tried. Each try may evaluate several rules.
const MOST_TRIED: usize = 8;

/// An object in a custom resource that has gained a member, and kept another.
pub struct Growth<'a> {
    /// The path of the object.
    pub path: Path<'a>,
    gained: Vec<&'a str>,
    kept: Vec<&'a str>,
}

/// Finds the objects that gain a member and keep another. This needs no schema, so a write that has none needs no
/// look-up of its CRD.
pub fn growths<'a>(old: Json<'a>, new: Json<'a>) -> Vec<Growth<'a>> {
    let mut found = Vec::new();
    for (key, old, new) in zip_members(old, new).filter(|(key, ..)| *key != "status" && !RESOURCE_MEMBERS.contains(key))
    {
        collect(&mut Path(vec![Step::Key(key)]), old, new, &mut found);
    }
    found
}

fn collect<'a>(path: &mut Path<'a>, old: Json<'a>, new: Json<'a>, found: &mut Vec<Growth<'a>>) {
    if found.len() >= MOST_TRIED || !old.is_set() || old.is_plainly_equal(new) {
        return;
    }
    if old.items().len() == new.items().len() {
        for (index, (old, new)) in old.items().iter().zip(new.items()).enumerate() {
            path.within(Step::Index(index), |path| collect(path, *old, *new, found));
        }
    }
    let gained: Vec<_> = zip_members(old, new).filter(|(_, old, _)| !old.is_set()).map(|(key, ..)| key).collect();
    if !gained.is_empty() {
        let kept: Vec<_> =
            zip_members(old, new).filter(|(_, old, new)| old.is_plainly_equal(*new)).map(|(key, ..)| key).collect();
        found.extend((!kept.is_empty()).then(|| Growth { path: path.clone(), gained, kept }));
    }
    for (key, old, new) in zip_members(old, new) {
        path.within(Step::Key(key), |path| collect(path, old, new, found));
    }
}

impl<'a> Growth<'a> {
    /// Returns a clash if a constraint fails, but would hold without one of the kept members.
    pub fn clash(&self, arena: &'a Arena, root: Shape<'a>, object: Json<'a>, origin: Origin) -> Option<Clash<'a>> {
        let shape = root.at(&self.path);
        let value = self.path.find(object);
        let (kept, gained) =
            self.by_one_of(arena, shape, value, origin).or_else(|| self.by_rule(arena, shape, value, origin))?;
        let members = [kept, gained].map(|member| self.path.join(&[Step::Key(member)]));
        Some(Clash::Members { holder: self.path.clone(), members, allows_neither: false })
    }

    fn by_one_of(
        &self,
        arena: &'a Arena,
        shape: Shape<'a>,
        value: Json<'a>,
        origin: Origin,
    ) -> Option<(&'a str, &'a str)> {
        let alternatives = Some(shape.keyword("oneOf")).filter(|alternatives| alternatives.is_set())?;
        let violations =
            |value| validation::of_value(Shape::of_schema(arena.map([("oneOf", alternatives)])), value, origin);
        let named = |members: &[&'a str]| {
            members
                .iter()
                .copied()
                .filter(|member| alternatives.may_mention(member))
                .take(MOST_TRIED)
                .collect::<Vec<_>>()
        };
        let gained = *named(&self.gained).first()?;
        violations(value).first().filter(|violation| violation.cause == Cause::Value)?;
        let kept =
            named(&self.kept).into_iter().find(|kept| violations(arena.with(value, kept, Json::Null)).is_empty())?;
        Some((kept, gained))
    }

    fn by_rule(
        &self,
        arena: &'a Arena,
        shape: Shape<'a>,
        value: Json<'a>,
        origin: Origin,
    ) -> Option<(&'a str, &'a str)> {
        let sources = shape.keyword("x-kubernetes-validations").items().iter().map(|rule| rule.get("rule").text());
        let mut evaluator = None;
        sources.filter(|source| source.contains("has(") && !source.contains("oldSelf")).find_map(|source| {
            let read = cel::members_read(source)?;
            let value = cel::only_members(arena, value, &read);
            let gained = self.gained.iter().copied().find(|gained| value.get(gained).is_set())?;
            let suspects: Vec<_> =
                self.kept.iter().copied().filter(|kept| value.get(kept).is_set()).take(MOST_TRIED).collect();
            suspects.first()?;
            let program = evaluator.get_or_insert_with(|| Evaluator::new(origin)).compile(source).ok()?;
            let holds = |value| program.holds(&Operands::new(shape, Json::Null, value).ok()?, OldSelf::Plain).ok();
            holds(value).filter(|holds| !holds)?;
            let kept = suspects.into_iter().find(|kept| holds(arena.with(value, kept, Json::Null)) == Some(true))?;
            Some((kept, gained))
        })
    }
}
