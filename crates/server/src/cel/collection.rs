//! Kubernetes' lists and objects as CEL values, and the cost of visiting a value.

use std::any::Any;
use std::sync::Arc;

use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString, Type};
use cel::common::value::{StaticVal, Val};

use super::budget;
use super::error::Result;
use super::scalar::{OTHER_TYPE, Scalar};

/// The prefix for the key of a null or undeclared field. Such a field counts in equality, but no rule can select it.
pub(super) const HIDDEN: char = '\0';

/// A set or a map list. It equals any list that has the same items, in any order.
#[derive(Debug)]
pub(super) struct Unordered {
    pub list: CelList<'static>,
    /// The members that identify an item. A set has none.
    pub keys: Arc<[String]>,
}

impl StaticVal for Unordered {}

impl Val for Unordered {
    fn get_type(&self) -> &Type {
        &OTHER_TYPE
    }

    fn cel_type() -> &'static Type {
        &OTHER_TYPE
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

    /// Rules never call this, because `rewrite` sends every comparison to the `equality` module.
    fn equals(&self, other: &dyn Val) -> bool {
        self.list.equals(other)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        let items: Vec<_> = self.list.iter().map(|item| item.clone_as_boxed()).collect();
        Box::new(Self { list: items.into(), keys: Arc::clone(&self.keys) })
    }
}

/// Returns the items of an ordinary or an unordered list.
pub(super) fn items<'b, 'v>(value: &'b (dyn Val + 'v)) -> Option<&'b [Box<dyn Val + 'v>]> {
    let unordered = || value.downcast_ref::<Unordered>().map(|unordered| unordered.list.inner());
    value.downcast_ref::<CelList>().map(CelList::inner).or_else(unordered)
}

pub(super) fn byte_length(value: &dyn Val) -> usize {
    match value.downcast_ref() {
        Some(Scalar::Url(url)) => url.byte_length(),
        _ => (value.downcast_ref::<CelString>().map(|text| text.len()))
            .or_else(|| value.downcast_ref::<CelBytes>().map(|bytes| bytes.len()))
            .unwrap_or(0),
    }
}

/// Charges for a value and everything in it, and returns the total.
pub(super) fn charge_for(value: &dyn Val, bytes_per_unit: usize) -> Result<usize> {
    let own = 1 + byte_length(value) / bytes_per_unit;
    budget::charge(own)?;
    let members = value
        .downcast_ref::<CelMap>()
        .into_iter()
        .flat_map(|map| map.iter())
        .flat_map(|(key, value)| [key.inner(), value.as_ref()]);
    let content = value.downcast_ref::<CelOptional>().and_then(CelOptional::option);
    let mut parts = items(value).unwrap_or_default().iter().map(Box::as_ref).chain(members).chain(content);
    parts.try_fold(own, |sum, part| Ok(sum + charge_for(part, bytes_per_unit)?))
}

/// Whether any part of a value does not match its schema.
pub(super) fn holds_invalid(value: &dyn Val) -> bool {
    let members = value.downcast_ref::<CelMap>().into_iter().flat_map(|map| map.values());
    let mut parts = items(value).unwrap_or_default().iter().chain(members);
    matches!(value.downcast_ref(), Some(Scalar::Invalid)) || parts.any(|part| holds_invalid(part.as_ref()))
}
