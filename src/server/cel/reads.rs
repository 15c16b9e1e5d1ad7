//! Which fields of `self` and `oldSelf` a rule reads: to skip it when they are unchanged, and to blame them if not.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};

use super::tree::children;
use crate::value::json::{Arena, Json};

/// A field, by its keys from the rule's node.
#[derive(PartialEq, Eq)]
pub(crate) struct Read {
    pub keys: Vec<String>,
    /// Only whether it is set.
    pub is_presence: bool,
}

/// The members of `self` and `oldSelf` that a rule may read, from its text alone. `None` if it may read any.
pub(crate) fn members_read(source: &str) -> Option<Vec<String>> {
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

/// An object with no other members than these. Any other value stays as it is.
pub(crate) fn only_members<'a, 'n>(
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

/// A field's name, from the form that Kubernetes gives it in CEL.
pub(super) fn unescape(name: &str) -> String {
    let mut field = String::new();
    let mut rest = name;
    while let Some((before, (escape, after))) = rest.split_once("__").and_then(|(a, b)| Some((a, b.split_once("__")?)))
    {
        let escapes = [("underscores", "__"), ("dot", "."), ("dash", "-"), ("slash", "/")];
        // Anything else between double underscores is a reserved word.
        field.extend([before, escapes.iter().find(|known| known.0 == escape).map_or(escape, |known| known.1)]);
        rest = after;
    }
    field + rest
}

pub(super) fn of(expression: &IdedExpr) -> Vec<Read> {
    let mut reads = Vec::new();
    collect(expression, false, &mut reads);
    let values: Vec<_> = reads.iter().filter(|read| !read.is_presence).map(|read| read.keys.clone()).collect();
    reads.retain(|read| !read.is_presence || !values.iter().any(|keys| read.keys.starts_with(keys)));
    reads
}

fn collect(expression: &IdedExpr, is_presence: bool, reads: &mut Vec<Read>) {
    if let Some(keys) = chain(expression) {
        let read =
            Read { keys, is_presence: is_presence || matches!(&expression.expr, Expr::Select(select) if select.test) };
        if !reads.contains(&read) {
            reads.push(read);
        }
        return;
    }
    let asks_presence = matches!(&expression.expr, Expr::Call(call) if call.func_name == "hasValue");
    children(expression).into_iter().for_each(|child| collect(child, asks_presence, reads));
}

/// The keys, if the expression only selects from `self` or `oldSelf`.
fn chain(expression: &IdedExpr) -> Option<Vec<String>> {
    let then = |keys: Vec<String>, field| Some([keys, vec![unescape(field)]].concat());
    match &expression.expr {
        Expr::Ident(name) => matches!(name.as_str(), "self" | "oldSelf").then(Vec::new),
        Expr::Select(select) => then(chain(&select.operand)?, &select.field),
        Expr::Call(call) => match (call.func_name.as_str(), &call.target, call.args.as_slice()) {
            (
                operators::OPT_SELECT,
                None,
                [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }],
            ) => then(chain(operand)?, field),
            ("value", Some(target), []) => chain(target),
            _ => None,
        },
        _ => None,
    }
}
