//! Builds and walks the parser's expressions.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue};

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

pub(super) fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub(super) fn call(name: &str, args: impl Into<Vec<IdedExpr>>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: name.into(), target: None, args: args.into() }))
}

pub(super) fn method(name: &str, target: IdedExpr, args: impl Into<Vec<IdedExpr>>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: name.into(), target: Some(Box::new(target)), args: args.into() }))
}

pub(super) fn ident(name: &str) -> IdedExpr {
    node(Expr::Ident(name.into()))
}

pub(super) fn int(number: i64) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int(number.into())))
}

pub(super) fn boolean(value: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(value.into())))
}

pub(super) fn list(elements: impl Into<Vec<IdedExpr>>) -> IdedExpr {
    node(Expr::List(ListExpr::new(elements.into())))
}

pub(super) fn fold(range: IdedExpr, item: &str, total: &str, parts: [IdedExpr; 4]) -> IdedExpr {
    let [start, condition, step, result] = parts;
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: range,
        iter_var: item.into(),
        iter_var2: None,
        accu_var: total.into(),
        accu_init: start,
        loop_cond: condition,
        loop_step: step,
        result,
    })))
}

/// Builds an expression that evaluates `body` with `name` bound to `value`.
pub(super) fn bind(name: &str, value: IdedExpr, body: IdedExpr) -> IdedExpr {
    fold(list([]), "#unused", name, [value, boolean(false), ident(name), body])
}
