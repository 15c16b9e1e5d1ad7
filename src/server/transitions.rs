//! Walks a changed custom resource beside its stored self, and runs the CRD's rules over `oldSelf`.

use std::cell::LazyCell;

use crate::server::cel::{self, CelError, Evaluator, Operands, Program, Read};
use crate::server::shape::{ListType, Shape};
use crate::server::{compare, privacy};
use crate::value::budget;
use crate::value::json::{Arena, Json, zip_members};
use crate::value::pairing::pair_items_by;
use crate::value::path::{Path, Step};

/// What became of a rule.
pub(crate) enum Verdict<'v, 'a> {
    /// The server will refuse this change, for this reason.
    Refused {
        old: Json<'a>,
        new: Json<'a>,
        message: &'v str,
    },
    Unknown(CelError),
}

pub(crate) struct Walk<'w, 'a> {
    arena: &'a Arena,
    kind: &'a str,
    evaluator: Evaluator<'a>,
    found: &'w mut dyn FnMut(&Path<'a>, Verdict<'_, 'a>),
}

/// The rules on a node that mention `oldSelf`.
pub(crate) fn rules_of(shape: Shape<'_>) -> impl Iterator<Item = Json<'_>> {
    let rules = Some(shape.keyword("x-kubernetes-validations")).filter(|rules| rules.may_mention("oldSelf"));
    // The charge also covers the scan for the members that the rule reads.
    let is_transition = |source: &str| budget::charge_each(source.len() + 20, 100) && source.contains("oldSelf");
    rules.unwrap_or_default().items().iter().copied().filter(move |rule| is_transition(rule.get("rule").text()))
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(arena: &'a Arena, kind: &'a str, found: &'w mut dyn FnMut(&Path<'a>, Verdict<'_, 'a>)) -> Self {
        Self { arena, kind, evaluator: Evaluator::new(), found }
    }

    /// A rule whose values are as they were has no changed field to blame, and is not run.
    pub fn node(&mut self, path: &mut Path<'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>) {
        // To search a schema pays only if it is not much longer than the value.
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
            let (items, keys) = (shape.items(), shape.list_keys());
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
        // Sorted, as the members are.
        let changed = LazyCell::new(|| {
            let changed = zip_members(old, new).filter(|(key, old, new)| old != new && is_visible(key));
            changed.map(|member| member.0).collect::<Vec<_>>()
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
        let (arena, source) = (self.arena, rule.get("rule").text());
        let program = self.evaluator.compile(source)?;
        let [old, new] = held(arena, path, shape, &program, sent)?;
        let changed = program.changed_reads(old, new);
        if !program.reads_old || changed.is_empty() && old.is_set() {
            return Ok(());
        }
        let message = match program.holds(&Operands::new(shape, old, new)?, rule.get("optionalOldSelf").is_true()) {
            Ok(true) => return Ok(()),
            Ok(false) => {
                let is_public = !privacy::is_private(self.kind, path);
                self.evaluator
                    .message(rule, shape, |program| held(arena, path, shape, program, sent).ok().filter(|_| is_public))
            }
            Err(CelError::Fails(how)) => cel::failure_message(rule, how),
            Err(error) => return Err(error),
        };
        self.blame(path, shape, rule, &changed, [old, new], &message);
        Ok(())
    }

    /// Names the changed leaves among what the rule reads; with a `fieldPath`, those under it if there are any.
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
            let (mut at, before) = (path.join(&inner.0), leaves.len());
            if !read.is_presence {
                let old = cel::aligned(self.arena, shape.at(&inner), old, new);
                let mut keep = |path: &mut Path<'a>, old, new| leaves.push((path.join(&[]), old, new));
                compare::changes(&mut at, shape.at(&inner), old, new, &mut keep);
            }
            if leaves.len() == before && (read.is_presence || reads.len() == 1) {
                leaves.push((at, old, new));
            }
        }
        let focus = path.join(&cel::field_path(rule).0);
        if reads.iter().any(|read| read.keys.is_empty()) && leaves.iter().any(|leaf| leaf.0.0.starts_with(&focus.0)) {
            leaves.retain(|leaf| leaf.0.0.starts_with(&focus.0));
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

/// What an expression reads of the old and the new value, as the server would hold them.
fn held<'a>(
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
