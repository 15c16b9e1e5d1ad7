//! Estimates the greatest cost of an expression, to the same unit as the server.

use std::ptr;

use super::checked::Checked;
use super::declared::REQUEST_BYTES;
use super::estimate::{Era, Estimate, Sizes};
use super::prices::{self, NEW_LIST, Operand, Size};
use super::signature::Price;
use super::trails::{Trail, Trails, step_into};
use super::tree::{Id, Literal, Loop, NO_ITEM, Node};
use super::types::{Contents, Declared, Type};

const NEW_MAP: u64 = 30;
const NEW_OBJECT: u64 = 40;

impl Checked {
    pub fn estimate<'s>(&'s self, sizes: Sizes<'s>, era: Era) -> Estimate<'s> {
        let mut estimator = Estimator {
            checked: self,
            sizes,
            era,
            known: vec![Known::default(); self.tree.nodes.len()],
            locals: Vec::new(),
            trails: Trails::default(),
            read: Vec::new(),
        };
        let cost = estimator.cost(self.tree.root());
        Estimate { cost, read: estimator.read, trails: estimator.trails }
    }
}

/// What is known of the value of a node or of a macro's variable.
#[derive(Clone, Copy, Default)]
struct Known {
    trail: Trail,
    size: Option<Size>,
    /// A variable's size, which counts only if neither the schema nor the type gives one.
    fallback: Option<Size>,
    /// The sizes of the keys and of the values, in a list or a map that the expression builds.
    entries: Option<[Size; 2]>,
}

struct Estimator<'s> {
    checked: &'s Checked,
    sizes: Sizes<'s>,
    era: Era,
    known: Vec<Known>,
    /// The variables of the enclosing macros, each with the node that it ranges over.
    locals: Vec<(&'s str, Known, Id)>,
    trails: Trails<'s>,
    read: Vec<(&'s Declared, Trail, &'static str)>,
}

fn either(a: Option<[Size; 2]>, b: Option<[Size; 2]>) -> Option<[Size; 2]> {
    a.zip(b).map(|([a_key, a_value], [b_key, b_value])| [a_key.or(b_key), a_value.or(b_value)])
}

impl<'s> Estimator<'s> {
    fn known(&self, id: Id) -> Known {
        self.known.get(id).copied().unwrap_or_default()
    }

    fn learn(&mut self, id: Id, change: impl FnOnce(&mut Known)) {
        self.known.get_mut(id).map(change);
    }

    fn entries(&self, id: Id) -> Option<[Size; 2]> {
        self.known(id).entries.filter(|_| self.era != Era::Of32)
    }

    fn step(&mut self, id: Id, from: Id, step: &'s str) {
        let trail = self.trails.extended(self.known(from).trail, step);
        self.learn(id, |known| known.trail = trail);
    }

    /// The size that the schema gives to the value at a trail, or at one `more` step if that is not empty.
    fn declared_size(&mut self, trail: Trail, more: &'static str) -> Option<Size> {
        let (variable, steps) = self.trails.steps(trail).split_first()?;
        let root = Some(self.sizes.root).filter(|_| self.sizes.variable.is_none_or(|name| name == *variable))?;
        let mut steps = steps.iter().chain([&more]).filter(|step| !step.is_empty());
        let declared = steps.try_fold(root, |whole, step| step_into(whole, step))?;
        if declared.limit.is_some() {
            self.read.push((declared, trail, more));
        }
        if self.era != Era::Since34 && matches!(declared.contents, Contents::Plain(Type::Dyn)) {
            return Some(Size::up_to(REQUEST_BYTES - 2));
        }
        let cap = self.sizes.caps.iter().find(|cap| ptr::eq(cap.declared, declared));
        Some(Size::up_to(
            cap.and_then(|cap| Some(cap.limit.given?.saturating_mul(cap.limit.unit))).unwrap_or(declared.most),
        ))
    }

    fn size(&mut self, id: Id) -> Option<Size> {
        let known = self.known(id);
        if known.size.is_some() {
            return known.size;
        }
        if let Some(size) = self.declared_size(known.trail, "") {
            if self.era != Era::Of32 {
                self.learn(id, |known| known.size = Some(size));
            }
            return Some(size);
        }
        let mut of = self.checked.type_of(id);
        while let Type::Optional(value) = of
            && self.era != Era::Of32
        {
            of = value;
        }
        of.is_scalar().then_some(Size::exactly(1)).or(known.fallback)
    }

    fn cost(&mut self, id: Id) -> u64 {
        match self.checked.tree.node(id) {
            Node::Literal(literal) => {
                let length = match literal {
                    Literal::Text(text) => text.chars().count(),
                    Literal::Bytes(length) => *length,
                    _ => 1,
                };
                self.learn(id, |known| known.size = Some(Size::exactly(length as u64)));
                0
            }
            Node::Name(name) => self.name(id, name),
            // A qualified name, such as that of a type, is one name to the server.
            Node::Select { .. } if matches!(self.checked.type_of(id), Type::Of(_)) => self.name(id, ""),
            Node::Select { operand, is_test: true, .. } => self.cost(*operand),
            Node::Select { operand, field, .. } => {
                let cost = self.cost(*operand);
                self.step(id, *operand, field);
                cost.saturating_add(matches!(self.checked.type_of(*operand), Type::Map(..) | Type::Object(_)).into())
            }
            Node::Call { function, operands, is_method } => self.call(id, function, operands, *is_method),
            Node::List { items, .. } => self.literal(id, NEW_LIST, items.iter().map(|item| (None, item.value))),
            Node::Map { entries, .. } => {
                self.literal(id, NEW_MAP, entries.iter().map(|(key, entry)| (Some(*key), entry.value)))
            }
            Node::Object { fields, .. } => {
                fields.iter().fold(NEW_OBJECT, |sum, (_, field)| sum.saturating_add(self.cost(field.value)))
            }
            Node::Loop(expanded) if expanded.item == NO_ITEM && self.era != Era::Of32 => self.binding(id, expanded),
            Node::Loop(expanded) => self.each(id, expanded),
        }
    }

    fn name(&mut self, id: Id, name: &'s str) -> u64 {
        match self.locals.iter().rfind(|(local, ..)| *local == name).copied() {
            Some((_, _, range)) if self.era == Era::Of32 => match self.checked.type_of(range) {
                Type::List(_) => self.step(id, range, "@items"),
                Type::Map(..) => self.step(id, range, "@keys"),
                _ => {}
            },
            Some((_, local, _)) => self.learn(id, |known| *known = local),
            None if name == "@result" => {}
            None => self.step(id, id, name),
        }
        1
    }

    fn literal(&mut self, id: Id, base: u64, entries: impl ExactSizeIterator<Item = (Option<Id>, Id)>) -> u64 {
        let (count, mut cost, mut sizes) = (entries.len() as u64, base, None);
        for (key, value) in entries {
            cost = key.into_iter().chain([value]).fold(cost, |sum, part| sum.saturating_add(self.cost(part)));
            let key = key.map_or(Some(Size::exactly(1)), |key| self.size(key));
            let own = Some([key, self.size(value)].map(|size| size.unwrap_or(Size::UNKNOWN)));
            sizes = either(sizes.or(own), own);
        }
        let empty = [Size::exactly((base == NEW_LIST).into()), Size::exactly(0)];
        self.learn(id, |known| (known.size, known.entries) = (Some(Size::exactly(count)), sizes.or(Some(empty))));
        cost
    }

    fn call(&mut self, id: Id, function: &str, ids: &[Id], is_method: bool) -> u64 {
        // The server looks at a method's arguments before its target, and asks for each size at once.
        let (target, arguments) = ids.split_at_checked(is_method.into()).unwrap_or_default();
        let costs: Vec<_> =
            arguments.iter().chain(target).map(|&operand| (self.cost(operand), self.size(operand)).0).collect();
        let of_operands = match (function, costs.as_slice()) {
            ("_?_:_", &[condition, then, otherwise]) => condition.saturating_add(then.max(otherwise)),
            _ => costs.iter().fold(0, |sum: u64, cost| sum.saturating_add(*cost)),
        };
        let reads_items =
            self.checked.signatures(id, function).any(|fit| matches!(fit.price, Price::Scanning | Price::Joining));
        let operands = ids.iter().map(|&operand| Operand {
            of: self.checked.type_of(operand),
            size: self.size(operand),
            item_size: reads_items.then(|| self.declared_size(self.known(operand).trail, "@items")).flatten(),
            number: self.checked.tree.int(operand),
        });
        let operands: Vec<_> = operands.collect();
        let (mut dearest, mut result) = (0, None::<Size>);
        for signature in self.checked.signatures(id, function) {
            let (cost, size) = prices::of_call(signature.price, &operands);
            dearest = dearest.max(cost);
            result = size.map(|size| result.map_or(size, |other| other.or(size))).or(result);
            let entries = match (signature.price, ids) {
                (Price::Index(step), &[whole, _]) => {
                    result = self.entries(whole).map(|[_, value]| value);
                    self.step(id, whole, step);
                    None
                }
                (Price::AsDyn, &[value]) if self.era != Era::Of32 => {
                    result = self.size(value);
                    self.entries(value)
                }
                (Price::Choice | Price::JoinedLists | Price::JoinedTexts, &[.., a, b]) => {
                    either(self.entries(a), self.entries(b))
                }
                _ => None,
            };
            self.learn(id, |known| known.entries = entries.or(known.entries));
            if result.is_none() && self.era != Era::Of32 {
                result = self.size(id);
            }
        }
        self.learn(id, |known| known.size = result.or(known.size));
        of_operands.saturating_add(dearest)
    }

    fn declare_total(&mut self, expanded: &'s Loop) {
        let total = Known { size: None, fallback: self.size(expanded.start), ..self.known(expanded.start) };
        self.locals.push((&expanded.total, total, expanded.start));
    }

    fn binding(&mut self, id: Id, expanded: &'s Loop) -> u64 {
        let start = self.cost(expanded.start);
        self.declare_total(expanded);
        let result = self.cost(expanded.result);
        self.locals.pop();
        let (size, entries) = (self.size(expanded.result), self.entries(expanded.result));
        self.learn(id, |known| (known.size, known.entries) = (size, entries));
        NEW_LIST.saturating_add(start).saturating_add(result)
    }

    fn declare_items(&mut self, Loop { range, item, value, .. }: &'s Loop) {
        let is_list = matches!(self.checked.type_of(*range), Type::List(_));
        let [keys, values] = self.entries(*range).map_or([None; 2], |entries| entries.map(Some));
        let variables = match (value, is_list) {
            _ if self.era == Era::Of32 => return self.locals.push((item, Known::default(), *range)),
            (None, true) => [Some((item, "@items", values)), None],
            (None, false) => [Some((item, "@keys", keys)), None],
            (Some(value), true) => [Some((item, "@indices", keys)), Some((value, "@items", values))],
            (Some(value), false) => [Some((item, "@keys", keys)), Some((value, "@values", values))],
        };
        for (name, step, fallback) in variables.into_iter().flatten() {
            let trail = self.trails.extended(self.known(*range).trail, step);
            self.locals.push((name, Known { trail, fallback, ..Known::default() }, *range));
        }
    }

    fn each(&mut self, id: Id, expanded: &'s Loop) -> u64 {
        let before = self.cost(expanded.range).saturating_add(self.cost(expanded.start));
        let outer = self.locals.len();
        if self.era != Era::Of32 {
            self.declare_total(expanded);
        }
        let with_total = self.locals.len();
        self.declare_items(expanded);
        let each = self.cost(expanded.condition).saturating_add(self.cost(expanded.step));
        self.locals.truncate(with_total);
        let after = self.cost(expanded.result);
        self.locals.truncate(outer);
        let count = self.size(expanded.range).unwrap_or(Size::UNKNOWN);
        let (size, entries) = match self.checked.tree.node(expanded.start) {
            Node::Literal(_) if self.era != Era::Of32 => (Size::exactly(1), None),
            _ => (count, self.entries(expanded.step)),
        };
        self.learn(id, |known| (known.size, known.entries) = (Some(size), entries));
        before.saturating_add(after).saturating_add(count.most.saturating_mul(each))
    }
}
