//! Rewrites a parsed rule to use Kubernetes' escapes, equality and macros, and to charge the budget wherever its work
//! can grow.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::operators::{
    ADD, CONDITIONAL, EQUALS, IN, INDEX, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, NOT_EQUALS, NOT_STRICTLY_FALSE,
    OPT_INDEX, OPT_SELECT,
};
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, SelectExpr};

use super::error::CelError;
use super::reads::unescape;
use super::tree::{call, children, int, method, node};
use super::{budget, library, macros};
use crate::formats;

/// The functions of the `cel` crate whose work can be the product of their arguments' sizes.
const QUADRATIC: [&str; 3] = ["format", "indexOf", "lastIndexOf"];

/// Returns the expression to evaluate, and the names of the functions that it calls.
pub(super) fn for_kubernetes(parsed: &IdedExpr) -> Result<(IdedExpr, BTreeSet<String>), CelError> {
    if !is_within(parsed, budget::limits().depth) {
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
    let is_named = |name: &&str| name.starts_with(char::is_alphabetic) || library::has(name);
    let functions = functions.into_iter().filter(is_named).map(String::from).collect();
    Ok((expression, functions))
}

fn is_within(expression: &IdedExpr, depth: u16) -> bool {
    depth > 0 && children(expression).into_iter().all(|child| is_within(child, depth - 1))
}

fn size(expression: &IdedExpr) -> i64 {
    children(expression).into_iter().map(size).sum::<i64>() + 1
}

/// Whether a rewritten expression yields a number or a boolean, or is a short literal. Such an expression is not
/// wrapped in a hook, which would have nothing to do and costs more than most steps.
fn is_trivial(expression: &IdedExpr) -> bool {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => text.len() < budget::BYTES_PER_UNIT,
        Expr::Literal(LiteralValue::Bytes(_)) => false,
        Expr::Literal(_) => true,
        Expr::Select(select) => select.test,
        Expr::Call(call) => match (call.func_name.as_str(), call.args.as_slice()) {
            (CONDITIONAL, [_, then, otherwise]) => is_trivial(then) && is_trivial(otherwise),
            // A sum of literals is no longer than the rule.
            (ADD, operands) => operands.iter().all(is_trivial),
            (name, _) => ["size", "#equal", "#in", LOGICAL_AND, LOGICAL_OR, LOGICAL_NOT].contains(&name),
        },
        _ => false,
    }
}

/// Passes a value through one of the library's `#` functions.
fn through(hook: &str, value: IdedExpr) -> IdedExpr {
    if is_trivial(&value) { value } else { call(hook, [value]) }
}

fn rewrite(expression: IdedExpr) -> Result<IdedExpr, CelError> {
    let weighed = |value| Ok(through("#weigh", rewrite(value)?));
    Ok(node(match expression.expr {
        Expr::Call(call) => return macros::expand(&call).map_or_else(|| rewrite_call(call), rewrite),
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
    // The parser takes the prefix of a function such as `sets.contains` for a variable.
    if let Some(Expr::Ident(prefix)) = original.target.as_ref().map(|target| &target.expr) {
        if prefix == "format" && original.args.is_empty() && formats::named(&original.func_name).is_some() {
            let name = node(Expr::Literal(LiteralValue::String(original.func_name.into())));
            return Ok(method("value", call("format.named", [name]), []));
        }
        let qualified = format!("{prefix}.{}", original.func_name);
        if library::has(&qualified) {
            original = CallExpr { func_name: qualified, target: None, args: original.args };
        }
    }
    let name = original.func_name.as_str();
    if let (OPT_SELECT, [_, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }]) =
        (name, original.args.as_mut_slice())
    {
        *field = unescape(field).into();
    }
    // The `cel` crate appends to a macro's result in place only if this step is left as it is.
    let is_accumulator = |arg: &IdedExpr| matches!(&arg.expr, Expr::Ident(total) if total.starts_with(['@', '#']));
    let is_append = name == ADD && original.args.first().is_some_and(is_accumulator);
    let hooks: &[&str] = match name {
        CONDITIONAL | LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | NOT_STRICTLY_FALSE | EQUALS | NOT_EQUALS | IN
        | OPT_SELECT => &[],
        _ if is_append => &[],
        INDEX | OPT_INDEX | "size" => &["#plain"],
        ADD | "value" | "orValue" | "or" | "optional.of" => &["#weigh"],
        _ if QUADRATIC.contains(&name) => &["#square", "#plain"],
        _ => &["#weighPlain"],
    };
    let prepare = |value| Ok(hooks.iter().fold(rewrite(value)?, |value, hook| through(hook, value)));
    let target = original.target.map(|target| prepare(*target).map(Box::new)).transpose()?;
    let args = original.args.into_iter().map(prepare).collect::<Result<Vec<_>, CelError>>()?;
    let as_is = |func_name: &str, args| node(Expr::Call(CallExpr { func_name: func_name.into(), target, args }));
    Ok(match name {
        // If one operand is trivial, this cannot be a union of sets.
        ADD if args.iter().any(is_trivial) => as_is(name, args),
        EQUALS => call("#equal", args),
        NOT_EQUALS => call(LOGICAL_NOT, [call("#equal", args)]),
        IN => call("#in", args),
        ADD if !is_append => call("#add", args),
        // The `cel` crate's own versions do not charge for what they build, and do not use Kubernetes' equality.
        "replace" | "join" | "distinct" => as_is(&format!("#{name}"), args),
        OPT_SELECT | OPT_INDEX | "split" => through("#weigh", as_is(name, args)),
        _ => as_is(name, args),
    })
}
