//! The constraints that the server can put on a single field.

use write_guard_server::formats::{self, DNS_LABEL, DNS_SUBDOMAIN, Format, LABEL_VALUE, QUALIFIED_NAME};
use write_guard_server::shape::{GoStruct, Type};
use write_guard_server::validation::{Cause, Form, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use super::amounts::{self, Thousandths};
use super::site::Site;
use super::syntax::{addresses, names};

/// A constraint on one field. Except for `Set`, each ignores a value that the server takes for absent. Those from
/// `Declared` on apply to every item of a list.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    /// The field is required.
    Set,
    /// A list or a map of at most this many items.
    AtMost(usize),
    /// A list in which no value comes twice.
    Distinct,
    /// A list in which no two items have the same value of this member.
    DistinctBy(&'static str),
    /// All of these constraints.
    All(&'static [Need]),
    /// A constraint that only these releases have.
    Only(Versions, &'static Need),
    /// One of the values that the field's Go type declares.
    Declared,
    /// One of these values.
    Among(&'static [&'static str]),
    /// A string in this format.
    In(&'static Format),
    /// An empty string, or one that meets this constraint.
    EmptyOr(&'static Need),
    /// A string that is not empty, although the field may be left out.
    Filled,
    /// A string of at most this many bytes.
    Longest(usize),
    /// A number in this inclusive range.
    Within(i64, i64),
    /// A file's permission bits.
    Mode,
    /// A port's number or name.
    Port,
    /// A count, or a percentage of at most this much.
    CountOrPercent(u64),
    /// A quantity of at least this much.
    Amount(Thousandths),
    /// A map whose keys are in this format.
    KeysIn(&'static Format),
    /// A map of valid label keys and values.
    Labels,
}

/// The constraints on the fields of several Go structs.
pub(crate) type FieldTable = &'static [(GoStruct, &'static [(&'static str, Need)])];

pub(crate) const COUNT: Need = Need::Within(0, i64::MAX);
pub(crate) const POSITIVE: Need = Need::Within(1, i64::MAX);
pub(crate) const ID: Need = Need::Within(0, i32::MAX as i64);
pub(crate) const LABEL: Need = Need::In(&DNS_LABEL);
pub(crate) const SUBDOMAIN: Need = Need::In(&DNS_SUBDOMAIN);
pub(crate) const QUALIFIED: Need = Need::In(&QUALIFIED_NAME);
pub(crate) const SEGMENT: Need = Need::In(&names::PATH_SEGMENT);
pub(crate) const CHOSEN: Need = Need::All(&[Need::Set, Need::Declared]);
pub(crate) const SET_LABEL: Need = Need::All(&[Need::Set, LABEL]);
pub(crate) const SET_SUBDOMAIN: Need = Need::All(&[Need::Set, SUBDOMAIN]);
pub(crate) const SET_QUALIFIED: Need = Need::All(&[Need::Set, QUALIFIED]);
pub(crate) const SET_SEGMENT: Need = Need::All(&[Need::Set, SEGMENT]);
pub(crate) const SET_PORT: Need = Need::All(&[Need::Set, Need::Port]);
pub(crate) const ADDRESS: Need =
    Need::All(&[Need::In(&formats::ADDRESS), Need::Only(addresses::STRICT, &Need::In(&addresses::STRICT_ADDRESS))]);
pub(crate) const RANGE: Need =
    Need::All(&[Need::In(&formats::CIDR), Need::Only(addresses::STRICT, &Need::In(&addresses::STRICT_RANGE))]);
/// An address at which another machine can reach an endpoint.
pub(crate) const REMOTE_ADDRESS: Need = Need::All(&[ADDRESS, Need::In(&addresses::REMOTE)]);

impl Need {
    fn demands_a_value(self) -> bool {
        match self {
            Self::Set => true,
            Self::All(needs) => needs.iter().any(|need| need.demands_a_value()),
            Self::Only(_, need) => need.demands_a_value(),
            _ => false,
        }
    }
}

/// Go decodes an absent string as an empty one, so the two count as the same.
fn or_empty(value: Json<'_>) -> Json<'_> {
    if value.is_set() { value } else { Json::Text("") }
}

impl Site<'_, '_> {
    /// Holds a member to a constraint.
    pub(crate) fn need(&mut self, key: &'static str, need: Need) {
        let value = self.value.get(key);
        if value.is_set() || need.demands_a_value() {
            self.step(Step::Key(key), value, |field| field.as_field(need));
        }
    }

    fn as_field(&mut self, need: Need) {
        let is_absent = self.shape.is_nothing(self.value);
        match need {
            Need::Set if is_absent || self.value.as_text() == Some("") => {
                let allowed = [self.shape, self.shape.items()].map(|shape| shape.allowed_values()).concat();
                let missing = Violation::missing(self.path);
                self.found.push(match allowed.as_slice() {
                    [] => missing,
                    _ => missing.advising(format!("Set it to one of {}.", allowed.join(", "))),
                });
            }
            Need::All(needs) => needs.iter().for_each(|need| self.as_field(*need)),
            Need::Only(releases, need) => self.only_in(releases, |field| field.as_field(*need)),
            _ if is_absent => {}
            Need::AtMost(most) => {
                let count = self.value.items().len() + self.value.members().len();
                if count > most {
                    let remedy = format!("Remove {} of them.", count - most);
                    self.refuse("", format!("it must have at most {most} items")).advising(remedy);
                }
            }
            Need::Distinct => self.unique_items("value", |item| Some(or_empty(item))),
            Need::DistinctBy(key) => self.unique_items(key, |item| Some(or_empty(item.get(key)))),
            _ if self.value.is_list() => {
                for (index, item) in self.value.items().iter().enumerate() {
                    let is_empty_text = !item.is_set() && self.shape.items().value_type() == Type::Text;
                    let item = if is_empty_text { Json::Text("") } else { *item };
                    self.step(Step::Index(index), item, |item| item.must_meet(need));
                }
            }
            _ => self.must_meet(need),
        }
    }

    /// Holds the site's own value to a constraint, even if it is empty.
    pub(crate) fn must_meet(&mut self, need: Need) {
        match (need, self.value.read()) {
            (Need::All(needs), _) => needs.iter().for_each(|need| self.must_meet(*need)),
            (Need::Only(releases, need), _) => self.only_in(releases, |site| site.must_meet(*need)),
            (Need::Declared, _) => self.must_meet(Need::Among(self.shape.allowed_values())),
            (Need::Among(allowed), Json::Text(text)) if !allowed.is_empty() && !allowed.contains(&text) => {
                self.must_be_among("", allowed, &[]);
            }
            (Need::In(format), Json::Text(text)) => self.found.extend(Violation::unless_in(format, self.path, text)),
            (Need::EmptyOr(need), Json::Text(text)) if !text.is_empty() => self.must_meet(*need),
            (Need::Filled, Json::Text("")) => {
                _ = self.refuse("", "it must not be empty").advising("Fill it in, or remove it.")
            }
            (Need::Longest(most), Json::Text(text)) if text.len() > most => {
                let remedy = format!("Shorten it by {}.", text.len() - most);
                self.must_be("", format_args!("at most {most} characters long"), &[]).advising(remedy);
            }
            (Need::Within(least, i64::MAX), Json::Int(number)) if number < least => {
                self.must_be("", format_args!("at least {least}"), &[]).near(Json::Int(least));
            }
            (Need::Within(least, most), Json::Int(number)) if !(least..=most).contains(&number) => {
                let nearest = Json::Int(number.max(least).min(most));
                self.must_be("", format_args!("from {least} to {most}"), &[]).near(nearest);
            }
            (Need::Mode, Json::Int(number)) if !(0..=0o777).contains(&number) => {
                let fault = self.must_be("", "from 0 to 511, which is 0777 in octal", &[]);
                match i64::from_str_radix(&number.to_string(), 8) {
                    Ok(mode @ 0..=0o777) => {
                        fault.advising(format!("For the octal {number}, write 0{number} or {mode}."))
                    }
                    _ => fault.advising("Leave out all but the nine permission bits, as in 0755."),
                };
            }
            (Need::Port, Json::Text(name)) => match name.parse::<u16>() {
                Ok(number) => {
                    self.must_be("", "a number without quotes, or a port's name", &[])
                        .near(Json::Int(number.max(1).into()));
                }
                Err(_) => self.must_meet(Need::In(&names::PORT_NAME)),
            },
            (Need::Port, _) => self.must_meet(Need::Within(1, 65_535)),
            (Need::CountOrPercent(most), Json::Text(text)) => self.percentage(text, most),
            (Need::CountOrPercent(_), _) => self.must_meet(COUNT),
            (Need::Amount(least), _) if amounts::of(self.value).is_some_and(|amount| amount < least) => {
                self.must_be("", if least == 0 { "at least 0" } else { "more than 0" }, &[]);
            }
            (Need::KeysIn(format), Json::Map(members)) => {
                for &(key, member) in members.iter().filter(|(key, _)| !(format.holds)(key)) {
                    let demand = format!("its key must be {}", format.words);
                    let violation = Violation::new(Cause::Value, &self.path.join(&[Step::Key(key)]), member, demand);
                    self.found.push(Violation { form: Form::Key(format.holds), ..violation });
                }
            }
            (Need::Labels, Json::Map(members)) => {
                self.must_meet(Need::KeysIn(&QUALIFIED_NAME));
                for &(key, label) in members.iter().filter(|(_, label)| !(LABEL_VALUE.holds)(label.text())) {
                    self.step(Step::Key(key), label, |label| label.must_meet(Need::In(&LABEL_VALUE)));
                }
            }
            _ => {}
        }
    }

    fn percentage(&mut self, text: &str, most: u64) {
        match amounts::percent(text) {
            Some(percent) if percent <= most => {}
            Some(_) => _ = self.must_be("", format_args!("at most {most}%"), &[]).near(Json::Text(&format!("{most}%"))),
            None => {
                let fault = self.must_be("", "a number without quotes, or a whole percentage such as \"25%\"", &[]);
                if let Ok(count) = text.parse::<u32>() {
                    fault.near(Json::Int(count.into()));
                }
            }
        }
    }
}
