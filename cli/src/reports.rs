//! Gives remarks their last correction, and their place in the text.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use write_guard_policy::internal::review::rules::pruned_field;
use write_guard_policy::internal::review::settings::Settings;
use write_guard_policy::internal::value::json::Arena;

use crate::input::locate::{Outline, Place};
use crate::input::{Input, Object, Unread};
use crate::output::{Location, Report};
use crate::remark::Remark;
use crate::screen;

/// Objects that share one arena, and so one reading of the settings.
const BATCH: usize = 128;

type Remarked<'i> = (&'i Object, Vec<Remark>);

/// In the order of NEW, with remarks on objects that it lacks after those.
pub fn of<'i>(mut remarked: Vec<Remarked<'i>>, new: &'i Input, old: &[Object], settings: &Value) -> Vec<Report> {
    let indices: HashMap<_, _> =
        remarked.iter().enumerate().map(|(index, entry)| (std::ptr::from_ref(entry.0), index)).collect();
    let mut take =
        |object| indices.get(&std::ptr::from_ref(object)).map(|index| std::mem::take(&mut remarked[*index].1));
    let mut of_new: Vec<_> =
        new.objects.iter().chain(&new.patches).map(|object| (object, take(object).unwrap_or_default())).collect();
    of_new.par_chunks_mut(BATCH).for_each(|batch| screen_batch(batch, old, settings));
    let all = of_new.into_par_iter().chain(remarked).filter(|(_, remarks)| !remarks.is_empty());
    let mut reports: Vec<_> = all.flat_map_iter(locate).collect();
    reports.extend(new.unread.iter().map(of_unread));
    reports
}

fn screen_batch(batch: &mut [Remarked<'_>], old: &[Object], settings: &Value) {
    let arena = Arena::default();
    let settings = Settings::read(arena.copy(settings)).unwrap_or_default();
    for (object, remarks) in batch.iter_mut().filter(|(object, remarks)| screen::is_needed(object, remarks)) {
        screen::screen(&arena, &settings, object, old, remarks);
    }
}

fn locate((object, remarks): Remarked<'_>) -> Vec<Report> {
    let outline = Outline::of(object);
    let report = |remark: Remark| {
        // What is pruned may be a private value that has slipped out of its place.
        let place = Some(outline.find(&remark.steps(), remark.rule != &pruned_field::RULE));
        let location = Location { source: Arc::clone(&object.source), template: object.helm_source.clone(), place };
        Report { location: Some(location), ..Report::new(remark, &object.kind, &object.namespace, object.shown_name()) }
    };
    let mut reports: Vec<_> = remarks.into_iter().map(report).collect();
    reports.sort_by_key(|report| report.location.as_ref()?.place.as_ref().map(|place| (place.line, place.column)));
    reports
}

fn of_unread(unread: &Unread) -> Report {
    let place = unread.at.map(|at| Place::at(&unread.source, at, String::new()));
    let location = Location { source: Arc::clone(&unread.source), template: None, place };
    Report { location: Some(location), ..Report::new(screen::unread(unread.reason), "", "", "") }
}
