//! The functions and operators that the server declares.
//!
//! A server compiles a new expression with the libraries of the release before its own, so that it can be rolled back.
//! `since` is therefore one release after the one that added a library.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::signature::Pattern::{
    self, A, B, Bool, Bytes, Double, Duration, Dyn, Int, Library, List, Map, Optional, Text, Time, TypeOf, Uint,
};
use super::signature::Price::{self, *};
use super::signature::{Signature, function as f, method as m};

pub(super) const AUTHORIZER: &str = "Authorizer";
pub(super) const RESOURCE_CHECK: &str = "ResourceCheck";
pub(super) const QUANTITY: &str = "Quantity";
pub(super) const NAMED_FORMAT: &str = "NamedFormat";
pub(super) const URL_NAME: &str = "URL";
pub(super) const IP_NAME: &str = "IP";
pub(super) const CIDR_NAME: &str = "CIDR";
pub(super) const SEMVER_NAME: &str = "Semver";

const AMOUNT: Pattern = Library(QUANTITY);
const CIDR: Pattern = Library(CIDR_NAME);
const DECISION: Pattern = Library("Decision");
const FORMAT: Pattern = Library(NAMED_FORMAT);
const GROUP: Pattern = Library("GroupCheck");
const IP: Pattern = Library(IP_NAME);
const PATH: Pattern = Library("PathCheck");
const RESOURCE: Pattern = Library(RESOURCE_CHECK);
const SEMVER: Pattern = Library(SEMVER_NAME);
const URL: Pattern = Library(URL_NAME);
const WHO: Pattern = Library(AUTHORIZER);
const LIST: Pattern = List(&A);
const MAP: Pattern = Map(&A, &B);
const MAYBE: Pattern = Optional(&A);
const TEXTS: Pattern = List(&Text);

const READS_FIRST: Price = Reading { operand: 0, passes: 1.0, more: 0 };
const READS_SECOND: Price = Reading { operand: 1, passes: 1.0, more: 0 };

/// The signatures of the functions with these names. Their order decides some estimates, so it is the server's.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &[Signature])] = &[
    // Operators
    ("_?_:_", &[f(&[Bool, A, A], A).at(Choice)]),
    ("_&&_ _||_", &[f(&[Bool, Bool], Bool).at(Fixed(0))]),
    ("!_ @not_strictly_false", &[f(&[Bool], Bool)]),
    ("_==_", &[f(&[A, A], Bool).at(Equality)]),
    ("_!=_", &[f(&[A, A], Bool).at(Comparison)]),
    ("_<_ _<=_ _>_ _>=_", &[
        f(&[Int, Int], Bool), f(&[Int, Double], Bool), f(&[Double, Double], Bool), f(&[Double, Int], Bool),
        f(&[Text, Text], Bool).at(Comparison), f(&[Time, Time], Bool), f(&[Duration, Duration], Bool),
        f(&[Bytes, Bytes], Bool).at(Comparison), f(&[Bool, Bool], Bool), f(&[Uint, Uint], Bool), f(&[Int, Uint], Bool),
        f(&[Uint, Int], Bool), f(&[Uint, Double], Bool), f(&[Double, Uint], Bool),
    ]),
    ("_+_", &[
        f(&[Bytes, Bytes], Bytes).at(JoinedTexts), f(&[Double, Double], Double), f(&[Duration, Duration], Duration),
        f(&[Duration, Time], Time), f(&[Time, Duration], Time), f(&[Int, Int], Int),
        f(&[LIST, LIST], LIST).at(JoinedLists), f(&[Text, Text], Text).at(JoinedTexts), f(&[Uint, Uint], Uint),
    ]),
    ("_-_", &[
        f(&[Double, Double], Double), f(&[Duration, Duration], Duration), f(&[Int, Int], Int),
        f(&[Time, Duration], Time), f(&[Time, Time], Duration), f(&[Uint, Uint], Uint),
    ]),
    ("_*_ _/_", &[f(&[Double, Double], Double), f(&[Int, Int], Int), f(&[Uint, Uint], Uint)]),
    ("_%_", &[f(&[Int, Int], Int), f(&[Uint, Uint], Uint)]),
    ("-_", &[f(&[Double], Double), f(&[Int], Int)]),
    ("_[_]", &[
        f(&[LIST, Int], A).at(Index("@items")), f(&[MAP, A], B).at(Index("@values")),
        f(&[Optional(&LIST), Int], MAYBE), f(&[Optional(&MAP), A], Optional(&B)),
    ]),
    ("@in", &[f(&[A, LIST], Bool).at(Membership), f(&[A, MAP], Bool)]),
    // Conversions
    ("type", &[f(&[A], TypeOf(&A))]),
    ("dyn", &[f(&[A], Dyn).at(AsDyn)]),
    ("bool", &[f(&[Bool], Bool), f(&[Text], Bool)]),
    ("bytes", &[f(&[Bytes], Bytes), f(&[Text], Bytes).at(Encoding)]),
    ("double", &[f(&[Double], Double), f(&[Int], Double), f(&[Text], Double), f(&[Uint], Double)]),
    ("duration", &[f(&[Duration], Duration), f(&[Int], Duration), f(&[Text], Duration)]),
    ("int", &[f(&[Int], Int), f(&[Double], Int), f(&[Duration], Int), f(&[Text], Int), f(&[Time], Int), f(&[Uint], Int)]),
    ("string", &[
        f(&[Text], Text), f(&[Bool], Text), f(&[Bytes], Text).at(Decoding), f(&[Double], Text), f(&[Duration], Text),
        f(&[Int], Text), f(&[Time], Text), f(&[Uint], Text), f(&[IP], Text), f(&[CIDR], Text),
    ]),
    ("timestamp", &[f(&[Time], Time), f(&[Int], Time), f(&[Text], Time)]),
    ("uint", &[f(&[Uint], Uint), f(&[Double], Uint), f(&[Int], Uint), f(&[Text], Uint)]),
    // Times
    ("getFullYear getMonth getDayOfYear getDayOfMonth getDate getDayOfWeek", &[m(&[Time], Int), m(&[Time, Text], Int)]),
    ("getHours getMinutes getSeconds getMilliseconds", &[m(&[Time], Int), m(&[Time, Text], Int), m(&[Duration], Int)]),
    // Strings
    ("size", &[
        f(&[Text], Int), f(&[LIST], Int), f(&[MAP], Int), f(&[Bytes], Int),
        m(&[Text], Int), m(&[LIST], Int), m(&[MAP], Int), m(&[Bytes], Int),
    ]),
    ("contains", &[m(&[Text, Text], Bool).at(Substring)]),
    ("startsWith endsWith", &[m(&[Text, Text], Bool).at(READS_SECOND)]),
    ("matches", &[f(&[Text, Text], Bool), m(&[Text, Text], Bool).at(Matching)]),
    ("find", &[m(&[Text, Text], Text).at(Finding)]),
    ("findAll", &[m(&[Text, Text], TEXTS).at(Finding), m(&[Text, Text, Int], TEXTS).at(Finding)]),
    ("charAt", &[m(&[Text, Int], Text)]),
    ("indexOf lastIndexOf", &[
        m(&[LIST, A], Int).at(Scanning), m(&[Text, Text], Int).at(Scanning), m(&[Text, Text, Int], Int).at(Scanning),
    ]),
    ("lowerAscii upperAscii trim", &[m(&[Text], Text).at(Copying)]),
    ("substring", &[m(&[Text, Int], Text).at(Copying), m(&[Text, Int, Int], Text).at(Copying)]),
    ("replace", &[m(&[Text, Text, Text], Text).at(Replacing), m(&[Text, Text, Text, Int], Text).at(Replacing)]),
    ("split", &[m(&[Text, Text], TEXTS).at(Splitting), m(&[Text, Text, Int], TEXTS).at(Splitting)]),
    ("join", &[m(&[TEXTS], Text).at(Joining), m(&[TEXTS, Text], Text).at(Joining)]),
    ("format", &[m(&[Text, List(&Dyn)], Text).at(READS_FIRST)]),
    ("strings.quote", &[f(&[Text], Text).at(Quoting)]),
    ("jsonpatch.escapeKey", &[f(&[Text], Text).at(Copying)]),
    // Lists
    ("isSorted", &[
        m(&[List(&Int)], Bool).at(Scanning), m(&[List(&Uint)], Bool).at(Scanning), m(&[List(&Double)], Bool).at(Scanning),
        m(&[List(&Bool)], Bool).at(Scanning), m(&[List(&Duration)], Bool).at(Scanning),
        m(&[List(&Time)], Bool).at(Scanning), m(&[TEXTS], Bool).at(Scanning), m(&[List(&Bytes)], Bool).at(Scanning),
    ]),
    ("min max", &[
        m(&[List(&Int)], Int).at(Scanning), m(&[List(&Uint)], Uint).at(Scanning), m(&[List(&Double)], Double).at(Scanning),
        m(&[List(&Bool)], Bool).at(Scanning), m(&[List(&Duration)], Duration).at(Scanning),
        m(&[List(&Time)], Time).at(Scanning), m(&[TEXTS], Text).at(Scanning), m(&[List(&Bytes)], Bytes).at(Scanning),
    ]),
    ("sum", &[
        m(&[List(&Int)], Int).at(Scanning), m(&[List(&Uint)], Uint).at(Scanning),
        m(&[List(&Double)], Double).at(Scanning), m(&[List(&Duration)], Duration).at(Scanning),
    ]),
    ("sets.contains sets.intersects", &[f(&[LIST, LIST], Bool).at(SetComparison(1))]),
    ("sets.equivalent", &[f(&[LIST, LIST], Bool).at(SetComparison(2))]),
    ("slice", &[m(&[LIST, Int, Int], LIST).at(Slicing).since(35)]),
    ("flatten", &[
        m(&[List(&LIST)], LIST).at(Flattening).since(35), m(&[List(&Dyn), Int], List(&Dyn)).at(Flattening).since(35),
    ]),
    ("lists.range", &[f(&[Int], List(&Int)).at(Counting).since(35)]),
    ("reverse", &[m(&[LIST], LIST).at(Reversing).since(35)]),
    ("distinct", &[m(&[LIST], LIST).at(Pairing(2.0)).since(35)]),
    ("sort", &[
        sorts(&[List(&Int)], List(&Int), 2.0), sorts(&[List(&Uint)], List(&Uint), 2.0),
        sorts(&[List(&Double)], List(&Double), 2.0), sorts(&[List(&Bool)], List(&Bool), 2.0),
        sorts(&[List(&Duration)], List(&Duration), 2.0), sorts(&[List(&Time)], List(&Time), 2.0),
        sorts(&[TEXTS], TEXTS, 2.1), sorts(&[List(&Bytes)], List(&Bytes), 2.1),
    ]),
    ("@sortBy", &[
        sorts(&[LIST, List(&Int)], LIST, 2.0), sorts(&[LIST, List(&Uint)], LIST, 2.0),
        sorts(&[LIST, List(&Double)], LIST, 2.0), sorts(&[LIST, List(&Bool)], LIST, 2.0),
        sorts(&[LIST, List(&Duration)], LIST, 2.0), sorts(&[LIST, List(&Time)], LIST, 2.0),
        sorts(&[LIST, TEXTS], LIST, 2.1), sorts(&[LIST, List(&Bytes)], LIST, 2.1),
    ]),
    ("includes", &[m(&[Dyn, Dyn], Bool).at(Scanning).since(38)]),
    ("@transformMap", &[f(&[MAP, A, B], MAP), f(&[MAP, MAP], MAP)]),
    // Optionals
    ("_?._", &[f(&[Dyn, Text], MAYBE)]),
    ("_[?_]", &[
        f(&[LIST, Int], MAYBE), f(&[Optional(&LIST), Int], MAYBE),
        f(&[MAP, A], Optional(&B)), f(&[Optional(&MAP), A], Optional(&B)),
    ]),
    ("optional.of optional.ofNonZeroValue", &[f(&[A], MAYBE)]),
    ("optional.none", &[f(&[], MAYBE)]),
    ("value", &[m(&[MAYBE], A)]),
    ("hasValue", &[m(&[MAYBE], Bool)]),
    ("or", &[m(&[MAYBE, MAYBE], MAYBE)]),
    ("orValue", &[m(&[MAYBE, A], A)]),
    ("first last", &[m(&[LIST], MAYBE).since(33)]),
    ("optional.unwrap", &[f(&[List(&MAYBE)], LIST).since(33)]),
    ("unwrapOpt", &[m(&[List(&MAYBE)], LIST).since(33)]),
    // URLs and addresses
    ("url", &[f(&[Text], URL).at(Copying)]),
    ("isURL", &[f(&[Text], Bool)]),
    ("getScheme getHost getHostname getPort getEscapedPath", &[m(&[URL], Text)]),
    ("getQuery", &[m(&[URL], Map(&Text, &TEXTS))]),
    ("ip", &[f(&[Text], IP).at(READS_FIRST), m(&[CIDR], IP)]),
    ("cidr", &[f(&[Text], CIDR).at(READS_FIRST)]),
    ("isIP isCIDR isQuantity", &[f(&[Text], Bool).at(READS_FIRST)]),
    ("ip.isCanonical", &[f(&[Text], Bool).at(Reading { operand: 0, passes: 2.0, more: 0 })]),
    ("family", &[m(&[IP], Int)]),
    ("isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast", &[m(&[IP], Bool)]),
    ("containsIP", &[
        m(&[CIDR, Text], Bool).at(Reading { operand: 1, passes: 1.0, more: 4 }), m(&[CIDR, IP], Bool).at(Fixed(4)),
    ]),
    ("containsCIDR", &[
        m(&[CIDR, Text], Bool).at(Reading { operand: 1, passes: 1.0, more: 7 }), m(&[CIDR, CIDR], Bool).at(Fixed(7)),
    ]),
    ("prefixLength", &[m(&[CIDR], Int)]),
    ("masked", &[m(&[CIDR], CIDR)]),
    // Quantities and versions
    ("quantity", &[f(&[Text], AMOUNT).at(READS_FIRST)]),
    ("sign", &[f(&[AMOUNT], Int)]),
    ("isGreaterThan isLessThan", &[m(&[AMOUNT, AMOUNT], Bool), m(&[SEMVER, SEMVER], Bool)]),
    ("compareTo", &[m(&[AMOUNT, AMOUNT], Int), m(&[SEMVER, SEMVER], Int)]),
    ("asApproximateFloat", &[m(&[AMOUNT], Double)]),
    ("asInteger", &[m(&[AMOUNT], Int)]),
    ("isInteger", &[m(&[AMOUNT], Bool)]),
    ("add sub", &[m(&[AMOUNT, AMOUNT], AMOUNT), m(&[AMOUNT, Int], AMOUNT)]),
    ("semver", &[f(&[Text], SEMVER).at(READS_FIRST).since(34), f(&[Text, Bool], SEMVER).at(READS_FIRST).since(34)]),
    ("isSemver", &[f(&[Text], Bool).at(READS_FIRST).since(34), f(&[Text, Bool], Bool).at(READS_FIRST).since(34)]),
    ("major minor patch", &[m(&[SEMVER], Int).since(34)]),
    // Named formats
    ("format.named", &[f(&[Text], Optional(&FORMAT))]),
    ("format.dns1123Label format.dns1123Subdomain format.dns1035Label format.qualifiedName format.dns1123LabelPrefix \
      format.dns1123SubdomainPrefix format.dns1035LabelPrefix format.labelValue format.uri format.uuid format.byte \
      format.date format.datetime", &[f(&[], FORMAT)]),
    ("validate", &[m(&[FORMAT, Text], Optional(&TEXTS)).at(Validating)]),
    // Authorization
    ("path", &[m(&[WHO, Text], PATH)]),
    ("group", &[m(&[WHO, Text], GROUP)]),
    ("serviceAccount", &[m(&[WHO, Text, Text], WHO)]),
    ("resource", &[m(&[GROUP, Text], RESOURCE)]),
    ("subresource namespace name fieldSelector labelSelector", &[m(&[RESOURCE, Text], RESOURCE)]),
    ("check", &[m(&[PATH, Text], DECISION).at(Fixed(350_000)), m(&[RESOURCE, Text], DECISION).at(Fixed(350_000))]),
    ("allowed errored", &[m(&[DECISION], Bool)]),
    ("reason error", &[m(&[DECISION], Text)]),
];

const fn sorts(parameters: &'static [Pattern], result: Pattern, for_each_pair: f64) -> Signature {
    m(parameters, result).at(Pairing(for_each_pair)).since(35)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().flat_map(|(names, _)| names.split(' '))
}

/// The signatures of a function, of which an unknown one has none.
pub(super) fn signatures(name: &str) -> &'static [Signature] {
    static BY_NAME: LazyLock<FxHashMap<&str, &[Signature]>> = LazyLock::new(|| {
        FUNCTIONS.iter().flat_map(|&(names, signatures)| names.split(' ').map(move |name| (name, signatures))).collect()
    });
    BY_NAME.get(name).copied().unwrap_or_default()
}
