//! `check` and `diff`: read, pair, inspect, locate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use write_guard_policy::json::Arena;
use write_guard_policy::rules::Rule;
use write_guard_policy::settings::Settings;
use write_guard_policy::text::is_private;

use crate::args::Options;
use crate::catalog::Catalog;
use crate::input::locate::{Outline, Place};
use crate::input::{self, Error, Input, Object};
use crate::inspect::{Inspector, Remark};
use crate::pairing::{self, Partner};
use crate::progress;

/// Objects that share one arena, and so one reading of the settings and of each CRD.
const BATCH: usize = 128;

/// A finding, with its object and its place.
pub struct Report {
    pub remark: Remark,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub file: String,
    pub place: Place,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Report>,
    pub not_checked: Vec<Report>,
    pub errors: Vec<Error>,
    pub objects: usize,
    pub files: usize,
    pub skipped: usize,
    /// For `diff`: how many objects were compared with an old self, and how many are hooks.
    pub compared: Option<(usize, usize)>,
}

pub fn check(paths: &[PathBuf], options: &Options) -> Outcome {
    run(None, paths, options).unwrap_or_else(Outcome::failed)
}

pub fn diff(old: &Path, new: &Path, options: &Options) -> Outcome {
    run(Some(old.into()), &[new.into()], options).unwrap_or_else(Outcome::failed)
}

impl Outcome {
    fn failed(error: Error) -> Self {
        Self { errors: vec![error], ..Self::default() }
    }
}

fn run(old_path: Option<PathBuf>, paths: &[PathBuf], options: &Options) -> Result<Outcome, Error> {
    let all_paths = old_path.iter().chain(paths).chain(&options.crds).chain(&options.settings);
    if all_paths.filter(|path| input::is_stdin(path)).count() > 1 {
        return Err(Error::general("standard input (-) can be read only once".into()));
    }
    // The YAML parser recurses, and its frames are large.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(32 << 20).build();
    pool.map_err(|error| Error::general(error.to_string()))?.install(|| read_and_inspect(old_path, paths, options))
}

fn read_and_inspect(old_path: Option<PathBuf>, paths: &[PathBuf], options: &Options) -> Result<Outcome, Error> {
    let (settings, given_crds) = read_settings(options)?;
    let read = |paths: &[PathBuf]| if paths.is_empty() { Input::default() } else { Input::read(paths) };
    let (mut old, mut new, mut crds) = (read(old_path.as_slice()), read(paths), read(&options.crds));
    if !crds.objects.is_empty() && !crds.objects.iter().any(Object::is_crd) {
        crds.errors.push(Error::general("--crds leads to no CustomResourceDefinition".into()));
    }
    let mut old_catalog = Catalog::default();
    // An old CRD that cannot be used is what the upgrade may be there to mend.
    let _ = old_catalog.add_from(&old.objects);
    let mut catalog = old_catalog.clone();
    given_crds.into_iter().for_each(|crd| catalog.add(crd));
    let mut errors = [catalog.add_from(&crds.objects), catalog.add_from(&new.objects), crds.errors].concat();
    for input in [&mut old, &mut new] {
        pairing::settle(input, &catalog, options.namespace.as_deref());
        errors.append(&mut input.errors);
    }
    errors.sort();
    errors.dedup();

    let pairs = pairing::pair(&old.objects, &new.objects);
    let bar = progress::bar("Checking", pairs.len());
    let inspect_batch = |batch: &[(&Object, Partner<'_>)]| {
        let arena = Arena::default();
        let mut inspector = Inspector::new(&arena, &settings, options, &catalog, &old_catalog);
        batch
            .iter()
            .map(|(object, partner)| inspector.inspect(object, *partner))
            .inspect(|_| bar.inc(1))
            .collect::<Vec<_>>()
    };
    let remarks: Vec<_> = pairs.par_chunks(BATCH).flat_map_iter(inspect_batch).collect();
    let (not_checked, findings) =
        locate(&new.objects, remarks).into_iter().partition(|report| report.remark.rule == Rule::NotChecked);
    let compared = pairs.iter().filter(|pair| matches!(pair.1, Partner::Old(_))).count();
    Ok(Outcome {
        findings,
        not_checked,
        errors,
        objects: new.objects.len(),
        files: new.files,
        skipped: new.skipped,
        compared: old_path.map(|_| (compared, new.objects.iter().filter(|object| object.is_hook).count())),
    })
}

/// The settings without their CRDs, and those.
fn read_settings(options: &Options) -> Result<(Value, Vec<Value>), Error> {
    let Some(path) = &options.settings else { return Ok(Default::default()) };
    let (arena, mut settings) = (Arena::default(), input::read_single(path)?);
    let checked = Settings::read(arena.copy(&settings)).and_then(|settings| settings.check_crds());
    checked.map_err(|error| Error::in_file(&path.display().to_string(), None, error.to_string()))?;
    let crds = settings.get_mut("crds").and_then(Value::as_array_mut).map(std::mem::take);
    Ok((settings, crds.unwrap_or_default()))
}

fn locate(objects: &[Object], remarks: Vec<Vec<Remark>>) -> Vec<Report> {
    let mut flagged: Vec<_> = objects.iter().zip(remarks).filter(|(_, remarks)| !remarks.is_empty()).collect();
    let by_document = flagged.par_chunk_by_mut(|a, b| Arc::ptr_eq(&a.0.document, &b.0.document));
    let in_document = |flagged: &mut [(&Object, Vec<Remark>)]| {
        let outline = Outline::of(&flagged[0].0.document);
        let mut reports = Vec::new();
        for (object, remarks) in flagged {
            reports.extend(remarks.drain(..).map(|remark| {
                let path = write_guard_policy::path::Path([object.path().0, remark.steps()].concat());
                Report {
                    place: outline.find_showing(&path, |reached| !is_private(&object.kind, reached)),
                    remark,
                    kind: object.kind.clone(),
                    namespace: object.namespace.clone(),
                    name: object.name.clone(),
                    file: object.document.source.name.clone(),
                }
            }));
        }
        reports.sort_by_key(|report| (report.place.line, report.place.column));
        reports
    };
    by_document.flat_map_iter(in_document).collect()
}
