//! Finds where an update stores something other than a fresh install would, only because of the last deployment.

use rustc_hash::FxHashSet;
use write_guard_server::compare;
use write_guard_server::field_set::Keys;
use write_guard_server::shape::GoStruct;
use write_guard_server::shape::{Shape, Type};
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::{Path, Step};

use super::assumed::TEMPLATE_GENERATION;
use super::forecast::Forecast;

/// One difference from a fresh install.
pub(crate) struct Leftover<'a> {
    /// The value's path in the object after the update.
    pub path: Path<'a>,
    /// The Go type of the struct that the value is in, and its name there.
    pub field: (GoStruct, &'a str),
    pub cause: Cause,
    /// The value after the update, and the value after a fresh install.
    pub values: [Json<'a>; 2],
}

/// Why an update and a fresh install differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The value is as the last deployment left it.
    Stays,
    /// A server-side apply drops what it empties, so that it is absent or gets its default.
    Emptied,
    /// Somebody else changed it, and a two-way patch does not change it back.
    Drift,
    /// A strategic merge patch confuses items with the same `key`. `is_edited` says that somebody else has also changed
    /// the list.
    Namesakes { key: &'static str, is_edited: bool },
}

/// The value at one path after the update, after a fresh install of the new and of the last manifest, and as stored.
#[derive(Clone, Copy)]
struct Values<'a> {
    result: Json<'a>,
    fresh: Json<'a>,
    installed: Json<'a>,
    stored: Json<'a>,
}

/// Compares an update's result with `fresh`, which is what a fresh install of the manifest would store.
pub(crate) fn leftovers<'a>(forecast: &Forecast<'a>, fresh: Json<'a>) -> Vec<Leftover<'a>> {
    let mut search =
        Search { forecast, arena: forecast.result.arena, path: Path::default(), found: Vec::new(), differences: 0 };
    let values =
        Values { result: forecast.result.object, fresh, installed: forecast.installed, stored: forecast.stored };
    search.members(forecast.result.shape, values);
    search.found
}

/// Whether a leftover does no harm: the server allocates it, it mirrors another field, or it is a default without
/// effect.
fn is_harmless(field: (GoStruct, &str), value: Json<'_>) -> bool {
    match field {
        (GoStruct::CoreV1ServiceSpec, "clusterIP") => value.text() != "None",
        (GoStruct::CoreV1ServiceSpec, member) => matches!(
            member,
            "clusterIPs"
                | "externalTrafficPolicy"
                | "healthCheckNodePort"
                | "internalTrafficPolicy"
                | "ipFamilies"
                | "ipFamilyPolicy"
        ),
        (GoStruct::AppsV1DaemonSetUpdateStrategy | GoStruct::AppsV1StatefulSetUpdateStrategy, "rollingUpdate")
        | (GoStruct::CoreV1PodSpec, "preemptionPolicy" | "priority" | "serviceAccount" | "tolerations")
        | (GoStruct::CoreV1PersistentVolumeClaimSpec, "dataSourceRef")
        | (GoStruct::CoreV1ServicePort, "nodePort")
        | (GoStruct::None, TEMPLATE_GENERATION) => true,
        _ => false,
    }
}

struct Search<'f, 'a> {
    forecast: &'f Forecast<'a>,
    arena: &'a Arena,
    path: Path<'a>,
    found: Vec<Leftover<'a>>,
    /// The number of differences seen, including those that another writer caused and that are not in `found`.
    differences: usize,
}

impl<'a> Search<'_, 'a> {
    fn members(&mut self, shape: Shape<'a>, values: Values<'a>) {
        for (key, result, fresh) in zip_members(values.result, values.fresh) {
            let field = (shape.go_struct(), key);
            if result == fresh || is_harmless(field, result) || self.path.0.is_empty() && key == "status" {
                continue;
            }
            let member = Values { result, fresh, installed: values.installed.get(key), stored: values.stored.get(key) };
            self.path.0.push(Step::Key(key));
            self.value(shape.member(key).unwrap_or_default(), field, member);
            self.path.0.pop();
        }
    }

    fn value(&mut self, shape: Shape<'a>, field: (GoStruct, &'a str), values: Values<'a>) {
        match (values.result.read(), values.fresh.read(), Keys::of(self.arena, shape)) {
            (Json::Map(_), Json::Map(_), _) => self.members(shape, values),
            (Json::Map(_) | Json::Null, Json::Map(_) | Json::Null, _) if shape.value_type() == Type::Map => {
                self.members(shape, values)
            }
            (Json::List(_) | Json::Null, Json::List(_) | Json::Null, Some(keys)) => {
                self.items(shape, field, &keys, values)
            }
            _ if values.result.is_zero()
                && values.fresh.is_zero()
                && (values.result.is_map() || values.fresh.is_map()) => {}
            _ if !compare::differ(shape, values.result, values.fresh) => {}
            _ => self.difference(field, values),
        }
    }

    fn difference(&mut self, field: (GoStruct, &'a str), values: Values<'a>) {
        self.differences += 1;
        if values.result == values.installed {
            self.add(field, Cause::Stays, values);
        } else if self.forecast.is_two_way && values.result == values.stored && values.fresh.is_set() {
            self.add(field, Cause::Drift, values);
        } else if self.is_custom_apply() && !values.stored.is_set() && values.result.is_set() {
            self.add(field, Cause::Emptied, values);
        }
    }

    /// Whether this is a server-side apply of a custom resource, where an empty list and an absent one are different.
    fn is_custom_apply(&self) -> bool {
        self.forecast.method.is_server_side() && !self.forecast.result.shape.is_built_in()
    }

    fn add(&mut self, field: (GoStruct, &'a str), cause: Cause, values: Values<'a>) {
        self.found.push(Leftover { path: self.path.clone(), field, cause, values: [values.result, values.fresh] });
    }

    fn items(&mut self, shape: Shape<'a>, field: (GoStruct, &'a str), keys: &Keys<'a>, values: Values<'a>) {
        let merge_key = shape.patch_merge_key().filter(|_| !self.forecast.method.is_server_side());
        if let Some(key) =
            merge_key.filter(|key| [values.fresh, values.installed].iter().any(|list| has_namesakes(*list, key)))
        {
            return self.namesakes(shape, field, key, values);
        }
        match values.result.read() {
            Json::Null if self.is_custom_apply() && !shape.is_built_in() => {
                return self.add(field, Cause::Emptied, values);
            }
            Json::List([]) => return self.difference(field, values),
            _ => {}
        }
        let [fresh, installed, stored] = [values.fresh, values.installed, values.stored].map(|list| keys.index(list));
        for (index, result) in values.result.items().iter().copied().enumerate() {
            let identity = keys.identity(result);
            let [fresh, installed, stored] =
                [&fresh, &installed, &stored].map(|list| list.get(&identity).copied().unwrap_or_default());
            let item = Values { result, fresh, installed, stored };
            self.path.0.push(Step::Index(index));
            if !fresh.is_set() {
                self.difference(field, item);
            } else if result != fresh {
                self.members(shape.items(), item);
            }
            self.path.0.pop();
        }
    }

    /// Compares a list in which several items have the same merge key. Any difference is reported for the whole list.
    fn namesakes(&mut self, shape: Shape<'a>, field: (GoStruct, &'a str), key: &'static str, values: Values<'a>) {
        let known: FxHashSet<_> =
            [values.fresh, values.installed].iter().flat_map(|list| list.items()).map(|item| item.get(key)).collect();
        let own = |list: Json<'a>| {
            list.items().iter().copied().filter(|item| known.contains(&item.get(key))).collect::<Vec<_>>()
        };
        let mut differ = |actual: &[Json<'a>], expected: &[Json<'a>]| {
            let found = self.found.len();
            let differences = self.differences;
            for (result, fresh) in actual.iter().copied().zip(expected.iter().copied()) {
                self.members(shape.items(), Values { result, fresh, installed: Json::Null, stored: Json::Null });
            }
            self.found.truncate(found);
            actual.len() != expected.len() || self.differences > differences
        };
        if differ(&own(values.result), values.fresh.items()) {
            let is_edited = differ(values.stored.items(), values.installed.items());
            self.add(field, Cause::Namesakes { key, is_edited }, values);
        }
    }
}

fn has_namesakes(list: Json<'_>, key: &str) -> bool {
    let mut seen = FxHashSet::default();
    list.items().len() > 1 && !list.items().iter().all(|item| seen.insert(item.get(key)))
}
