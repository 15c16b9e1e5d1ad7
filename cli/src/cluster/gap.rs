//! What could not be read from the cluster. It is an error if the verdict rests on it, and else not checked.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use write_guard_policy::internal::review::findings::{self, Detail};
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::server::write::Write;
use write_guard_policy::internal::value::json::{Arena, Json};
use write_guard_policy::internal::value::path::Path;

use super::reader::Unread;
use crate::input::{Error, Object};
use crate::output::{Report, count};
use crate::remark::Remark;

pub struct Gap<'o> {
    /// The manifest that it bears on, unless it bears on the whole run.
    pub(super) object: Option<&'o Object>,
    problem: String,
    remedy: String,
    is_error: bool,
}

impl<'o> Gap<'o> {
    pub(super) fn new(object: Option<&'o Object>, effect: &str, why: Unread) -> Self {
        Self { object, problem: format!("{effect}, as {}", why.cause), remedy: why.remedy, is_error: false }
    }

    /// For what the verdict rests on. The documented role leaves Secrets out, so being forbidden those is no error.
    pub(super) fn in_input(object: Option<&'o Object>, effect: &str, why: Unread, is_secret: bool) -> Self {
        let is_error = !(is_secret && why.is_forbidden);
        Self { is_error, ..Self::new(object, effect, why) }
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// `None` if the settings turn `not-checked` off there.
    fn remark(self, settings: &Settings<'o>) -> Option<Remark> {
        let mut write = Write::from_request(Json::Null);
        if let Some(object) = self.object {
            (write.group, write.kind, write.namespace, write.name) =
                (&object.group, &object.kind, &object.namespace, &object.name);
        }
        let mut report = findings::Report::new(settings, &write, write.kind, Detail::EVERYTHING);
        report.not_checked(&Path::default(), || (self.problem, self.remedy));
        report.findings.pop().map(|finding| Remark::new(finding, &Path::default()))
    }
}

/// One error for each cause, which names the first object that it bears on.
pub fn errors_of(gaps: Vec<Gap<'_>>) -> Vec<Error> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for Gap { object, problem, remedy, .. } in gaps {
        by_cause.entry(format!("{problem}. {}", remedy.trim_end_matches('.'))).or_default().extend(object);
    }
    let error = |(cause, mut objects): (String, Vec<&Object>)| {
        objects.sort_by_key(|object| (&object.source.name, object.start()));
        let Some((first, others)) = objects.split_first() else { return Error::general(cause) };
        let more =
            if others.is_empty() { String::new() } else { format!(" and {}", count(others.len(), "more object")) };
        first.error(format!("{} {}{more}: {cause}", first.kind, first.name))
    };
    by_cause.into_iter().map(error).collect()
}

/// Adds each gap to the remarks on its object, and gives the reports for those that have none.
pub fn report_gaps(gaps: Vec<Gap<'_>>, remarked: &mut [(&Object, Vec<Remark>)], settings: &Value) -> Vec<Report> {
    let arena = Arena::default();
    let settings = Settings::read(arena.copy(settings)).unwrap_or_default();
    let (mut by_object, mut general) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for gap in gaps {
        match gap.object {
            Some(object) => by_object.entry(std::ptr::from_ref(object)).or_default().extend(gap.remark(&settings)),
            None => general.extend(gap.remark(&settings).map(|remark| Report::new(remark, "", "", ""))),
        }
    }
    for (object, remarks) in remarked {
        remarks.extend(by_object.remove(&std::ptr::from_ref(*object)).into_iter().flatten());
    }
    general
}
