//! Equality as Kubernetes defines it in CEL: the left operand decides whether the order of a list matters.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use cel::common::types::{CelDouble, CelInt, CelMap, CelMapKey, CelOptional, CelString, CelUInt};
use cel::common::value::Val;

use super::budget::{self, BYTES_PER_UNIT};
use super::collection::{HIDDEN, Unordered, byte_length, items};
use super::error::Result;
use super::scalar::usable;

pub(super) fn equal<'v>(a: &(dyn Val + 'v), b: &(dyn Val + 'v)) -> Result<bool> {
    budget::charge(1 + byte_length(a) / BYTES_PER_UNIT)?;
    usable(a).and(usable(b))?;
    if let Some((left, right)) = items(a).zip(items(b)) {
        return match a.downcast_ref::<Unordered>() {
            _ if left.len() != right.len() => Ok(false),
            Some(_) => Ok(count_among(right, left)? == right.len()),
            None => all(left.iter().zip(right), |(a, b)| equal(a.as_ref(), b.as_ref())),
        };
    }
    if let Some((left, right)) = a.downcast_ref::<CelMap>().zip(b.downcast_ref::<CelMap>()) {
        let has_same = |key: &CelMapKey<'v>, a: &(dyn Val + 'v)| {
            // The server ignores a hidden field that only one side has.
            let hidden = key.inner().downcast_ref::<CelString>().and_then(|key| key.strip_prefix(HIDDEN));
            let is_ignored = || hidden.is_some_and(|name| !right.contains_key(&CelMapKey::from(name.to_owned())));
            right.get(key).map_or_else(|| Ok(is_ignored()), |b| equal(a, b.as_ref()))
        };
        return Ok(left.len() == right.len() && all(left.iter(), |(key, a)| has_same(key, a.as_ref()))?);
    }
    let content = |value| <dyn Val>::downcast_ref::<CelOptional>(value).and_then(CelOptional::option);
    match content(a).zip(content(b)) {
        Some((a, b)) => equal(a, b),
        None => Ok(a.equals(b)),
    }
}

pub(super) fn all<T>(values: impl IntoIterator<Item = T>, holds: impl Fn(T) -> Result<bool>) -> Result<bool> {
    values.into_iter().map(holds).find(|result| !matches!(result, Ok(true))).unwrap_or(Ok(true))
}

/// A hash index that finds an equal value without comparing every pair.
#[derive(Default)]
pub(super) struct Index<'b, 'v>(HashMap<u64, Vec<(usize, &'b (dyn Val + 'v))>>);

impl<'b, 'v> Index<'b, 'v> {
    pub fn add(&mut self, position: usize, value: &'b (dyn Val + 'v)) -> Result<()> {
        self.0.entry(fingerprint(value)?).or_default().push((position, value));
        Ok(())
    }

    pub fn position(&self, wanted: &(dyn Val + 'v)) -> Result<Option<usize>> {
        for (position, candidate) in self.0.get(&fingerprint(wanted)?).into_iter().flatten() {
            if equal(*candidate, wanted)? {
                return Ok(Some(*position));
            }
        }
        Ok(None)
    }
}

/// Counts the items of `wanted` that are in `list`.
pub(super) fn count_among<'v>(wanted: &[Box<dyn Val + 'v>], list: &[Box<dyn Val + 'v>]) -> Result<usize> {
    let mut index = Index::default();
    for (position, item) in list.iter().enumerate() {
        index.add(position, item.as_ref())?;
    }
    wanted.iter().try_fold(0, |count, item| Ok(count + usize::from(index.position(item.as_ref())?.is_some())))
}

/// Hashes a value so that equal values get the same hash, whatever their order or numeric type.
fn fingerprint(value: &dyn Val) -> Result<u64> {
    let text = value.downcast_ref::<CelString>().map_or("", CelString::inner);
    budget::charge(1 + text.len() / BYTES_PER_UNIT)?;
    let number = (value.downcast_ref::<CelInt>().map(|number| *number.inner()))
        .or_else(|| value.downcast_ref::<CelUInt>().map(|number| *number.inner() as i64))
        .or_else(|| value.downcast_ref::<CelDouble>().map(|number| *number.inner() as i64));
    let members = value.downcast_ref::<CelMap>().into_iter().flat_map(|map| map.values());
    let own = BuildHasherDefault::<DefaultHasher>::default().hash_one((text, number));
    items(value)
        .unwrap_or_default()
        .iter()
        .chain(members)
        .try_fold(own, |sum, part| Ok(sum.wrapping_add(fingerprint(part.as_ref())?)))
}
