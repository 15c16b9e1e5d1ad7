//! The part of CEL that a shortcut knows, with every name resolved.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, operators};

use crate::cel::reads::unescape;

pub(super) enum Term {
    Bool(bool),
    Int(i64),
    Text(String),
    List(Vec<Term>),
    /// A variable, by its position among those in scope.
    Variable(usize),
    Select(Box<Term>, String),
    Has(Box<Term>, String),
    Not(Box<Term>),
    Size(Box<Term>),
    And(Box<Term>, Box<Term>),
    Or(Box<Term>, Box<Term>),
    Conditional(Box<[Term; 3]>),
    Binary(Binary, Box<[Term; 2]>),
    Loop(Box<Loop>),
    /// Anything else. A shortcut gives up if it gets here.
    Other,
}

/// An operator or a function that needs both of its operands.
#[derive(Clone, Copy)]
pub(super) enum Binary {
    Equal,
    Unequal,
    In,
    Index,
    Add,
    Matches,
    Comparison(fn(&i64, &i64) -> bool),
    Arithmetic(fn(i64, i64) -> Option<i64>),
    TextTest(fn(&str, &str) -> bool),
}

/// What a macro such as `all` expands to. `result` sees the accumulator, and `condition` and `step` also see the item.
pub(super) struct Loop {
    pub range: Term,
    pub start: Term,
    pub condition: Term,
    pub step: Term,
    pub result: Term,
}

impl Term {
    /// Translates an expression. `scope` has the names of its variables, with the innermost last.
    pub fn of(expression: &IdedExpr, scope: &[&str]) -> Self {
        match &expression.expr {
            Expr::Literal(LiteralValue::Boolean(value)) => Self::Bool(*value.inner()),
            Expr::Literal(LiteralValue::Int(number)) => Self::Int(*number.inner()),
            Expr::Literal(LiteralValue::String(text)) => Self::Text(text.inner().into()),
            Expr::List(list) if list.optional_indices.is_empty() => {
                Self::List(list.elements.iter().map(|element| Self::of(element, scope)).collect())
            }
            Expr::Ident(name) => scope.iter().rposition(|known| known == name).map_or(Self::Other, Self::Variable),
            Expr::Select(select) => {
                let term = if select.test { Self::Has } else { Self::Select };
                term(Box::new(Self::of(&select.operand, scope)), unescape(&select.field))
            }
            Expr::Call(call) => Self::of_call(call, scope),
            Expr::Comprehension(fold) if fold.iter_var2.is_none() => Self::Loop(Box::new(Loop::of(fold, scope))),
            _ => Self::Other,
        }
    }

    fn of_call(call: &CallExpr, scope: &[&str]) -> Self {
        let term = |operand| Self::of(operand, scope);
        let operands: Vec<_> = call.target.as_deref().into_iter().chain(&call.args).collect();
        match (call.func_name.as_str(), operands.as_slice()) {
            (operators::LOGICAL_NOT, &[operand]) => Self::Not(Box::new(term(operand))),
            // This differs from its operand only after an error, and a shortcut never goes on after one.
            (operators::NOT_STRICTLY_FALSE, &[operand]) => term(operand),
            ("size", &[operand]) => Self::Size(Box::new(term(operand))),
            (operators::LOGICAL_AND, &[left, right]) => Self::And(Box::new(term(left)), Box::new(term(right))),
            (operators::LOGICAL_OR, &[left, right]) => Self::Or(Box::new(term(left)), Box::new(term(right))),
            (operators::CONDITIONAL, &[test, then, otherwise]) => {
                Self::Conditional(Box::new([test, then, otherwise].map(term)))
            }
            (_, &[left, right]) => {
                Binary::of(call).map_or(Self::Other, |binary| Self::Binary(binary, Box::new([left, right].map(term))))
            }
            _ => Self::Other,
        }
    }
}

impl Binary {
    fn of(call: &CallExpr) -> Option<Self> {
        Some(match call.func_name.as_str() {
            operators::EQUALS => Self::Equal,
            operators::NOT_EQUALS => Self::Unequal,
            operators::IN => Self::In,
            operators::INDEX => Self::Index,
            operators::ADD => Self::Add,
            operators::SUBSTRACT => Self::Arithmetic(i64::checked_sub),
            operators::MULTIPLY => Self::Arithmetic(i64::checked_mul),
            operators::LESS => Self::Comparison(i64::lt),
            operators::LESS_EQUALS => Self::Comparison(i64::le),
            operators::GREATER => Self::Comparison(i64::gt),
            operators::GREATER_EQUALS => Self::Comparison(i64::ge),
            "matches" => Self::Matches,
            _ if call.target.is_none() => return None,
            "contains" => Self::TextTest(|text, part| text.contains(part)),
            "startsWith" => Self::TextTest(|text, part| text.starts_with(part)),
            "endsWith" => Self::TextTest(|text, part| text.ends_with(part)),
            _ => return None,
        })
    }
}

impl Loop {
    fn of(fold: &ComprehensionExpr, scope: &[&str]) -> Self {
        let after = [scope, &[&fold.accu_var]].concat();
        let inside = [after.as_slice(), &[&fold.iter_var]].concat();
        Self {
            range: Term::of(&fold.iter_range, scope),
            start: Term::of(&fold.accu_init, scope),
            condition: Term::of(&fold.loop_cond, &inside),
            step: Term::of(&fold.loop_step, &inside),
            result: Term::of(&fold.result, &after),
        }
    }
}
