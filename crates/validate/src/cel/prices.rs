//! The server's formulas for the greatest cost of one call, and for the size of its result.

use super::library::{NAMED_FORMAT, URL_NAME};
use super::signature::Price;
use super::types::Type;

/// The cost of reading one character, and that of each character of a pattern.
const READING: f64 = 0.1;
const PATTERN: f64 = 0.25;
pub(super) const NEW_LIST: u64 = 10;

/// The bounds of a length or a count.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub least: u64,
    pub most: u64,
}

impl Size {
    pub const UNKNOWN: Self = Self::up_to(u64::MAX);

    pub const fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    pub const fn exactly(size: u64) -> Self {
        Self { least: size, most: size }
    }

    pub fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    fn plus(self, other: Self) -> Self {
        Self { least: self.least.saturating_add(other.least), most: self.most.saturating_add(other.most) }
    }

    fn times(self, other: Self) -> Self {
        Self { least: self.least.saturating_mul(other.least), most: self.most.saturating_mul(other.most) }
    }

    fn at(self, rate: f64) -> u64 {
        (self.most as f64 * rate).ceil() as u64
    }
}

/// What the formulas need to know of an operand.
#[derive(Clone, Copy)]
pub(super) struct Operand<'t> {
    pub of: &'t Type,
    pub size: Option<Size>,
    /// The size of each item, if it is a list from the schema.
    pub item_size: Option<Size>,
    /// The value of an integer literal.
    pub number: Option<i64>,
}

/// Returns the cost of a call without that of its operands, and the size of its result if the formula gives one.
pub(super) fn of_call(price: Price, operands: &[Operand<'_>]) -> (u64, Option<Size>) {
    let size = |index: usize| operands.get(index).and_then(|operand| operand.size).unwrap_or(Size::UNKNOWN);
    let number = |index: usize| operands.get(index).and_then(|operand| operand.number);
    let count = |index: usize| number(index).map(|number| u64::try_from(number).unwrap_or(0));
    let (first, second) = (size(0), size(1));
    let item =
        operands.first().and_then(|list| Some((list.of.parts().next()?, list.item_size.unwrap_or(Size::UNKNOWN))));
    let matching = || first.plus(Size::exactly(1)).at(READING).saturating_mul(second.at(PATTERN));
    let comparison = || Size::up_to(first.most.min(second.most)).at(READING);
    let new_list = |size: Size, rate| (size.at(rate).saturating_add(1 + NEW_LIST), Some(size));
    match price {
        Price::Fixed(cost) => (cost, None),
        Price::AsDyn | Price::Index(_) => (1, None),
        Price::Choice => (0, Some(second.or(size(2)))),
        Price::Equality => (library_equality(operands).unwrap_or_else(comparison), None),
        Price::Comparison => (comparison(), None),
        Price::JoinedTexts => (first.plus(second).at(READING), Some(first.plus(second))),
        Price::JoinedLists => (1, Some(first.plus(second))),
        Price::Membership => (second.at(1.0), None),
        Price::Reading { operand, passes, more } => (size(operand).at(passes * READING).saturating_add(more), None),
        Price::Copying => (first.at(READING), Some(first)),
        Price::Encoding => (first.at(READING), Some(Size { most: first.most.wrapping_mul(4), ..first })),
        Price::Decoding => (first.at(READING), Some(Size { least: first.least / 4, ..first })),
        // The server lets these sizes overflow.
        Price::Quoting => {
            let quoted = Size { least: first.least.wrapping_add(2), most: first.most.wrapping_mul(2).wrapping_add(2) };
            (first.at(READING), Some(quoted))
        }
        Price::Substring => (first.at(READING).saturating_mul(second.at(READING)), None),
        Price::Matching => (matching(), None),
        Price::Finding => (matching(), Some(Size::up_to(first.most))),
        Price::Replacing => (first.at(2.0 * READING), Some(replaced(first, second, size(2)))),
        Price::Splitting => {
            (first.at(2.0 * READING), Some(Size::up_to(number(2).map_or(first.most, i64::cast_unsigned))))
        }
        Price::Joining => {
            let gaps = Size { least: first.least.saturating_sub(1), most: first.most.saturating_sub(1) };
            let separators = if operands.len() > 1 { second.times(gaps) } else { Size::exactly(0) };
            let joined = item.map_or(Size::exactly(0), |(_, item)| first.times(item)).plus(separators);
            (joined.at(READING), Some(joined))
        }
        Price::Validating => (Size::up_to(second.at(READING)).at(128.0 * PATTERN), None),
        Price::Scanning => match item {
            Some((Type::String | Type::Bytes, item)) => {
                (first.most.saturating_mul(item.at(READING).saturating_add(1)), None)
            }
            Some(_) => (first.most, None),
            None => (first.at(READING), None),
        },
        Price::SetComparison(passes) => (first.times(second).at(passes as f64).saturating_add(1), None),
        Price::Slicing => {
            new_list(Size::exactly(count(2).unwrap_or(first.most).wrapping_sub(count(1).unwrap_or(0))), 1.0)
        }
        Price::Counting => new_list(Size::exactly(count(0).unwrap_or(u64::MAX)), 1.0),
        Price::Reversing => new_list(first, 1.0),
        Price::Flattening => {
            new_list(first, if operands.len() > 1 { count(1).unwrap_or(u64::MAX) as f64 } else { 1.0 })
        }
        Price::Pairing(rate) => {
            new_list(size(operands.len().saturating_sub(1)).times(size(operands.len().saturating_sub(1))), rate)
        }
    }
}

/// `==` has its own prices for the types of Kubernetes' libraries, though `!=` does not.
fn library_equality(operands: &[Operand<'_>]) -> Option<u64> {
    let [left, right] = operands else { return None };
    match left.of {
        _ if left.of != right.of => None,
        Type::Library(NAMED_FORMAT) => Some(Size::up_to(64).at(READING)),
        Type::Library(URL_NAME) => Some(right.size.unwrap_or(Size::exactly(1)).at(READING)),
        Type::Library(_) => Some(1),
        _ => None,
    }
}

/// The size of a text after a part of it has been replaced everywhere.
fn replaced(text: Size, old: Size, new: Size) -> Size {
    let bound = |text: u64, old: u64, new: u64, is_unchanged: bool| match old {
        0 => text.saturating_add(1).saturating_mul(new).saturating_add(text),
        _ if is_unchanged => text,
        _ => ((text as f64 / old as f64).ceil() as u64).saturating_mul(new),
    };
    Size {
        least: bound(text.least, old.most, new.least, old.most <= new.least),
        most: bound(text.most, old.least, new.most, new.most <= old.least),
    }
}
