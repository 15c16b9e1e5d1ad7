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
pub fn of<'i>(mut remarked: Vec<Remarked<'i>>, new: &'i Input, settings: &Value) -> Vec<Report> {
    let indices: HashMap<_, _> =
        remarked.iter().enumerate().map(|(index, entry)| (std::ptr::from_ref(entry.0), index)).collect();
    let mut take =
        |object| indices.get(&std::ptr::from_ref(object)).map(|index| std::mem::take(&mut remarked[*index].1));
    let mut of_new: Vec<_> =
        new.objects.iter().chain(&new.patches).map(|object| (object, take(object).unwrap_or_default())).collect();
    of_new.par_chunks_mut(BATCH).for_each(|batch| screen_batch(batch, settings));
    let mut all: Vec<_> = of_new.into_iter().chain(remarked).filter(|(_, remarks)| !remarks.is_empty()).collect();
    let sharing_text = all.par_chunk_by_mut(|(one, _), (next, _)| one.shares_text_with(next));
    let mut reports: Vec<_> = sharing_text.flat_map_iter(locate_all).collect();
    let arena = Arena::default();
    let settings = Settings::read(arena.copy(settings)).unwrap_or_default();
    reports.extend(new.unread.iter().filter_map(|unread| of_unread(&settings, unread)));
    reports
}

fn screen_batch(batch: &mut [Remarked<'_>], settings: &Value) {
    let arena = Arena::default();
    let settings = Settings::read(arena.copy(settings)).unwrap_or_default();
    for (object, remarks) in batch.iter_mut().filter(|(object, remarks)| screen::is_needed(object, remarks)) {
        screen::screen(&arena, &settings, object, remarks);
    }
}

/// For objects that lie in one piece of text, which is read once.
fn locate_all(remarked: &mut [Remarked<'_>]) -> Vec<Report> {
    let Some(outline) = remarked.first().map(|(object, _)| Outline::around(object)) else { return Vec::new() };
    remarked.iter_mut().flat_map(|(object, remarks)| locate(&outline, object, std::mem::take(remarks))).collect()
}

fn locate(outline: &Outline, object: &Object, remarks: Vec<Remark>) -> Vec<Report> {
    let report = |mut remark: Remark| {
        // What is pruned may be a private value that has slipped out of its place.
        let place = outline.find(object, &remark.steps(), remark.rule != &pruned_field::RULE);
        if place.is_key_private {
            remark.hide_last_key();
        }
        let (source, template) = (Arc::clone(&object.source), object.helm_source.clone());
        let location = Some(Location { source, template, place: Some(place) });
        Report { location, ..Report::new(remark, &object.kind, &object.namespace, object.shown_name()) }
    };
    let mut reports: Vec<_> = remarks.into_iter().map(report).collect();
    reports.sort_by_key(|report| report.location.as_ref()?.place.as_ref().map(|place| (place.line, place.column)));
    reports
}

fn of_unread(settings: &Settings<'_>, unread: &Unread) -> Option<Report> {
    let place = unread.at.map(|at| Place::at(&unread.source, at, String::new()));
    let location = Location { source: Arc::clone(&unread.source), template: None, place };
    Some(Report { location: Some(location), ..Report::new(screen::unread(settings, unread.reason)?, "", "", "") })
}
