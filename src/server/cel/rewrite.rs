//! Rewrites a parsed rule: Kubernetes' escapes, equality and extra macros, and a charge wherever work can grow.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::operators::{
    ADD, CONDITIONAL, EQUALS, IN, INDEX, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, NOT_EQUALS, NOT_STRICTLY_FALSE,
    OPT_INDEX, OPT_SELECT,
};
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, SelectExpr};

use super::reads::{children, unescape};
use super::{CelError, MAX_DEPTH};

/// Prefixes of functions, which the parser takes for variables.
const NAMESPACES: [&str; 6] = ["optional", "sets", "strings", "lists", "math", "ip"];
/// Functions whose work can be the product of their arguments' sizes.
const QUADRATIC: [&str; 6] = ["replace", "join", "format", "distinct", "indexOf", "lastIndexOf"];

/// The expression to run, and the names of the functions that it calls.
pub(super) fn for_kubernetes(parsed: &IdedExpr) -> Result<(IdedExpr, BTreeSet<String>), CelError> {
    if !is_within(parsed, MAX_DEPTH) {
        return Err(CelError::Syntax);
    }
    let expression = rewrite(parsed.clone())?;
    let mut functions = BTreeSet::new();
    let mut pending = vec![&expression];
    while let Some(next) = pending.pop() {
        if let Expr::Call(call) = &next.expr {
            functions.insert(call.func_name.as_str());
        }
        pending.extend(children(next));
    }
    let is_named = |name: &&str| name.starts_with(|c: char| c.is_alphabetic() || c == '#');
    let functions = functions.into_iter().filter(is_named).map(String::from).collect();
    Ok((expression, functions))
}

fn is_within(expression: &IdedExpr, depth: u16) -> bool {
    depth > 0 && children(expression).into_iter().all(|child| is_within(child, depth - 1))
}

fn size(expression: &IdedExpr) -> i64 {
    children(expression).into_iter().map(size).sum::<i64>() + 1
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn call(name: &str, args: impl Into<Vec<IdedExpr>>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: name.into(), target: None, args: args.into() }))
}

fn method(name: &str, target: IdedExpr) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: name.into(), target: Some(Box::new(target)), args: Vec::new() }))
}

fn ident(name: &str) -> IdedExpr {
    node(Expr::Ident(name.into()))
}

fn int(number: i64) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int(number.into())))
}

fn boolean(value: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(value.into())))
}

fn list(elements: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::List(ListExpr::new(elements)))
}

/// Passes a value through one of the library's `#` functions. A literal needs none.
fn through(hook: &str, value: IdedExpr) -> IdedExpr {
    if matches!(value.expr, Expr::Literal(_)) && hook == "#plain" { value } else { call(hook, [value]) }
}

fn fold(range: IdedExpr, item: &str, total: &str, [start, condition, step, result]: [IdedExpr; 4]) -> IdedExpr {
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

/// `body`, with `name` standing for `value`.
fn bind(name: &str, value: IdedExpr, body: IdedExpr) -> IdedExpr {
    fold(list(Vec::new()), "#unused", name, [value, boolean(false), ident(name), body])
}

fn rewrite(expression: IdedExpr) -> Result<IdedExpr, CelError> {
    let weighed = |value| Ok(through("#weigh", rewrite(value)?));
    Ok(node(match expression.expr {
        Expr::Call(call) => return expand_macro(call).map_or_else(rewrite_call, rewrite),
        Expr::Select(select) => Expr::Select(SelectExpr {
            operand: Box::new(rewrite(*select.operand)?),
            field: unescape(&select.field),
            ..select
        }),
        Expr::Comprehension(fold) => {
            let steps = int(size(&fold.loop_step) + size(&fold.loop_cond));
            Expr::Comprehension(Box::new(ComprehensionExpr {
                iter_range: call("#loop", [through("#plain", rewrite(fold.iter_range)?), steps]),
                accu_init: weighed(fold.accu_init)?,
                loop_cond: rewrite(fold.loop_cond)?,
                loop_step: rewrite(fold.loop_step)?,
                result: rewrite(fold.result)?,
                ..*fold
            }))
        }
        Expr::List(list) => {
            Expr::List(ListExpr { elements: list.elements.into_iter().map(weighed).collect::<Result<_, _>>()?, ..list })
        }
        Expr::Map(mut map) => {
            for entry in &mut map.entries {
                let EntryExpr::MapEntry(entry) = &mut entry.expr else { return Err(CelError::Syntax) };
                entry.key = weighed(std::mem::take(&mut entry.key))?;
                entry.value = weighed(std::mem::take(&mut entry.value))?;
            }
            Expr::Map(map)
        }
        Expr::Struct(_) | Expr::Unspecified => return Err(CelError::Syntax),
        leaf => leaf,
    }))
}

fn rewrite_call(mut original: CallExpr) -> Result<IdedExpr, CelError> {
    if let Some(Expr::Ident(namespace)) = original.target.as_ref().map(|target| &target.expr)
        && NAMESPACES.contains(&namespace.as_str())
        && (namespace != "ip" || original.func_name == "isCanonical")
    {
        original =
            CallExpr { func_name: format!("{namespace}.{}", original.func_name), target: None, args: original.args };
    }
    let name = original.func_name.as_str();
    if let (OPT_SELECT, [_, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }]) =
        (name, original.args.as_mut_slice())
    {
        *field = unescape(field).into();
    }
    // The crate appends to a macro's result in place only if that step keeps its shape.
    let is_append = name == ADD
        && matches!(original.args.first().map(|arg| &arg.expr), Some(Expr::Ident(total)) if total.starts_with(['@', '#']));
    let hooks: &[&str] = match name {
        CONDITIONAL | LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | NOT_STRICTLY_FALSE | EQUALS | NOT_EQUALS | IN
        | OPT_SELECT => &[],
        _ if is_append => &[],
        INDEX | OPT_INDEX | "size" => &["#plain"],
        ADD | "value" | "orValue" | "or" | "optional.of" => &["#weigh"],
        _ if QUADRATIC.contains(&name) => &["#square", "#plain"],
        _ => &["#weigh", "#plain"],
    };
    let prepare = |value| Ok(hooks.iter().fold(rewrite(value)?, |value, hook| through(hook, value)));
    let target = original.target.map(|target| prepare(*target).map(Box::new)).transpose()?;
    let args = original.args.into_iter().map(prepare).collect::<Result<Vec<_>, CelError>>()?;
    let as_is = |args| node(Expr::Call(CallExpr { func_name: name.into(), target, args }));
    Ok(match name {
        EQUALS => call("#equal", args),
        NOT_EQUALS => call(LOGICAL_NOT, [call("#equal", args)]),
        IN => call("#in", args),
        OPT_SELECT | OPT_INDEX | "split" => through("#weigh", as_is(args)),
        _ => as_is(args),
    })
}

/// The macros that Kubernetes has and this parser lacks. Any other call comes back as the error.
fn expand_macro(original: CallExpr) -> Result<IdedExpr, CallExpr> {
    let variable = |index: usize| match original.args.get(index).map(|arg| &arg.expr) {
        Some(Expr::Ident(name)) => Some(name.as_str()),
        _ => None,
    };
    let expand = || {
        let (target, first, body) = (original.target.as_deref()?, variable(0)?, original.args.last()?);
        if let (name @ ("optMap" | "optFlatMap"), 2) = (original.func_name.as_str(), original.args.len()) {
            let mapped = bind(first, method("value", ident("#optional")), body.clone());
            let mapped = if name == "optMap" { call("optional.of", [mapped]) } else { mapped };
            let choice = call(CONDITIONAL, [method("hasValue", ident("#optional")), mapped, call("optional.none", [])]);
            return Some(bind("#optional", target.clone(), choice));
        }
        let second = variable(1).filter(|_| original.args.len() == 3)?;
        let part = |index| call(INDEX, [ident("#pair"), int(index)]);
        let (body, total) = (|| bind(first, part(0), bind(second, part(1), body.clone())), || ident("#total"));
        let parts = match original.func_name.as_str() {
            "all" => {
                [boolean(true), call(NOT_STRICTLY_FALSE, [total()]), call(LOGICAL_AND, [total(), body()]), total()]
            }
            "exists" => {
                let goes_on = call(NOT_STRICTLY_FALSE, [call(LOGICAL_NOT, [total()])]);
                [boolean(false), goes_on, call(LOGICAL_OR, [total(), body()]), total()]
            }
            "existsOne" | "exists_one" => {
                let step = call(CONDITIONAL, [body(), call(ADD, [total(), int(1)]), total()]);
                [int(0), boolean(true), step, call(EQUALS, [total(), int(1)])]
            }
            _ => return None,
        };
        Some(fold(call("#pairs", [target.clone()]), "#pair", "#total", parts))
    };
    expand().ok_or(original)
}
