//! Validation of the `events.k8s.io` API group. The core group's older Event has hardly any.

use write_guard_server::shape::GoStruct as Go;

use crate::built_in::need::Need::{All, Among, Longest, Set, Within};
use crate::built_in::need::{FieldTable, Need, SET_QUALIFIED};
use crate::built_in::site::Site;

const WORD: Need = All(&[Set, Longest(128)]);
const OF_NEW_EVENT: [(&str, Need); 7] = [
    ("action", WORD),
    ("eventTime", Set),
    ("note", Longest(1024)),
    ("reason", WORD),
    ("reportingController", SET_QUALIFIED),
    ("reportingInstance", WORD),
    ("type", All(&[Set, Among(&["Normal", "Warning"])])),
];

pub(super) const FIELDS: FieldTable = &[(Go::EventsV1EventSeries, &[("count", Within(2, i64::MAX))])];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    // A stored event may have been written through the core group, which asks for none of this.
    if site.shape.go_struct() == Go::EventsV1Event && site.is_create() {
        OF_NEW_EVENT.into_iter().for_each(|(key, need)| site.need(key, need));
    }
}
