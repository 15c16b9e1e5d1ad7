//! Finds the member of a custom resource that `oneOf` or a CEL rule will not let stand beside a new one.

use super::clash::Clash;
use crate::server::cel::{self, Evaluator, Operands};
use crate::server::shape::{RESOURCE_MEMBERS, Shape};
use crate::server::validation::{self, Cause};
use crate::value::json::{Arena, Json, zip_members};
use crate::value::path::{Path, Step};

/// Each struct that is tried may run several rules, several times.
const MOST_TRIED: usize = 8;

/// An object in a custom resource that has gained a member, and kept another.
pub(crate) struct Growth<'a> {
    pub path: Path<'a>,
    gained: Vec<&'a str>,
    kept: Vec<&'a str>,
}

/// Needs no schema, so that a write without any costs no look-up.
pub(crate) fn growths<'a>(old: Json<'a>, new: Json<'a>) -> Vec<Growth<'a>> {
    let mut found = Vec::new();
    for (key, old, new) in
        zip_members(old, new).filter(|member| member.0 != "status" && !RESOURCE_MEMBERS.contains(&member.0))
    {
        collect(&mut Path(vec![Step::Key(key)]), old, new, &mut found);
    }
    found
}

fn collect<'a>(path: &mut Path<'a>, old: Json<'a>, new: Json<'a>, found: &mut Vec<Growth<'a>>) {
    if found.len() >= MOST_TRIED || !old.is_set() || old.is_plainly(new) {
        return;
    }
    if old.items().len() == new.items().len() {
        for (index, (old, new)) in old.items().iter().zip(new.items()).enumerate() {
            path.within(Step::Index(index), |path| collect(path, *old, *new, found));
        }
    }
    let gained: Vec<_> = zip_members(old, new).filter(|member| !member.1.is_set()).map(|member| member.0).collect();
    if !gained.is_empty() {
        let kept: Vec<_> =
            zip_members(old, new).filter(|member| member.1.is_plainly(member.2)).map(|member| member.0).collect();
        found.extend((!kept.is_empty()).then(|| Growth { path: path.clone(), gained, kept }));
    }
    for (key, old, new) in zip_members(old, new) {
        path.within(Step::Key(key), |path| collect(path, old, new, found));
    }
}

impl<'a> Growth<'a> {
    /// A clash, if a constraint fails and would hold without one of the kept members.
    pub fn clash(&self, arena: &'a Arena, root: Shape<'a>, object: Json<'a>) -> Option<Clash<'a>> {
        let (shape, value) = (root.at(&self.path), self.path.find(object));
        let (kept, gained) = self.by_one_of(arena, shape, value).or_else(|| self.by_rule(arena, shape, value))?;
        let members = [kept, gained].map(|member| self.path.join(&[Step::Key(member)]));
        Some(Clash::Members { holder: self.path.clone(), members, may_be_bare: false })
    }

    fn by_one_of(&self, arena: &'a Arena, shape: Shape<'a>, value: Json<'a>) -> Option<(&'a str, &'a str)> {
        let alternatives = Some(shape.keyword("oneOf")).filter(|alternatives| alternatives.is_set())?;
        let violations = |value| validation::of_value(Shape::of_schema(arena.map([("oneOf", alternatives)])), value);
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

    fn by_rule(&self, arena: &'a Arena, shape: Shape<'a>, value: Json<'a>) -> Option<(&'a str, &'a str)> {
        let sources = shape.keyword("x-kubernetes-validations").items().iter().map(|rule| rule.get("rule").text());
        let mut evaluator = None;
        sources.filter(|source| source.contains("has(") && !source.contains("oldSelf")).find_map(|source| {
            let read = cel::members_read(source)?;
            let value = cel::only_members(arena, value, &read);
            let gained = self.gained.iter().copied().find(|gained| value.get(gained).is_set())?;
            let suspects: Vec<_> =
                self.kept.iter().copied().filter(|kept| value.get(kept).is_set()).take(MOST_TRIED).collect();
            suspects.first()?;
            let program = evaluator.get_or_insert_with(Evaluator::new).compile(source).ok()?;
            let holds = |value| program.holds(&Operands::new(shape, Json::Null, value).ok()?, false).ok();
            holds(value).filter(|holds| !holds)?;
            let kept = suspects.into_iter().find(|kept| holds(arena.with(value, kept, Json::Null)) == Some(true))?;
            Some((kept, gained))
        })
    }
}
