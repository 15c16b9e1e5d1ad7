//! Walks a changed custom resource together with the stored one, and evaluates the CRD's transition rules: those that
//! read `oldSelf`.

use std::cell::LazyCell;

use write_guard_value::budget;
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::pairing::pair_items_by;
use write_guard_value::path::{Path, Step};

use crate::cel::{self, CelError, Evaluator, OldSelf, Operands, Program, Read};
use crate::origin::Origin;
use crate::shape::{ListType, Shape};
use crate::{compare, privacy};

/// The outcome of a transition rule that did not pass.
pub enum Verdict<'v, 'a> {
    /// The server will refuse this change.
    Refused {
        /// The stored value of the field that is to blame.
        old: Json<'a>,
        /// Its new value.
        new: Json<'a>,
        /// The reason that the server will give.
        message: &'v str,
    },
    /// The rule could not be evaluated.
    Unknown(CelError),
}

/// A walk over one object that evaluates its transition rules.
pub struct Walk<'w, 'a> {
    arena: &'a Arena,
    kind: &'a str,
    evaluator: Evaluator<'a>,
    found: &'w mut dyn FnMut(&Path<'a>, Verdict<'_, 'a>),
}

/// The rules on a node that mention `oldSelf`.
pub fn rules_of(shape: Shape<'_>) -> impl Iterator<Item = Json<'_>> {
    let rules = Some(shape.keyword("x-kubernetes-validations")).filter(|rules| rules.may_mention("oldSelf"));
    // The charge also covers the scan for the members that the rule reads.
    let is_transition = |source: &str| budget::charge_each(source.len() + 20, 100) && source.contains("oldSelf");
    rules.unwrap_or_default().items().iter().copied().filter(move |rule| is_transition(rule.get("rule").text()))
}

impl<'w, 'a> Walk<'w, 'a> {
    /// Prepares a walk over an object of `kind`. `found` receives each rule that does not pass, with the path to blame.
    pub fn new(
        arena: &'a Arena,
        kind: &'a str,
        origin: Origin,
        found: &'w mut dyn FnMut(&Path<'a>, Verdict<'_, 'a>),
    ) -> Self {
        Self { arena, kind, evaluator: Evaluator::new(origin), found }
    }

    /// Evaluates the rules at `path` and under it. A rule whose values are unchanged is skipped, because it has no
    /// changed field to blame.
    pub fn node(&mut self, path: &mut Path<'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>) {
        // Searching the schema for `oldSelf` saves time only if the schema is not much longer than the value.
        let is_short = || shape.schema().source().is_some_and(|text| text.len() / 8 <= new.text_length());
        let has_no_rules = || is_short() && !shape.schema().may_mention("oldSelf");
        if !new.is_set() || !shape.schema().is_set() || old == new || has_no_rules() {
            return;
        }
        self.rules(path, shape, old, new);
        let arena = self.arena;
        let or_default =
            |shape: Shape<'a>, value: Option<Json<'a>>| value.unwrap_or_else(|| shape.default_value(arena));
        if shape.list_type() == ListType::Map {
            let items = shape.items();
            let keys = shape.list_keys();
            let key = |item: Json<'a>, key| or_default(items.member(key).unwrap_or_default(), item.member(key));
            for (step, old, new) in
                pair_items_by(old, new, |_, item| keys.iter().map(|name| key(item, name)).collect::<Vec<_>>())
            {
                path.within(step, |path| self.node(path, items, old, new));
            }
        } else if new.is_map() {
            for (key, before, _) in zip_members(old, new).filter(|(_, before, after)| before != after) {
                let child = shape.member(key).unwrap_or_default();
                path.within(Step::Key(key), |path| self.node(path, child, before, or_default(child, new.member(key))));
            }
        }
    }

    fn rules(&mut self, path: &Path<'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>) {
        let is_visible = |key: &str| shape.member(key).is_some() || shape.keeps_unknown();
        // The changed keys are sorted, because an object's members are.
        let changed = LazyCell::new(|| {
            let changed = zip_members(old, new).filter(|(key, old, new)| old != new && is_visible(key));
            changed.map(|(key, ..)| key).collect::<Vec<_>>()
        });
        let may_matter = |source| match cel::members_read(source) {
            Some(members) => members.iter().any(|member| changed.binary_search(&member.as_str()).is_ok()),
            None => !changed.is_empty(),
        };
        for rule in rules_of(shape).filter(|rule| old.is_set() || rule.get("optionalOldSelf").is_true()) {
            if (!old.is_map() || may_matter(rule.get("rule").text()))
                && let Err(error) = self.rule(path, shape, rule, [old, new])
            {
                (self.found)(path, Verdict::Unknown(error));
            }
        }
    }

    fn rule(&mut self, path: &Path<'a>, shape: Shape<'a>, rule: Json<'a>, sent: [Json<'a>; 2]) -> Result<(), CelError> {
        let arena = self.arena;
        let source = rule.get("rule").text();
        let program = self.evaluator.compile(source)?;
        let [old, new] = decoded_reads(arena, path, shape, &program, sent)?;
        let changed = program.changed_reads(old, new);
        if !program.reads_old || changed.is_empty() && old.is_set() {
            return Ok(());
        }
        let message = match program.holds(&Operands::new(shape, old, new)?, OldSelf::of(rule)) {
            Ok(true) => return Ok(()),
            Ok(false) => {
                let is_public = !privacy::is_private(self.kind, path);
                self.evaluator.message(rule, shape, |program| {
                    decoded_reads(arena, path, shape, program, sent).ok().filter(|_| is_public)
                })
            }
            Err(CelError::Fails(failure)) => cel::failure_message(rule, failure),
            Err(error) => return Err(error),
        };
        self.blame(path, shape, rule, &changed, [old, new], &message);
        Ok(())
    }

    /// Reports the changed leaves among the fields that the rule reads. If the rule reads all of `self`, and some of
    /// them lie under its `fieldPath`, it reports only those.
    fn blame(
        &mut self,
        path: &Path<'a>,
        shape: Shape<'a>,
        rule: Json<'a>,
        reads: &[&Read],
        values: [Json<'a>; 2],
        message: &str,
    ) {
        let mut leaves = Vec::new();
        budget::charge_each(reads.len().saturating_pow(2), 50);
        let is_under_another = |read: &Read| {
            reads.iter().any(|other| other.keys.len() < read.keys.len() && read.keys.starts_with(&other.keys))
        };
        for read in reads.iter().filter(|read| !is_under_another(read)) {
            let inner = Path(read.keys.iter().map(|key| Step::Key(self.arena.text(key))).collect());
            let [old, new] = values.map(|value| inner.find(value));
            let mut at = path.join(&inner.0);
            let count_before = leaves.len();
            if !read.is_presence {
                let old = cel::aligned(self.arena, shape.at(&inner), old, new);
                let mut keep = |path: &mut Path<'a>, old, new| leaves.push((path.join(&[]), old, new));
                compare::changes(&mut at, shape.at(&inner), old, new, &mut keep);
            }
            if leaves.len() == count_before && (read.is_presence || reads.len() == 1) {
                leaves.push((at, old, new));
            }
        }
        let focus = path.join(&cel::field_path(rule).0);
        let is_in_focus = |(leaf, ..): &(Path<'a>, Json<'a>, Json<'a>)| leaf.0.starts_with(&focus.0);
        if reads.iter().any(|read| read.keys.is_empty()) && leaves.iter().any(is_in_focus) {
            leaves.retain(is_in_focus);
        }
        if leaves.is_empty() {
            let [old, new] = values;
            leaves.push((focus, old, new));
        }
        for (path, old, new) in leaves {
            (self.found)(&path, Verdict::Refused { old, new, message });
        }
    }
}

/// Returns the parts of the old and the new value that an expression reads, decoded as the server would decode them.
fn decoded_reads<'a>(
    arena: &'a Arena,
    path: &Path<'a>,
    mut shape: Shape<'a>,
    program: &Program,
    mut values: [Json<'a>; 2],
) -> Result<[Json<'a>; 2], CelError> {
    if let Some(members) = program.members.as_ref().filter(|_| values.iter().any(|value| value.is_map())) {
        // The defaults of the other members are not worth filling in.
        let node = arena.with(
            shape.schema(),
            "properties",
            cel::only_members(arena, shape.keyword("properties"), members.iter()),
        );
        shape = if path.0.is_empty() { Shape::of_root_schema(node) } else { Shape::of_schema(node) };
        values = values.map(|value| cel::only_members(arena, value, members.iter()));
    }
    values.into_iter().try_for_each(Operands::pay_for)?;
    Ok(values.map(|value| shape.decoded(arena, value)))
}
