//! Evaluates a shortcut's terms. Everywhere here, `None` means that the shortcut gives up.

use std::rc::Rc;

use write_guard_value::json::Json;

use super::term::{Binary, Loop, Term};
use crate::cel::budget::{self, BYTES_PER_UNIT};
use crate::cel::values::TYPED_FORMATS;
use crate::patterns;
use crate::shape::Shape;

/// Longer work is left to the full evaluation, which knows when to stop.
const MOST_STEPS: usize = 100_000;

#[derive(Clone)]
enum Value<'t, 'a> {
    Bool(bool),
    Int(i64),
    Text(&'t str),
    /// A list or an object of the input, with its shape.
    Input(Shape<'a>, Json<'a>),
    /// A list that the rule has built.
    List(Rc<[Value<'t, 'a>]>),
}

pub(super) fn is_true<'a>(term: &Term, shape: Shape<'a>, value: Json<'a>) -> bool {
    let Some(own) = Value::of(shape, value) else { return false };
    let mut run = Run { own, loop_variables: Vec::new(), steps_left: MOST_STEPS };
    let result = run.test(term);
    let is_paid = budget::charge(budget::UNITS_PER_EVALUATION + MOST_STEPS - run.steps_left).is_ok();
    budget::start_evaluation();
    is_paid && result == Some(true)
}

impl<'t, 'a: 't> Value<'t, 'a> {
    /// Takes only a value that is in CEL what it is in JSON.
    fn of(shape: Shape<'a>, value: Json<'a>) -> Option<Self> {
        match (value.read(), shape.keyword("type").text()) {
            (Json::Bool(value), "boolean" | "") => Some(Self::Bool(value)),
            (Json::Int(number), "integer" | "") => Some(Self::Int(number)),
            (Json::Text(text), "string" | "") if !TYPED_FORMATS.contains(&shape.keyword("format").text()) => {
                Some(Self::Text(text))
            }
            (read @ Json::List(_), "array" | "") | (read @ Json::Map(_), "object" | "") => {
                Some(Self::Input(shape, read))
            }
            _ => None,
        }
    }

    fn member(&self, key: &str) -> Option<Self> {
        let Self::Input(shape, object) = self else { return None };
        Self::of(shape.member(key)?, object.member(key)?)
    }

    fn has(&self, key: &str) -> Option<bool> {
        let Self::Input(shape, object @ Json::Map(_)) = self else { return None };
        // Whether a rule can see a null or an undeclared member depends on the schema.
        object
            .member(key)
            .map_or(Some(false), |member| (member.is_set() && shape.member(key).is_some()).then_some(true))
    }

    fn size(&self) -> Option<usize> {
        match self {
            Self::Text(text) if text.is_ascii() => Some(text.len()),
            Self::Input(_, Json::List(items)) => Some(items.len()),
            Self::Input(shape, Json::Map(members)) if is_map(*shape) => Some(members.len()),
            Self::List(items) => Some(items.len()),
            _ => None,
        }
    }

    /// What a loop visits at this position: a list's item, or a map's key.
    fn element(&self, index: usize) -> Option<Self> {
        match self {
            Self::Input(shape, Json::List(items)) => Self::of(shape.items(), *items.get(index)?),
            Self::Input(_, Json::Map(members)) => Some(Self::Text(members.get(index)?.0)),
            Self::List(items) => items.get(index).cloned(),
            _ => None,
        }
    }

    fn element_count(&self) -> Option<usize> {
        self.size().filter(|_| !matches!(self, Self::Text(_)))
    }

    fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => Some(left == right),
            (Self::Int(left), Self::Int(right)) => Some(left == right),
            (Self::Text(left), Self::Text(right)) => Some(left == right),
            _ => None,
        }
    }
}

/// Whether a rule sees every key of an object of this shape.
fn is_map(shape: Shape<'_>) -> bool {
    shape.keyword("additionalProperties").is_map() && !shape.keyword("properties").is_set()
}

struct Run<'t, 'a> {
    /// The value of `self`.
    own: Value<'t, 'a>,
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
            Term::Variable(0) => self.own.clone(),
            Term::Variable(position) => self.loop_variables.get(position - 1)?.clone(),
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
