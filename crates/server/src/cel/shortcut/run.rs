//! Evaluates a shortcut's terms. Everywhere here, `None` means that the shortcut gives up.

use write_guard_value::json::Json;

use super::term::{Binary, Loop, Term};
use super::value::{Subject, Value};
use crate::cel::budget::{self, BYTES_PER_UNIT};
use crate::patterns;

/// Longer work is left to the full evaluation, which knows when to stop.
const MOST_STEPS: usize = 100_000;

pub(super) fn is_true(term: &Term, own: &Subject<'_>) -> bool {
    let mut run = Run { own, loop_variables: Vec::new(), steps_left: MOST_STEPS };
    let result = run.test(term);
    let is_paid = budget::charge(budget::UNITS_PER_EVALUATION + MOST_STEPS - run.steps_left).is_ok();
    budget::start_evaluation();
    is_paid && result == Some(true)
}

struct Run<'t, 'a> {
    own: &'t Subject<'a>,
    loop_variables: Vec<Value<'t, 'a>>,
    steps_left: usize,
}

impl<'t, 'a: 't> Run<'t, 'a> {
    fn pay(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        Some(())
    }

    fn test(&mut self, term: &'t Term) -> Option<bool> {
        if let Value::Bool(result) = self.value(term)? { Some(result) } else { None }
    }

    fn value(&mut self, term: &'t Term) -> Option<Value<'t, 'a>> {
        self.pay(1)?;
        Some(match term {
            Term::Bool(value) => Value::Bool(*value),
            Term::Int(number) => Value::Int(*number),
            Term::Text(text) => Value::Text(text),
            Term::List(items) => Value::List(items.iter().map(|item| self.value(item)).collect::<Option<_>>()?),
            Term::Variable(0) => self.own.value.clone()?,
            Term::Variable(position) => self.loop_variables.get(position - 1)?.clone(),
            Term::Select(object, key) if matches!(**object, Term::Variable(0)) => self.own.member(key)?,
            Term::Select(object, key) => self.value(object)?.member(key)?,
            Term::Has(object, key) => Value::Bool(self.value(object)?.has(key)?),
            Term::Not(operand) => Value::Bool(!self.test(operand)?),
            Term::Size(operand) => Value::Int(self.value(operand)?.size()?.try_into().ok()?),
            Term::And(left, right) => Value::Bool(self.test(left)? && self.test(right)?),
            Term::Or(left, right) => Value::Bool(self.test(left)? || self.test(right)?),
            Term::Conditional(parts) => {
                let [test, then, otherwise] = &**parts;
                let chosen = if self.test(test)? { then } else { otherwise };
                self.value(chosen)?
            }
            Term::Binary(binary, operands) => self.binary(*binary, operands)?,
            Term::Loop(fold) => self.fold(fold)?,
            Term::Other => return None,
        })
    }

    fn binary(&mut self, binary: Binary, [left, right]: &'t [Term; 2]) -> Option<Value<'t, 'a>> {
        let left = self.value(left)?;
        if let Value::Text(text) = left {
            self.pay(text.len() / BYTES_PER_UNIT)?;
        }
        // A literal list is the usual right side of `in`, and need not be built.
        if let (Binary::In, Term::List(items)) = (binary, right) {
            let found = items.iter().try_fold(false, |found, item| Some(left.equals(&self.value(item)?)? || found));
            return found.map(Value::Bool);
        }
        Some(match (binary, &left, &self.value(right)?) {
            (Binary::Equal, left, right) => Value::Bool(left.equals(right)?),
            (Binary::Unequal, left, right) => Value::Bool(!left.equals(right)?),
            (Binary::In, Value::Text(key), map @ Value::Input(_, Json::Map(_))) => Value::Bool(map.has(key)?),
            (Binary::In, wanted, list) => {
                let count = list.element_count()?;
                self.pay(count)?;
                let is_at = |index| list.element(index)?.equals(wanted);
                Value::Bool((0..count).try_fold(false, |found, index| Some(is_at(index)? || found))?)
            }
            (Binary::Index, map, Value::Text(key)) => map.member(key)?,
            (Binary::Index, list @ (Value::List(_) | Value::Input(_, Json::List(_))), Value::Int(index)) => {
                list.element(usize::try_from(*index).ok()?)?
            }
            (Binary::Add, Value::Int(left), Value::Int(right)) => Value::Int(left.checked_add(*right)?),
            (Binary::Add, Value::List(left), Value::List(right)) => {
                self.pay(left.len() + right.len())?;
                Value::List(left.iter().chain(right.iter()).cloned().collect())
            }
            (Binary::Arithmetic(apply), Value::Int(left), Value::Int(right)) => Value::Int(apply(*left, *right)?),
            (Binary::Comparison(holds), Value::Int(left), Value::Int(right)) => Value::Bool(holds(left, right)),
            (Binary::TextTest(holds), Value::Text(text), Value::Text(part)) => Value::Bool(holds(text, part)),
            (Binary::Matches, Value::Text(text), Value::Text(pattern)) => {
                self.pay(pattern.len().saturating_mul(text.len() + 8) / 16)?;
                Value::Bool(patterns::is_match(pattern, text)?)
            }
            _ => return None,
        })
    }

    fn fold(&mut self, fold: &'t Loop) -> Option<Value<'t, 'a>> {
        let range = self.value(&fold.range)?;
        let mut total = self.value(&fold.start)?;
        let outer = self.loop_variables.len();
        for index in 0..range.element_count()? {
            self.loop_variables.extend([total.clone(), range.element(index)?]);
            let next = if self.test(&fold.condition)? { Some(self.value(&fold.step)?) } else { None };
            self.loop_variables.truncate(outer);
            let Some(next) = next else { break };
            total = next;
        }
        self.loop_variables.push(total);
        let result = self.value(&fold.result);
        self.loop_variables.truncate(outer);
        result
    }
}
