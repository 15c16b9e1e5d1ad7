//! Evaluates the CEL rules of a CRD's schema, except for the transitions that the `immutable-field` rule reports.

use std::cell::LazyCell;
use std::rc::Rc;

use write_guard_server::cel::{self, CelError, Evaluator, OldSelf, Operands, Program, Shortcut};
use write_guard_server::origin::Origin;
use write_guard_server::privacy;
use write_guard_server::shape::Shape;
use write_guard_server::validation::correlation::{is_unchanged, member_schema, old_items};
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};
use write_guard_value::text::shorten;

pub(super) struct Rules<'a> {
    arena: &'a Arena,
    kind: &'a str,
    evaluator: Evaluator<'a>,
    /// Values at fewer steps from the root than this count as changed.
    changed_depth: usize,
    path: Path<'a>,
    pub found: Vec<Violation<'a>>,
}

/// A value with its shape, and the stored value that corresponds to it.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub shape: Shape<'a>,
    pub old: Option<Json<'a>>,
    pub new: Json<'a>,
}

impl<'a> Place<'a> {
    /// Returns the old and the new value without the members that none of these programs reads.
    fn read_by<'p>(self, arena: &'a Arena, programs: impl Iterator<Item = &'p Program> + Clone) -> [Json<'a>; 2] {
        let values =
            [self.old.filter(|_| programs.clone().any(|program| program.reads_old)).unwrap_or_default(), self.new];
        if programs.clone().any(|program| program.members.is_none()) {
            return values;
        }
        let members = programs.flat_map(|program| program.members.iter().flatten());
        values.map(|value| cel::only_members(arena, value, members.clone()))
    }
}

impl<'a> Rules<'a> {
    pub fn new(arena: &'a Arena, kind: &'a str, changed_depth: usize) -> Self {
        Self {
            arena,
            kind,
            evaluator: Evaluator::new(Origin::Forecast),
            changed_depth,
            path: Path::default(),
            found: Vec::new(),
        }
    }

    /// Evaluates the rules at this place and under it. `outer` is the nearest enclosing place that has a stored value,
    /// with its depth. A failed rule is ratcheted if that place is unchanged.
    pub fn node(&mut self, here: Place<'a>, outer: Option<(usize, Place<'a>)>) {
        let Place { shape, old, new } = here;
        let ratchet = old.map(|_| (self.path.0.len(), here)).or(outer);
        if new.is_set() && shape.keyword("x-kubernetes-validations").is_set() {
            self.rules(here, ratchet);
        }
        for &(key, new) in new.members() {
            let Some(shape) = member_schema(shape, key) else { continue };
            self.path.0.push(Step::Key(key));
            self.node(Place { shape, old: old.and_then(|old| old.member(key)), new }, ratchet);
            self.path.0.pop();
        }
        for (index, (item, old)) in new.items().iter().zip(old_items(shape, old, new)).enumerate() {
            self.path.0.push(Step::Index(index));
            self.node(Place { shape: shape.items(), old, new: *item }, ratchet);
            self.path.0.pop();
        }
    }

    fn rules(&mut self, here: Place<'a>, ratchet: Option<(usize, Place<'a>)>) {
        let arena = self.arena;
        let rules = here.shape.keyword("x-kubernetes-validations").items();
        let shortcut = Shortcut::new(here.shape, here.new);
        let rules: Vec<_> = rules.iter().copied().filter(|rule| !shortcut.proves(rule.get("rule").text())).collect();
        let programs: Vec<_> = rules.iter().map(|rule| self.evaluator.compile(rule.get("rule").text())).collect();
        let operands = LazyCell::new(|| {
            let [old, new] = here.read_by(arena, programs.iter().flatten().map(Rc::as_ref));
            Operands::new(here.shape, old, new)
        });
        for (&rule, program) in rules.iter().zip(&programs) {
            let operands = || operands.as_ref().map_err(Clone::clone);
            let (cause, demand) = match self.passes(rule, program, here, ratchet, operands) {
                Ok(true) => continue,
                Ok(false) => {
                    let is_public = !privacy::is_private(self.kind, &self.path);
                    let values = |program: &Program| is_public.then(|| here.read_by(arena, [program].into_iter()));
                    (Cause::Value, format!("the CRD says: {}", self.evaluator.message(rule, here.shape, values)))
                }
                Err(CelError::Fails(failure)) => (Cause::Value, cel::failure_message(rule, failure)),
                Err(error) => (Cause::Unknown, format!("a rule was not evaluated: {error}")),
            };
            let inner = cel::field_path(rule);
            let read = match program.as_ref().ok().and_then(|program| program.members.as_ref()) {
                Some(names) if here.new.is_map() => {
                    names.iter().map(|name| self.path.join(&[Step::Key(arena.text(name))])).collect()
                }
                _ => vec![self.path.clone()],
            };
            let violation = Violation::new(cause, &self.path.join(&inner.0), inner.find(here.new), demand);
            let source = rule.get("rule").text().split_whitespace().collect::<Vec<_>>().join(" ");
            let remedy = format!("Make this rule true: {}", shorten(&source, 200));
            self.found.push(violation.reading(read).advising(remedy));
        }
    }

    /// Whether the value passes the rule. A rule that does not apply, is ratcheted or is left to `immutable-field`
    /// passes.
    fn passes<'o>(
        &self,
        rule: Json<'a>,
        program: &Result<Rc<Program>, CelError>,
        here: Place<'a>,
        ratchet: Option<(usize, Place<'a>)>,
        operands: impl FnOnce() -> Result<&'o Operands, CelError>,
    ) -> Result<bool, CelError> {
        let source = rule.get("rule").text();
        let old_self = OldSelf::of(rule);
        let is_optional = old_self == OldSelf::Optional;
        let program = match program {
            Err(_) if source.contains("oldSelf") && !is_optional && here.old.is_none() => return Ok(true),
            compiled => compiled.as_ref().map_err(Clone::clone)?,
        };
        let is_due = match here.old.filter(|old| old.is_set()) {
            _ if !program.reads_old => true,
            Some(old) => program.changed_reads(old, here.new).is_empty(),
            None => is_optional && ratchet.is_none(),
        };
        let is_ratcheted = |(depth, place): (usize, Place<'a>)| {
            !program.reads_old && depth >= self.changed_depth && is_unchanged(place.shape, place.old, place.new)
        };
        Ok(!is_due || program.holds(operands()?, old_self)? || ratchet.is_some_and(is_ratcheted))
    }
}
