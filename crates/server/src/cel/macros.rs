//! Expands the macros that Kubernetes has and the `cel` crate's parser lacks.

use cel::IdedExpr;
use cel::common::ast::operators::{ADD, CONDITIONAL, EQUALS, INDEX, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR};
use cel::common::ast::{CallExpr, Expr, operators::NOT_STRICTLY_FALSE};

use super::tree::{bind, boolean, call, fold, ident, int, list, method};

const TOTAL: &str = "#total";
const PAIR: &str = "#pair";

/// Expands a call of a macro. Returns `None` for any other call.
pub(super) fn expand(original: &CallExpr) -> Option<IdedExpr> {
    let target = original.target.as_deref()?;
    let name = original.func_name.as_str();
    match original.args.as_slice() {
        [item, body] => with_one_variable(name, target, variable(item)?, body),
        [key, value, body] => with_two_variables(name, target, [variable(key)?, variable(value)?], None, body),
        [key, value, filter, body] => {
            with_two_variables(name, target, [variable(key)?, variable(value)?], Some(filter), body)
        }
        _ => None,
    }
}

fn variable(argument: &IdedExpr) -> Option<&str> {
    if let Expr::Ident(name) = &argument.expr { Some(name) } else { None }
}

fn with_one_variable(name: &str, target: &IdedExpr, item: &str, body: &IdedExpr) -> Option<IdedExpr> {
    let input = || ident("#input");
    let result = match name {
        "optMap" | "optFlatMap" => {
            let mapped = bind(item, method("value", input(), []), body.clone());
            let mapped = if name == "optMap" { call("optional.of", [mapped]) } else { mapped };
            call(CONDITIONAL, [method("hasValue", input(), []), mapped, call("optional.none", [])])
        }
        "sortBy" => method("@sortByAssociatedKeys", input(), [collect(input(), item, None, body.clone())]),
        _ => return None,
    };
    Some(bind("#input", target.clone(), result))
}

fn with_two_variables(
    name: &str,
    target: &IdedExpr,
    [key, value]: [&str; 2],
    filter: Option<&IdedExpr>,
    body: &IdedExpr,
) -> Option<IdedExpr> {
    let part = |index| call(INDEX, [ident(PAIR), int(index)]);
    let bound = |body: &IdedExpr| bind(key, part(0), bind(value, part(1), body.clone()));
    let pairs = || call("#pairs", [target.clone()]);
    let total = || ident(TOTAL);
    let transformed = |item: &IdedExpr| collect(pairs(), PAIR, filter.map(bound), bound(item));
    let parts = match (name, filter) {
        ("transformList", _) => return Some(transformed(body)),
        ("transformMap", _) => return Some(call("#mapOfPairs", [transformed(&list([ident(key), body.clone()]))])),
        ("transformMapEntry", _) => return Some(call("#mergedMaps", [transformed(body)])),
        ("all", None) => {
            [boolean(true), call(NOT_STRICTLY_FALSE, [total()]), call(LOGICAL_AND, [total(), bound(body)]), total()]
        }
        ("exists", None) => {
            let condition = call(NOT_STRICTLY_FALSE, [call(LOGICAL_NOT, [total()])]);
            [boolean(false), condition, call(LOGICAL_OR, [total(), bound(body)]), total()]
        }
        ("existsOne" | "exists_one", None) => {
            let step = call(CONDITIONAL, [bound(body), call(ADD, [total(), int(1)]), total()]);
            [int(0), boolean(true), step, call(EQUALS, [total(), int(1)])]
        }
        _ => return None,
    };
    Some(fold(pairs(), PAIR, TOTAL, parts))
}

/// Builds a loop that collects `element` for each item that passes the filter.
fn collect(range: IdedExpr, item: &str, filter: Option<IdedExpr>, element: IdedExpr) -> IdedExpr {
    let append = call(ADD, [ident(TOTAL), list([element])]);
    let step = match filter {
        Some(filter) => call(CONDITIONAL, [filter, append, ident(TOTAL)]),
        None => append,
    };
    fold(range, item, TOTAL, [list([]), boolean(true), step, ident(TOTAL)])
}
