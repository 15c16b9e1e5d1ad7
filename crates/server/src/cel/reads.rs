//! Finds the fields of `self` and `oldSelf` that a rule reads. The rule can be skipped if they are unchanged, and they
//! are to blame if it fails.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};
use write_guard_value::json::{Arena, Json};

use super::tree::children;

/// A field that a rule reads.
#[derive(PartialEq, Eq)]
pub struct Read {
    /// The keys that lead to the field from the schema node that has the rule.
    pub keys: Vec<String>,
    /// Whether the rule only tests that the field is set, and does not read its value.
    pub(crate) is_presence: bool,
}

/// Finds the members of `self` and `oldSelf` that a rule may read, without parsing it. Returns `None` if it may read
/// any.
pub fn members_read(source: &str) -> Option<Vec<String>> {
    fn split_name(text: &str) -> (&str, &str) {
        let end = text.bytes().position(|c| !c.is_ascii_alphanumeric() && c != b'_').unwrap_or(text.len());
        text.split_at_checked(end).unwrap_or_default()
    }
    let (mut members, mut rest) = (Vec::new(), source);
    while let Some(start) = rest.bytes().position(|c| c.is_ascii_alphabetic() || c == b'_') {
        let name;
        (name, rest) = split_name(rest.get(start..)?);
        if matches!(name, "self" | "oldSelf") {
            let member;
            (member, rest) = split_name(rest.strip_prefix(".?").or(rest.strip_prefix('.'))?);
            // A comment could stand between a method's name and its arguments.
            if member.is_empty() || rest.trim_start().starts_with('(') || rest.trim_start().starts_with("//") {
                return None;
            }
            members.push(unescape(member));
        }
    }
    Some(members)
}

/// Returns an object with only the named members. Any other value is returned unchanged.
pub fn only_members<'a, 'n>(
    arena: &'a Arena,
    object: Json<'a>,
    names: impl IntoIterator<Item = &'n String>,
) -> Json<'a> {
    let member = |name: &String| object.member(name).map(|value| (arena.text(name), value));
    if object.is_map() { arena.map(names.into_iter().filter_map(member)) } else { object }
}

pub(super) fn names_old(expression: &IdedExpr) -> bool {
    matches!(&expression.expr, Expr::Ident(name) if name == "oldSelf")
        || children(expression).into_iter().any(names_old)
}

/// Undoes the escaping that Kubernetes applies to a field's name in CEL, as in `x__dash__y`.
pub(super) fn unescape(name: &str) -> String {
    let mut field = String::new();
    let mut rest = name;
    while let Some((before, (escape, after))) = rest.split_once("__").and_then(|(a, b)| Some((a, b.split_once("__")?)))
    {
        let escapes = [("underscores", "__"), ("dot", "."), ("dash", "-"), ("slash", "/")];
        // Anything else between double underscores is a reserved word.
        let unescaped = escapes.iter().find(|(word, _)| *word == escape).map_or(escape, |&(_, text)| text);
        field.extend([before, unescaped]);
        rest = after;
    }
    field + rest
}

/// Finds the fields that an expression reads in any of these variables.
pub(super) fn of(expression: &IdedExpr, variables: &[&str]) -> Vec<Read> {
    let mut reads = Vec::new();
    collect(expression, variables, Usage::Value, &mut reads);
    let values: Vec<_> = reads.iter().filter(|read| !read.is_presence).map(|read| read.keys.clone()).collect();
    reads.retain(|read| !read.is_presence || !values.iter().any(|keys| read.keys.starts_with(keys)));
    reads
}

/// What the enclosing expression uses of a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Value,
    Presence,
}

fn collect(expression: &IdedExpr, variables: &[&str], usage: Usage, reads: &mut Vec<Read>) {
    if let Some(keys) = chain(expression, variables) {
        let is_has_macro = matches!(&expression.expr, Expr::Select(select) if select.test);
        let read = Read { keys, is_presence: usage == Usage::Presence || is_has_macro };
        if !reads.contains(&read) {
            reads.push(read);
        }
        return;
    }
    let asks_presence = matches!(&expression.expr, Expr::Call(call) if call.func_name == "hasValue");
    let usage = if asks_presence { Usage::Presence } else { Usage::Value };
    children(expression).into_iter().for_each(|child| collect(child, variables, usage, reads));
}

/// Returns the selected keys, if the expression is only a chain of selections from one of the variables.
fn chain(expression: &IdedExpr, variables: &[&str]) -> Option<Vec<String>> {
    let then = |keys: Vec<String>, field| Some([keys, vec![unescape(field)]].concat());
    match &expression.expr {
        Expr::Ident(name) => variables.contains(&name.as_str()).then(Vec::new),
        Expr::Select(select) => then(chain(&select.operand, variables)?, &select.field),
        Expr::Call(call) => match (call.func_name.as_str(), &call.target, call.args.as_slice()) {
            (
                operators::OPT_SELECT,
                None,
                [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }],
            ) => then(chain(operand, variables)?, field),
            ("value", Some(target), []) => chain(target, variables),
            _ => None,
        },
        _ => None,
    }
}
