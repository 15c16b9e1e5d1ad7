//! What could not be read from the cluster, and so is not checked.

use std::collections::HashMap;

use serde_json::Value;
use write_guard_policy::internal::review::findings::{self, Detail};
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::server::write::Write;
use write_guard_policy::internal::value::json::{Arena, Json};
use write_guard_policy::internal::value::path::Path;

use super::reader::Unread;
use crate::input::Object;
use crate::output::Report;
use crate::remark::Remark;

pub struct Gap<'o> {
    /// The manifest that it bears on, unless it bears on the whole run.
    pub(super) object: Option<&'o Object>,
    problem: String,
    remedy: String,
}

impl<'o> Gap<'o> {
    pub(super) fn new(object: Option<&'o Object>, effect: &str, why: Unread) -> Self {
        Self { object, problem: format!("{effect}, as {}", why.cause), remedy: why.remedy }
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
