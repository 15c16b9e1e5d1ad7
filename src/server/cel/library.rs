//! The functions that a rule may call: the crate's, Kubernetes' own, and the `#` hooks of the rewriting.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::net::IpAddr;

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError, extensions};
use regex_lite::{Regex, RegexBuilder};

use super::budget::{self, BYTES_PER_UNIT};
use super::equality::{all, count_among, equal};
use super::values::{Scalar, Unordered, items};
use super::{CelError, failure};
use crate::value::quantity::Quantity;
use crate::value::text::shorten;
use crate::value::time::{SECOND, parse_duration, parse_timestamp};

const STANDARD: &[&str] = &[
    "bool",
    "bytes",
    "contains",
    "double",
    "dyn",
    "endsWith",
    "hasValue",
    "int",
    "optional.none",
    "optional.of",
    "optional.ofNonZeroValue",
    "or",
    "orValue",
    "size",
    "startsWith",
    "string",
    "type",
    "uint",
    "value",
];
const STRINGS: &[&str] = &[
    "charAt",
    "format",
    "indexOf",
    "join",
    "lastIndexOf",
    "lowerAscii",
    "replace",
    "split",
    "strings.quote",
    "substring",
    "trim",
    "upperAscii",
];
const LISTS: &[&str] = &["distinct", "flatten", "reverse", "slice", "sort"];

/// An environment with just these functions: declaring them all would cost more than most rules do.
pub(super) fn environment(functions: &BTreeSet<String>) -> Result<Env, CelError> {
    let is_known =
        |name: &str| [STANDARD, STRINGS, LISTS].concat().contains(&name) || OWN.iter().any(|own| own.0 == name);
    if let Some(unknown) = functions.iter().find(|name| !is_known(name)) {
        return Err(CelError::UnknownFunction(shorten(unknown, 40)));
    }
    let uses = |names: &[&str]| names.iter().any(|name| functions.contains(*name));
    let mut env = if uses(STANDARD) { Env::default().with_stdlib() } else { Env::default() };
    let mut declared = Ok(());
    if uses(STRINGS) {
        declared = declared.and(extensions::strings(&mut env));
    }
    if uses(LISTS) {
        declared = declared.and(extensions::lists(&mut env));
    }
    for (index, &(name, form, function)) in OWN.iter().enumerate().filter(|(_, own)| functions.contains(own.0)) {
        let id = index.to_string();
        declared = declared.and(match form {
            Form::Global(count) => env.add_overload(name, &id, (0..count).map(|_| DYN_TYPE).collect(), function),
            Form::Method(count) => {
                env.add_member_overload(name, &id, DYN_TYPE, (0..count).map(|_| DYN_TYPE).collect(), function)
            }
        });
    }
    declared.map(|()| env).map_err(|_| CelError::Evaluation)
}

/// With the number of arguments.
#[derive(Clone, Copy)]
enum Form {
    Global(usize),
    Method(usize),
}

struct Args<'b, 'v>(Vec<CowVal<'b, 'v>>);

type Result<T, E = ExecutionError> = std::result::Result<T, E>;

/// A function whose body gives `None` where the server would give an error.
macro_rules! function {
    (|$args:ident| -> $result:ty $body:block) => {
        |args| {
            let $args = Args(args);
            #[allow(clippy::redundant_closure_call)]
            let result = (|| $body)();
            result.map(|result| CowVal::owned(<$result>::from(result))).ok_or_else(failure)
        }
    };
}

use Form::{Global, Method};

#[rustfmt::skip]
const OWN: &[(&str, Form, Function)] = &[
    ("#weigh", Global(1), |args| charged(args, |value, _| budget::charge_for(value, BYTES_PER_UNIT).map(drop))),
    ("#square", Global(1), |args| charged(args, |value, _| budget::charge(budget::charge_for(value, 8)?.saturating_pow(2)))),
    ("#loop", Global(2), |args| charged(args, charge_loop)),
    ("#plain", Global(1), plain),
    ("#pairs", Global(1), function!(|a| -> CelList<'_> { pairs(a.get(0)?) })),
    ("#equal", Global(2), function!(|a| -> CelBool { equal(a.get(0)?, a.get(1)?).ok() })),
    ("#in", Global(2), function!(|a| -> CelBool { is_in(a.get(0)?, a.get(1)?) })),

    ("matches", Method(1), function!(|a| -> CelBool { Some(a.regex()?.is_match(a.text(0)?)) })),
    ("matches", Global(2), function!(|a| -> CelBool { Some(a.regex()?.is_match(a.text(0)?)) })),
    ("find", Method(1), function!(|a| -> CelString<'_> { Some(a.regex()?.find(a.text(0)?).map_or("", |m| m.as_str()).to_owned()) })),
    ("findAll", Method(1), function!(|a| -> CelList<'_> { find_all(&a.regex()?, a.text(0)?) })),

    ("sets.contains", Global(2), function!(|a| -> CelBool { Some(a.shared(1, 0)? == a.list(1)?.len()) })),
    ("sets.intersects", Global(2), function!(|a| -> CelBool { Some(a.shared(1, 0)? > 0) })),
    ("sets.equivalent", Global(2), function!(|a| -> CelBool { Some(a.shared(1, 0)? == a.list(1)?.len() && a.shared(0, 1)? == a.list(0)?.len()) })),

    ("isSorted", Method(0), function!(|a| -> CelBool { is_sorted(a.list(0)?) })),
    ("min", Method(0), |args| reduce(args, |best, item| pick(best, item, Ordering::Less))),
    ("max", Method(0), |args| reduce(args, |best, item| pick(best, item, Ordering::Greater))),
    ("sum", Method(0), sum),
    ("indexOf", Method(1), function!(|a| -> CelInt { Some(a.places()?.first().copied().unwrap_or(-1)) })),
    ("lastIndexOf", Method(1), function!(|a| -> CelInt { Some(a.places()?.last().copied().unwrap_or(-1)) })),

    ("timestamp", Global(1), function!(|a| -> Scalar { a.scalar(0).cloned().or_else(|| parse_timestamp(a.text(0)?).map(Scalar::Timestamp)) })),
    ("duration", Global(1), function!(|a| -> Scalar { a.scalar(0).cloned().or_else(|| parse_duration(a.text(0)?).map(Scalar::Duration)) })),
    ("getHours", Method(0), function!(|a| -> CelInt { a.duration_in(3600 * SECOND) })),
    ("getMinutes", Method(0), function!(|a| -> CelInt { a.duration_in(60 * SECOND) })),
    ("getSeconds", Method(0), function!(|a| -> CelInt { a.duration_in(SECOND) })),

    ("quantity", Global(1), function!(|a| -> Scalar { Quantity::parse(a.text(0)?).map(Scalar::Quantity) })),
    ("isQuantity", Global(1), function!(|a| -> CelBool { Some(Quantity::parse(a.text(0)?).is_some()) })),
    ("sign", Method(0), function!(|a| -> CelInt { Some(a.billionths()?.signum() as i64) })),
    ("sign", Global(1), function!(|a| -> CelInt { Some(a.billionths()?.signum() as i64) })),
    ("isInteger", Method(0), function!(|a| -> CelBool { Some(whole(a.billionths()?).is_some()) })),
    ("asInteger", Method(0), function!(|a| -> CelInt { whole(a.billionths()?) })),
    ("asApproximateFloat", Method(0), function!(|a| -> CelDouble { Some(a.billionths()? as f64 / Quantity::ONE as f64) })),
    ("add", Method(1), function!(|a| -> Scalar { a.scalar(0)?.plus(1, a.get(1)?) })),
    ("sub", Method(1), function!(|a| -> Scalar { a.scalar(0)?.plus(-1, a.get(1)?) })),
    ("compareTo", Method(1), function!(|a| -> CelInt { Some(order(a.get(0)?, a.get(1)?)? as i64) })),
    ("isLessThan", Method(1), function!(|a| -> CelBool { Some(order(a.get(0)?, a.get(1)?)?.is_lt()) })),
    ("isGreaterThan", Method(1), function!(|a| -> CelBool { Some(order(a.get(0)?, a.get(1)?)?.is_gt()) })),

    ("semver", Global(1), function!(|a| -> Scalar { version(a.text(0)?, false).map(Scalar::Version) })),
    ("semver", Global(2), function!(|a| -> Scalar { version(a.text(0)?, a.flag(1)?).map(Scalar::Version) })),
    ("isSemver", Global(1), function!(|a| -> CelBool { Some(version(a.text(0)?, false).is_some()) })),
    ("isSemver", Global(2), function!(|a| -> CelBool { Some(version(a.text(0)?, a.flag(1)?).is_some()) })),
    ("major", Method(0), function!(|a| -> CelInt { i64::try_from(a.version()?.major).ok() })),
    ("minor", Method(0), function!(|a| -> CelInt { i64::try_from(a.version()?.minor).ok() })),
    ("patch", Method(0), function!(|a| -> CelInt { i64::try_from(a.version()?.patch).ok() })),

    ("isIP", Global(1), function!(|a| -> CelBool { Some(address(a.text(0)?).is_some()) })),
    ("ip", Global(1), function!(|a| -> Scalar { address(a.text(0)?).map(Scalar::Address) })),
    ("isCIDR", Global(1), function!(|a| -> CelBool { Some(network(a.text(0)?).is_some()) })),
    ("cidr", Global(1), function!(|a| -> Scalar { network(a.text(0)?).map(Scalar::Network) })),
    ("ip", Method(0), function!(|a| -> Scalar { Some(Scalar::Address(a.network(0)?.addr())) })),
    ("masked", Method(0), function!(|a| -> Scalar { Some(Scalar::Network(a.network(0)?.trunc())) })),
    ("family", Method(0), function!(|a| -> CelInt { Some(if a.network(0)?.addr().is_ipv4() { 4 } else { 6 }) })),
    ("prefixLength", Method(0), function!(|a| -> CelInt { Some(i64::from(a.network(0)?.prefix_len())) })),
    ("containsIP", Method(1), function!(|a| -> CelBool { Some(a.network(0)?.contains(&a.network(1)?)) })),
    ("containsCIDR", Method(1), function!(|a| -> CelBool { Some(a.network(0)?.contains(&a.network(1)?)) })),
];

impl<'v> Args<'_, 'v> {
    fn get(&self, index: usize) -> Option<&(dyn Val + 'v)> {
        self.0.get(index).map(CowVal::as_ref)
    }

    fn text(&self, index: usize) -> Option<&str> {
        self.get(index)?.downcast_ref::<CelString>().map(CelString::inner)
    }

    fn flag(&self, index: usize) -> Option<bool> {
        self.get(index)?.downcast_ref::<CelBool>().map(|flag| *flag.inner())
    }

    fn list(&self, index: usize) -> Option<&[Box<dyn Val + 'v>]> {
        items(self.get(index)?)
    }

    fn scalar(&self, index: usize) -> Option<&Scalar> {
        self.get(index)?.downcast_ref()
    }

    fn billionths(&self) -> Option<i128> {
        if let Scalar::Quantity(quantity) = self.scalar(0)? { Some(quantity.0) } else { None }
    }

    fn version(&self) -> Option<&semver::Version> {
        if let Scalar::Version(version) = self.scalar(0)? { Some(version) } else { None }
    }

    fn duration_in(&self, unit: i128) -> Option<i64> {
        if let Scalar::Duration(span) = self.scalar(0)? { i64::try_from(span / unit).ok() } else { None }
    }

    /// A range, or an address as the range of itself alone.
    fn network(&self, index: usize) -> Option<ipnet::IpNet> {
        match self.scalar(index) {
            Some(Scalar::Network(network)) => Some(*network),
            Some(Scalar::Address(address)) => Some((*address).into()),
            _ => network(self.text(index)?).or_else(|| address(self.text(index)?).map(Into::into)),
        }
    }

    /// How many items of one list are in another.
    fn shared(&self, wanted: usize, among: usize) -> Option<usize> {
        count_among(self.list(wanted)?, self.list(among)?).ok()
    }

    /// Where the second argument stands in the first.
    fn places(&self) -> Option<Vec<i64>> {
        let wanted = self.get(1)?;
        let found = self
            .list(0)?
            .iter()
            .zip(0..)
            .map(|(item, index)| Some(equal(item.as_ref(), wanted).ok()?.then_some(index)));
        Some(found.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The second argument, once a search through the first is paid for.
    fn regex(&self) -> Option<Regex> {
        const MOST_STATES: usize = 1024;
        let (text, pattern) = (self.text(0)?, self.text(1)?);
        let states = if pattern.contains('{') { MOST_STATES } else { pattern.len() };
        budget::charge(states.saturating_mul(text.len() + 8) / 16 + pattern.len()).ok()?;
        RegexBuilder::new(pattern).size_limit(32 * MOST_STATES).nest_limit(24).build().ok()
    }
}

/// Gives back the first argument, after charging for it.
fn charged<'b, 'v>(
    args: Vec<CowVal<'b, 'v>>,
    charge: fn(&dyn Val, Option<&dyn Val>) -> Result<()>,
) -> Result<CowVal<'b, 'v>> {
    let mut args = args.into_iter();
    let value = args.next().ok_or_else(failure)?;
    charge(value.as_ref(), args.next().as_ref().map(CowVal::as_ref)).map(|()| value)
}

/// A loop pays for all its rounds before the first.
fn charge_loop(range: &dyn Val, steps: Option<&dyn Val>) -> Result<()> {
    let count = |number: Option<i64>| number.and_then(|number| usize::try_from(number).ok()).ok_or_else(failure);
    let rounds = count(range.as_sizer().map(|sizer| *sizer.size().inner()))?;
    let steps = count(steps.and_then(|steps| steps.downcast_ref::<CelInt>()).map(|steps| *steps.inner()))?;
    budget::charge(rounds.saturating_mul(steps))?;
    budget::charge_for(range, BYTES_PER_UNIT).map(drop)
}

/// An unordered list as the ordinary one that the crate's functions take.
fn plain<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>> {
    Ok(match args.into_iter().next().ok_or_else(failure)? {
        CowVal::Borrowed(value) => CowVal::Borrowed(value.downcast_ref::<Unordered>().map_or(value, |list| &list.0)),
        CowVal::Owned(value) => {
            CowVal::Owned(value.downcast_ref::<Unordered>().map(|list| list.0.clone_as_boxed()).unwrap_or(value))
        }
    })
}

/// `[index, item]` or `[key, value]` for each entry.
fn pairs<'v>(range: &(dyn Val + 'v)) -> Option<Vec<Box<dyn Val + 'v>>> {
    let pair = |key: &(dyn Val + 'v), value: &(dyn Val + 'v)| -> Box<dyn Val + 'v> {
        Box::new(CelList::from(vec![key.clone_as_boxed(), value.clone_as_boxed()]))
    };
    Some(match range.downcast_ref::<CelMap>() {
        Some(map) => map.iter().map(|(key, value)| pair(CelMapKey::inner(key), value.as_ref())).collect(),
        None => {
            items(range)?.iter().zip(0i64..).map(|(item, index)| pair(&CelInt::from(index), item.as_ref())).collect()
        }
    })
}

fn is_in<'v>(wanted: &(dyn Val + 'v), container: &(dyn Val + 'v)) -> Option<bool> {
    budget::charge_for(wanted, BYTES_PER_UNIT).ok()?;
    match items(container) {
        Some(items) => Some(!all(items, |item| Ok(!equal(item.as_ref(), wanted)?)).ok()?),
        None => container.as_container()?.contains(wanted).ok(),
    }
}

fn find_all<'v>(regex: &Regex, text: &str) -> Option<Vec<Box<dyn Val + 'v>>> {
    // Each match may search to the end of the text again.
    let found = |found: regex_lite::Match<'_>| {
        budget::charge(1 + text.len())
            .ok()
            .map(|()| Box::new(CelString::from(found.as_str().to_owned())) as Box<dyn Val>)
    };
    regex.find_iter(text).map(found).collect()
}

fn order(a: &dyn Val, b: &dyn Val) -> Option<Ordering> {
    a.as_comparer()?.compare(b).ok()
}

fn is_sorted(list: &[Box<dyn Val + '_>]) -> Option<bool> {
    list.iter()
        .zip(list.iter().skip(1))
        .try_fold(true, |sorted, (a, b)| Some(sorted && order(a.as_ref(), b.as_ref())?.is_le()))
}

fn pick<'v>(best: Box<dyn Val + 'v>, item: &(dyn Val + 'v), wanted: Ordering) -> Option<Box<dyn Val + 'v>> {
    Some(if order(item, best.as_ref())? == wanted { item.clone_as_boxed() } else { best })
}

type Step = for<'v> fn(Box<dyn Val + 'v>, &(dyn Val + 'v)) -> Option<Box<dyn Val + 'v>>;

fn reduce<'b, 'v>(args: Vec<CowVal<'b, 'v>>, step: Step) -> Result<CowVal<'b, 'v>> {
    let args = Args(args);
    let (first, rest) = args.list(0).and_then(<[_]>::split_first).ok_or_else(failure)?;
    rest.iter()
        .try_fold(first.clone_as_boxed(), |total, item| step(total, item.as_ref()))
        .map(CowVal::Owned)
        .ok_or_else(failure)
}

fn sum<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>> {
    if args.first().and_then(|list| items(list.as_ref())).is_some_and(<[_]>::is_empty) {
        return Ok(CowVal::owned(CelInt::from(0)));
    }
    reduce(args, |total, item| {
        budget::charge_for(total.as_ref(), BYTES_PER_UNIT).ok()?;
        Some(total.as_adder()?.add(item).ok()?.into_owned())
    })
}

fn whole(billionths: i128) -> Option<i64> {
    i64::try_from(billionths / Quantity::ONE).ok().filter(|_| billionths % Quantity::ONE == 0)
}

/// Build metadata plays no part in comparisons. Normalizing allows a leading `v`, leading zeros and missing parts.
fn version(text: &str, normalizes: bool) -> Option<semver::Version> {
    let normalized = || {
        let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(|part| {
            let trimmed = part.trim_start_matches('0');
            if trimmed.starts_with(|c: char| c.is_ascii_digit()) { trimmed.into() } else { format!("0{trimmed}") }
        });
        [(); 3].map(|()| parts.next().unwrap_or_else(|| "0".into())).join(".")
    };
    let version = semver::Version::parse(&if normalizes { normalized() } else { text.into() })
        .ok()
        .filter(|_| text.len() <= 256)?;
    Some(semver::Version { build: semver::BuildMetadata::EMPTY, ..version })
}

fn address(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn network(text: &str) -> Option<ipnet::IpNet> {
    let (host, length) = text.split_once('/')?;
    ipnet::IpNet::new(address(host)?, length.parse().ok().filter(|bits: &u8| bits.to_string() == length)?).ok()
}
