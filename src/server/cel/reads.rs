//! Which fields of `self` and `oldSelf` a rule reads: to skip it when they are unchanged, and to blame them if not.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators};

/// A field, by its keys from the rule's node.
#[derive(PartialEq, Eq)]
pub(crate) struct Read {
    pub keys: Vec<String>,
    /// Only whether it is set.
    pub is_presence: bool,
}

/// From the text alone: false only if the rule cannot read the member `key`.
pub(crate) fn may_read(source: &str, key: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    source.split("elf").skip(1).any(|after| {
        let Some(after) = after.strip_prefix(".?").or(after.strip_prefix('.')) else { return true };
        let (name, rest) =
            after.split_at_checked(after.find(|c| !is_name(c)).unwrap_or(after.len())).unwrap_or_default();
        name.is_empty() || rest.trim_start().starts_with('(') || unescape(name) == key
    })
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

pub(super) fn children(expression: &IdedExpr) -> Vec<&IdedExpr> {
    match &expression.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(fold) => {
            vec![&fold.iter_range, &fold.accu_init, &fold.loop_cond, &fold.loop_step, &fold.result]
        }
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => (map.entries.iter())
            .flat_map(|entry| {
                if let EntryExpr::MapEntry(entry) = &entry.expr { vec![&entry.key, &entry.value] } else { Vec::new() }
            })
            .collect(),
        Expr::Select(select) => vec![&select.operand],
        _ => Vec::new(),
    }
}
