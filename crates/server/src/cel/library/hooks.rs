//! The internal functions that `rewrite` inserts into a rule. Their names begin with `#`, so no rule can call them.

use std::collections::HashMap;
use std::sync::Arc;

use cel::common::types::{CelBool, CelBytes, CelDouble, CelInt, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::{CowVal, Val};

use super::declare::Form::Global;
use super::declare::{Args, Declaration, Returned, function};
use crate::cel::budget::{self, BYTES_PER_UNIT};
use crate::cel::collection::{Unordered, charge_for, items};
use crate::cel::equality::{Index, all, equal};
use crate::cel::error::{Result, fails, mistyped};
use crate::cel::scalar::{Scalar, usable};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("#weigh", Global(1), |args| charged(args, |args| charge_for(args.get(0)?, BYTES_PER_UNIT).map(drop))),
    ("#square", Global(1), |args| charged(args, charge_square)),
    ("#loop", Global(2), |args| charged(args, charge_loop)),
    ("#plain", Global(1), plain),
    ("#weighPlain", Global(1), |args| {
        args.iter().try_for_each(|value| charge_for(value.as_ref(), BYTES_PER_UNIT).map(drop))?;
        plain(args)
    }),
    ("#equal", Global(2), function!(|a| equal(a.get(0)?, a.get(1)?)?)),
    ("#in", Global(2), function!(|a| is_in(a.get(0)?, a.get(1)?)?)),
    ("#add", Global(2), function!(|a| add(a.get(0)?, a.get(1)?)?)),
    ("#pairs", Global(1), function!(|a| pairs(a.get(0)?)?)),
    ("#mapOfPairs", Global(1), function!(|a| map_of_pairs(a.list(0)?)?)),
    ("#mergedMaps", Global(1), function!(|a| merged_maps(a.list(0)?)?)),
];

/// Calls `charge`, and then returns the first argument unchanged.
fn charged<'b, 'v>(args: Vec<CowVal<'b, 'v>>, charge: fn(&Args<'_, '_>) -> Result<()>) -> Result<CowVal<'b, 'v>> {
    let args = Args(args);
    charge(&args)?;
    args.0.into_iter().next().ok_or_else(mistyped)
}

/// Charges for the square of an argument's size when there is a deadline. Otherwise it charges only for the size, as
/// the server does.
fn charge_square(args: &Args<'_, '_>) -> Result<()> {
    let weight = charge_for(args.get(0)?, 8)?;
    if budget::origin().has_deadline() { budget::charge(weight.saturating_pow(2)) } else { Ok(()) }
}

/// Charges for all of a loop's iterations before the first one runs.
fn charge_loop(args: &Args<'_, '_>) -> Result<()> {
    let rounds = *args.get(0)?.as_sizer().ok_or_else(mistyped)?.size().inner();
    budget::charge(usize::try_from(rounds.saturating_mul(args.int(1)?)).unwrap_or(usize::MAX))?;
    charge_for(args.get(0)?, BYTES_PER_UNIT).map(drop)
}

/// Turns an unordered list into the ordinary list that the `cel` crate's functions expect.
fn plain<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>> {
    let value = args.into_iter().next().ok_or_else(mistyped)?;
    usable(value.as_ref())?;
    Ok(match value {
        CowVal::Borrowed(value) => CowVal::Borrowed(value.downcast_ref::<Unordered>().map_or(value, |set| &set.list)),
        CowVal::Owned(value) => {
            CowVal::Owned(value.downcast_ref::<Unordered>().map(|set| set.list.clone_as_boxed()).unwrap_or(value))
        }
    })
}

fn is_in<'v>(wanted: &(dyn Val + 'v), container: &(dyn Val + 'v)) -> Result<bool> {
    charge_for(wanted, BYTES_PER_UNIT)?;
    usable(wanted).and(usable(container))?;
    match items(container) {
        Some(items) => Ok(!all(items, |item| Ok(!equal(item.as_ref(), wanted)?))?),
        None => container.as_container().ok_or_else(mistyped)?.contains(wanted),
    }
}

fn add<'v>(left: &(dyn Val + 'v), right: &(dyn Val + 'v)) -> Result<Box<dyn Val + 'v>> {
    usable(left).and(usable(right))?;
    if let Some(unordered) = left.downcast_ref::<Unordered>() {
        return union(unordered, items(right).ok_or_else(mistyped)?);
    }
    let right = right.downcast_ref::<Unordered>().map_or(right, |set| &set.list);
    Ok(left.as_adder().ok_or_else(mistyped)?.add(right)?.into_owned())
}

/// Adds items to a set or a map list. Each replaces the item with the same identity, or else is appended.
fn union<'v>(left: &Unordered, added: &[Box<dyn Val + 'v>]) -> Result<Box<dyn Val + 'v>> {
    let all_items: Vec<_> = left
        .list
        .iter()
        .map(|item| Ok(item.clone_as_boxed()))
        .chain(added.iter().map(|item| detached(item.as_ref())))
        .collect::<Result<_>>()?;
    let identities: Vec<_> = all_items.iter().map(|item| identity(item.as_ref(), &left.keys)).collect();
    let mut index = Index::default();
    let mut result = Vec::new();
    for (item, identity) in all_items.into_iter().zip(&identities) {
        match index.position(identity.as_ref())?.and_then(|position| result.get_mut(position)) {
            Some(earlier) => *earlier = item,
            None => {
                index.add(result.len(), identity.as_ref())?;
                result.push(item);
            }
        }
    }
    Ok(Box::new(Unordered { list: result.into(), keys: Arc::clone(&left.keys) }))
}

fn identity(item: &(dyn Val + 'static), keys: &[String]) -> Box<dyn Val> {
    let Some(members) = item.downcast_ref::<CelMap>().filter(|_| !keys.is_empty()) else {
        return item.clone_as_boxed();
    };
    let member = |key: &String| members.get(&CelMapKey::from(key.clone())).map(|value| value.clone_as_boxed());
    keys.iter().map(member).collect::<Vec<_>>().boxed()
}

/// Copies a value so that it borrows nothing from the rule's text, as the items of an [`Unordered`] must not.
fn detached(value: &dyn Val) -> Result<Box<dyn Val>> {
    fn copy<T: Val + Clone + 'static>(value: Option<&T>) -> Option<Box<dyn Val>> {
        value.map(|value| Box::new(value.clone()) as _)
    }
    if let Some(unordered) = value.downcast_ref::<Unordered>() {
        return Ok(unordered.clone_as_boxed());
    }
    if let Some(items) = items(value) {
        return Ok(items.iter().map(|item| detached(item.as_ref())).collect::<Result<Vec<_>>>()?.boxed());
    }
    if let Some(map) = value.downcast_ref::<CelMap>() {
        let entries = map.iter().map(|(key, value)| Ok((detached(key.inner())?, detached(value.as_ref())?)));
        return Ok(map_of(entries)?.boxed());
    }
    (value.downcast_ref::<CelString>().map(|text| text.inner().to_owned().boxed()))
        .or_else(|| value.downcast_ref::<CelBytes>().map(|bytes| Box::new(CelBytes::from(bytes.to_vec())) as _))
        .or_else(|| copy(value.downcast_ref::<CelInt>()))
        .or_else(|| copy(value.downcast_ref::<CelDouble>()))
        .or_else(|| copy(value.downcast_ref::<CelBool>()))
        .or_else(|| copy(value.downcast_ref::<CelNull>()))
        .or_else(|| copy(value.downcast_ref::<Scalar>()))
        .ok_or_else(mistyped)
}

type KeyValue<'v> = (Box<dyn Val + 'v>, Box<dyn Val + 'v>);

fn entries<'v>(map: &CelMap<'v>) -> impl Iterator<Item = KeyValue<'v>> {
    map.iter().map(|(key, value)| (key.inner().clone_as_boxed(), value.clone_as_boxed()))
}

/// Returns `[index, item]` for each item of a list, or `[key, value]` for each entry of a map.
fn pairs<'v>(range: &(dyn Val + 'v)) -> Result<Vec<Vec<Box<dyn Val + 'v>>>> {
    if let Some(map) = range.downcast_ref::<CelMap>() {
        return Ok(entries(map).map(|(key, value)| vec![key, value]).collect());
    }
    let numbered = items(range).ok_or_else(mistyped)?.iter().zip(0i64..);
    Ok(numbered.map(|(item, index)| vec![index.boxed(), item.clone_as_boxed()]).collect())
}

/// Builds a map. Like the server, it fails if a key repeats.
fn map_of<'v>(entries: impl Iterator<Item = Result<KeyValue<'v>>>) -> Result<CelMap<'v>> {
    let mut map = HashMap::new();
    for entry in entries {
        let (key, value) = entry?;
        if map.insert(CelMapKey::try_from(key)?, value).is_some() {
            return Err(fails());
        }
    }
    Ok(map.into())
}

fn map_of_pairs<'v>(pairs: &[Box<dyn Val + 'v>]) -> Result<CelMap<'v>> {
    map_of(pairs.iter().map(|pair| match items(pair.as_ref()) {
        Some([key, value]) => Ok((key.clone_as_boxed(), value.clone_as_boxed())),
        _ => Err(mistyped()),
    }))
}

fn merged_maps<'v>(maps: &[Box<dyn Val + 'v>]) -> Result<CelMap<'v>> {
    let maps: Option<Vec<_>> = maps.iter().map(|map| map.downcast_ref::<CelMap>()).collect();
    map_of(maps.ok_or_else(mistyped)?.into_iter().flat_map(entries).map(Ok))
}
