//! CEL functions for lists, sets and lists of optionals.

use std::cmp::Ordering;

use cel::common::types::CelOptional;
use cel::common::value::Val;

use super::declare::Form::{Global, Method};
use super::declare::{Args, Declaration, Returned, function, order};
use crate::cel::budget::{self, BYTES_PER_UNIT};
use crate::cel::collection::{charge_for, items};
use crate::cel::equality::{Index, count_among, equal};
use crate::cel::error::{Result, fails, mistyped};

type Item<'v> = Box<dyn Val + 'v>;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("sets.contains", Global(2), function!(|a| contains_all(a.list(0)?, a.list(1)?)?)),
    ("sets.intersects", Global(2), function!(|a| count_among(a.list(1)?, a.list(0)?)? > 0)),
    ("sets.equivalent", Global(2), function!(|a| are_equivalent(a.list(0)?, a.list(1)?)?)),
    ("isSorted", Method(0), function!(|a| is_sorted(a.list(0)?)?)),
    ("min", Method(0), function!(|a| extreme(a.list(0)?, Ordering::Less)?)),
    ("max", Method(0), function!(|a| extreme(a.list(0)?, Ordering::Greater)?)),
    ("sum", Method(0), function!(|a| sum(a.list(0)?)?)),
    ("indexOf", Method(1), function!(|a| positions(a.list(0)?, a.get(1)?)?.first().copied().unwrap_or(-1))),
    ("lastIndexOf", Method(1), function!(|a| positions(a.list(0)?, a.get(1)?)?.last().copied().unwrap_or(-1))),
    ("includes", Method(1), function!(|a| includes(a.get(0)?, a.get(1)?)?)),
    ("#distinct", Method(0), function!(|a| distinct(a.list(0)?)?)),
    ("lists.range", Global(1), function!(|a| range(a.int(0)?)?)),
    ("first", Method(0), function!(|a| a.list(0)?.first().map(|item| item.clone_as_boxed()))),
    ("last", Method(0), function!(|a| a.list(0)?.last().map(|item| item.clone_as_boxed()))),
    ("optional.unwrap", Global(1), function!(|a| unwrapped(&a)?)),
    ("unwrapOpt", Method(0), function!(|a| unwrapped(&a)?)),
];

fn contains_all<'v>(list: &[Item<'v>], wanted: &[Item<'v>]) -> Result<bool> {
    Ok(count_among(wanted, list)? == wanted.len())
}

fn are_equivalent<'v>(a: &[Item<'v>], b: &[Item<'v>]) -> Result<bool> {
    Ok(contains_all(a, b)? && contains_all(b, a)?)
}

fn is_sorted(list: &[Item<'_>]) -> Result<bool> {
    let mut neighbours = list.iter().zip(list.iter().skip(1));
    neighbours.try_fold(true, |sorted, (a, b)| Ok(sorted && order(a.as_ref(), b.as_ref())?.is_le()))
}

fn extreme<'v>(list: &[Item<'v>], wanted: Ordering) -> Result<Item<'v>> {
    let (mut best, rest) = list.split_first().ok_or_else(fails)?;
    for item in rest {
        if order(item.as_ref(), best.as_ref())? == wanted {
            best = item;
        }
    }
    Ok(best.clone_as_boxed())
}

fn sum<'v>(list: &[Item<'v>]) -> Result<Item<'v>> {
    let Some((first, rest)) = list.split_first() else { return Ok(0.boxed()) };
    rest.iter().try_fold(first.clone_as_boxed(), |total, item| {
        charge_for(total.as_ref(), BYTES_PER_UNIT)?;
        Ok(total.as_adder().ok_or_else(mistyped)?.add(item.as_ref())?.into_owned())
    })
}

fn positions<'v>(list: &[Item<'v>], wanted: &(dyn Val + 'v)) -> Result<Vec<i64>> {
    let mut positions = Vec::new();
    for (item, index) in list.iter().zip(0..) {
        if equal(item.as_ref(), wanted)? {
            positions.push(index);
        }
    }
    Ok(positions)
}

/// Whether a list contains `wanted`. A value that is not a list includes only itself.
fn includes<'v>(target: &(dyn Val + 'v), wanted: &(dyn Val + 'v)) -> Result<bool> {
    match items(target) {
        Some(list) => Ok(!positions(list, wanted)?.is_empty()),
        None => equal(target, wanted),
    }
}

fn distinct<'v>(list: &[Item<'v>]) -> Result<Vec<Item<'v>>> {
    let mut seen = Index::default();
    let mut kept = Vec::new();
    for item in list {
        if seen.position(item.as_ref())?.is_none() {
            seen.add(kept.len(), item.as_ref())?;
            kept.push(item.clone_as_boxed());
        }
    }
    Ok(kept)
}

fn range(length: i64) -> Result<Vec<i64>> {
    budget::charge(usize::try_from(length.max(0)).unwrap_or(usize::MAX))?;
    Ok((0..length).collect())
}

fn unwrapped<'v>(args: &Args<'_, 'v>) -> Result<Vec<Item<'v>>> {
    let optionals: Option<Vec<_>> = args.list(0)?.iter().map(|item| item.downcast_ref::<CelOptional>()).collect();
    let values = optionals.ok_or_else(mistyped)?.into_iter().filter_map(CelOptional::option);
    Ok(values.map(Val::clone_as_boxed).collect())
}
