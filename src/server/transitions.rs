//! Walks a changed custom resource beside its stored self, and runs the CRD's rules over `oldSelf`.

use crate::server::cel::{self, CelError, Evaluator, Program, Read};
use crate::server::compare;
use crate::server::privacy;
use crate::server::shape::{ListType, Shape};
use crate::value::json::{Arena, Json, zip_members};
use crate::value::pairing::pair_items_by;
use crate::value::path::{Path, Step};
use crate::value::pattern::{Pattern, Token};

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
pub(crate) fn rules_of(schema: Shape<'_>) -> impl Iterator<Item = Json<'_>> {
    let rules = Some(schema.keyword("x-kubernetes-validations")).filter(|rules| rules.may_mention("oldSelf"));
    rules.unwrap_or_default().items().iter().copied().filter(|rule| rule.get("rule").text().contains("oldSelf"))
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(arena: &'a Arena, kind: &'a str, found: &'w mut dyn FnMut(&Path<'a>, Verdict<'_, 'a>)) -> Self {
        Self { arena, kind, evaluator: Evaluator::new(), found }
    }

    /// A rule whose values are as they were has no changed field to blame, and is not run.
    pub fn node(&mut self, path: &mut Path<'a>, schema: Shape<'a>, old: Json<'a>, new: Json<'a>) {
        if !new.is_set()
            || !schema.schema().is_set()
            || old == new
            || schema.schema().source().is_some() && !schema.schema().may_mention("oldSelf")
        {
            return;
        }
        for rule in rules_of(schema).filter(|rule| old.is_set() || rule.get("optionalOldSelf").is_true()) {
            if let Err(error) = self.rule(path, schema, rule, old, new) {
                (self.found)(path, Verdict::Unknown(error));
            }
        }
        let arena = self.arena;
        let or_default =
            |schema: Shape<'a>, value: Option<Json<'a>>| value.unwrap_or_else(|| schema.default_value(arena));
        if schema.list_type() == ListType::Map {
            let (items, keys) = (schema.items(), schema.list_keys());
            let key = |item: Json<'a>, key| or_default(items.member(key).unwrap_or_default(), item.member(key));
            for (step, old, new) in
                pair_items_by(old, new, |_, item| keys.iter().map(|name| key(item, name)).collect::<Vec<_>>())
            {
                path.within(step, |path| self.node(path, items, old, new));
            }
        } else if new.is_map() {
            for (key, before, _) in zip_members(old, new).filter(|(_, before, after)| before != after) {
                let child = schema.member(key).unwrap_or_default();
                path.within(Step::Key(key), |path| self.node(path, child, before, or_default(child, new.member(key))));
            }
        }
    }

    fn rule(
        &mut self,
        path: &Path<'a>,
        schema: Shape<'a>,
        rule: Json<'a>,
        old: Json<'a>,
        new: Json<'a>,
    ) -> Result<(), CelError> {
        let source = rule.get("rule").text();
        let is_visible = |key| schema.member(key).is_some() || schema.keeps_unknown();
        let may_matter = |(key, old, new)| old != new && is_visible(key) && cel::may_read(source, key);
        if old.is_map() && !zip_members(old, new).any(may_matter) {
            return Ok(());
        }
        let program = self.evaluator.compile(source)?;
        let (stored_old, stored_new) =
            (self.operand(&program, path, schema, old)?, self.operand(&program, path, schema, new)?);
        let differs = |read: &&Read| {
            let [old, new] =
                [stored_old, stored_new].map(|value| read.keys.iter().fold(value, |value, key| value.get(key)));
            if read.is_presence { old.is_set() != new.is_set() } else { old != new }
        };
        let changed: Vec<&Read> = program.reads.iter().filter(differs).collect();
        if changed.is_empty() && old.is_set() {
            return Ok(());
        }
        let is_optional = rule.get("optionalOldSelf").is_true();
        let message = match program.run(schema, stored_old, stored_new, is_optional) {
            Ok(result) if result.is_true()? => return Ok(()),
            Ok(_) => self.message(path, schema, rule, old, new),
            // The server's own evaluation fails in the same way, and that refuses the write.
            Err(CelError::Fails(cause)) => format!("the rule {source} {cause}"),
            Err(error) => return Err(error),
        };
        self.blame(path, schema, rule, &changed, [stored_old, stored_new], &message);
        Ok(())
    }

    /// What a program reads of `self` or `oldSelf`, as the server would hold it.
    fn operand(
        &self,
        program: &Program,
        path: &Path<'a>,
        schema: Shape<'a>,
        value: Json<'a>,
    ) -> Result<Json<'a>, CelError> {
        let is_read = |key: &str| program.reads.iter().any(|read| read.keys.first().is_none_or(|first| first == key));
        let only_read =
            |map: Json<'a>| self.arena.map(map.members().iter().copied().filter(|member| is_read(member.0)));
        let (mut schema, mut value) = (schema, value);
        if value.is_map() {
            let node = self.arena.with(schema.schema(), "properties", only_read(schema.keyword("properties")));
            schema = if path.0.is_empty() { Shape::of_root_schema(node) } else { Shape::of_schema(node) };
            value = only_read(value);
        }
        if path.0.is_empty() {
            let visible =
                value.get("metadata").members().iter().filter(|member| matches!(member.0, "name" | "generateName"));
            value = self.arena.with(value, "metadata", self.arena.map(visible.copied()));
        }
        cel::pay_for_operand(value)?;
        Ok(schema.decoded(self.arena, value))
    }

    fn message(&mut self, path: &Path<'a>, schema: Shape<'a>, rule: Json<'a>, old: Json<'a>, new: Json<'a>) -> String {
        let computed = rule.get("messageExpression").as_text().and_then(|source| {
            let program = self.evaluator.compile(source).ok()?;
            let (old, new) =
                (self.operand(&program, path, schema, old).ok()?, self.operand(&program, path, schema, new).ok()?);
            let may_leak =
                privacy::is_private(self.kind, path) || privacy::holds_private(old) || privacy::holds_private(new);
            if may_leak {
                None
            } else {
                program.run(schema, old, new, rule.get("optionalOldSelf").is_true()).ok()?.into_text()
            }
        });
        let written = || rule.get("message").as_text().map(String::from);
        let message = computed.filter(|message| !message.trim().is_empty()).or_else(written);
        message.unwrap_or_else(|| format!("failed rule: {}", rule.get("rule").text()))
    }

    /// Names the changed leaves among what the rule reads; with a `fieldPath`, those under it if there are any.
    fn blame(
        &mut self,
        path: &Path<'a>,
        schema: Shape<'a>,
        rule: Json<'a>,
        reads: &[&Read],
        values: [Json<'a>; 2],
        message: &str,
    ) {
        let mut leaves = Vec::new();
        let is_under_another = |read: &Read| {
            reads.iter().any(|other| other.keys.len() < read.keys.len() && read.keys.starts_with(&other.keys))
        };
        for read in reads.iter().filter(|read| !is_under_another(read)) {
            let inner = Path(read.keys.iter().map(|key| Step::Key(self.arena.text(key))).collect());
            let [old, new] = values.map(|value| inner.find(value));
            let (mut at, before) = (path.join(&inner.0), leaves.len());
            if !read.is_presence {
                let old = cel::aligned(self.arena, schema.at(&inner), old, new);
                compare::changes(&mut at, schema.at(&inner), old, new, &mut |path, old, new| {
                    leaves.push((path.clone(), old, new))
                });
            }
            if leaves.len() == before && (read.is_presence || reads.len() == 1) {
                leaves.push((at, old, new));
            }
        }
        let field_path = Pattern::known(rule.get("fieldPath").text().trim_start_matches('.'));
        let keys = field_path
            .0
            .iter()
            .filter_map(|token| if let Token::Key(key) = token { Some(Step::Key(key)) } else { None });
        let focus = path.join(&keys.collect::<Vec<_>>());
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
