//! A copy of a chart that renders as it would in a cluster. `helm template` has no flag for the revision, and no `lookup`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::lookups;
use super::values::private_folder;
use crate::error::Error;

/// Helm runs the deepest template first, and all templates share one `.Release`.
const PRELUDE_DEPTH: usize = 40;
/// Helm unpacks no larger chart.
const LARGEST_ARCHIVE: u64 = 100 << 20;
const DEEPEST_ARCHIVE: usize = 16;

pub struct ChartCopy {
    original: PathBuf,
    folder: TempDir,
}

impl ChartCopy {
    pub fn of(chart: &Path) -> Result<Self, Error> {
        let copy = Self { original: chart.into(), folder: private_folder()? };
        if chart.is_dir() {
            copy.copy_files().map_err(not_copied)?;
        }
        Ok(copy)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join(if self.original.is_dir() { "chart" } else { "chart.tgz" })
    }

    fn copy_files(&self) -> io::Result<()> {
        for entry in WalkDir::new(&self.original)
            .follow_links(true)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
        {
            let entry = entry?;
            let inside = entry.path().strip_prefix(&self.original).unwrap_or(entry.path());
            if entry.file_type().is_dir() {
                fs::create_dir_all(self.path().join(inside))?;
            } else if entry.file_type().is_file() {
                fs::write(self.path().join(inside), redirected(inside, fs::read(entry.path())?, 0))?;
            }
        }
        Ok(())
    }

    /// Adds a template that runs before all others, and gives the path to render.
    pub fn with_prelude(&self, prelude: &str) -> Result<PathBuf, Error> {
        let place: PathBuf =
            iter::once("templates").chain(iter::repeat_n("z", PRELUDE_DEPTH)).chain(["write-guard.yaml"]).collect();
        let written = if self.original.is_dir() {
            let file = self.path().join(place);
            fs::create_dir_all(file.parent().unwrap_or(&file)).and_then(|()| fs::write(file, prelude))
        } else {
            let archive = fs::read(&self.original).and_then(|bytes| repacked(&bytes, Some((&place, prelude)), 0));
            archive.and_then(|archive| fs::write(self.path(), archive))
        };
        written.map(|()| self.path()).map_err(not_copied)
    }
}

fn not_copied(error: io::Error) -> Error {
    Error::general(format!("cannot copy the chart, to render it as an upgrade: {error}"))
}

fn is_subchart_archive(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "tgz") && path.parent().is_some_and(|folder| folder.ends_with("charts"))
}

/// A file of a chart, with the look-ups of its templates redirected. What is malformed is left for Helm to report.
fn redirected(path: &Path, bytes: Vec<u8>, depth: usize) -> Vec<u8> {
    if is_subchart_archive(path) && depth < DEEPEST_ARCHIVE {
        return repacked(&bytes, None, depth + 1).unwrap_or(bytes);
    }
    match str::from_utf8(&bytes) {
        Ok(text) if path.iter().any(|folder| folder == "templates") && text.contains("lookup") => {
            lookups::redirected(text).into()
        }
        _ => bytes,
    }
}

/// The files of an archive, with their paths.
fn unpacked(archive: &[u8]) -> io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(GzDecoder::new(archive).take(LARGEST_ARCHIVE)).entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        if entry.header().entry_type().is_file() {
            entry.read_to_end(&mut bytes)?;
            files.push((entry.path()?.into_owned(), bytes));
        }
    }
    Ok(files)
}

/// `added` is one more file, by its path in the chart.
fn repacked(archive: &[u8], added: Option<(&Path, &str)>, depth: usize) -> io::Result<Vec<u8>> {
    let files = unpacked(archive)?;
    let chart = files.first().and_then(|(path, _)| path.iter().next()).map(PathBuf::from).unwrap_or_default();
    let files = files.into_iter().map(|(path, bytes)| (redirected(&path, bytes, depth), path));
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (bytes, path) in files.chain(added.map(|(path, text)| (text.into(), chart.join(path)))) {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        builder.append_data(&mut header, path, bytes.as_slice())?;
    }
    builder.into_inner()?.finish()
}

/// The texts of the `values.yaml` of a chart and of its subcharts, packed or not.
pub fn default_values(chart: &Path) -> Vec<String> {
    fn in_file(path: &Path, bytes: Vec<u8>, depth: usize) -> Vec<String> {
        if path.ends_with("values.yaml") {
            return vec![String::from_utf8_lossy(&bytes).into()];
        }
        let files = unpacked(&bytes).ok().filter(|_| depth < DEEPEST_ARCHIVE).unwrap_or_default();
        files
            .into_iter()
            .filter(|(path, _)| may_hold_values(path))
            .flat_map(|(path, bytes)| in_file(&path, bytes, depth + 1))
            .collect()
    }
    fn may_hold_values(path: &Path) -> bool {
        path.ends_with("values.yaml") || path.extension().is_some_and(|end| end == "tgz")
    }
    let files =
        WalkDir::new(chart).follow_links(true).into_iter().flatten().filter(|entry| may_hold_values(entry.path()));
    files.flat_map(|file| in_file(file.path(), fs::read(file.path()).unwrap_or_default(), 0)).collect()
}
