//! Makes a copy of a chart that renders as it would in a cluster.
//!
//! `helm template` has no flag for the revision, and its `lookup` finds nothing. The copy gets a prelude, a template
//! that runs first and supplies both.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::lookups;
use super::scratch::private_folder;
use crate::error::Error;

/// How many folders deep the prelude lies. Helm runs the deepest template first, and all of them share one `.Release`.
const PRELUDE_DEPTH: usize = 40;
/// Helm unpacks no larger chart.
const MAX_ARCHIVE_BYTES: u64 = 100 << 20;
/// How many archives may lie inside one another.
const MAX_ARCHIVE_DEPTH: usize = 16;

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
        let entries = WalkDir::new(&self.original).follow_links(true).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry?;
            let inside = entry.path().strip_prefix(&self.original).unwrap_or(entry.path());
            if entry.file_type().is_dir() {
                fs::create_dir_all(self.path().join(inside))?;
            } else if entry.file_type().is_file() {
                let bytes = fs::read(entry.path())?;
                fs::write(self.path().join(inside), redirect_lookups(inside, bytes, 0))?;
            }
        }
        Ok(())
    }

    /// Adds a template that runs before all others, and returns the path to render.
    pub fn with_prelude(&self, prelude: &str) -> Result<PathBuf, Error> {
        self.write_prelude(prelude).map_err(not_copied)?;
        Ok(self.path())
    }

    fn write_prelude(&self, prelude: &str) -> io::Result<()> {
        let folder: PathBuf = iter::once("templates").chain(iter::repeat_n("z", PRELUDE_DEPTH)).collect();
        let file = folder.join("write-guard.yaml");
        if self.original.is_dir() {
            fs::create_dir_all(self.path().join(folder))?;
            fs::write(self.path().join(file), prelude)
        } else {
            let archive = fs::read(&self.original)?;
            fs::write(self.path(), repack(&archive, Some((&file, prelude)), 0)?)
        }
    }
}

fn not_copied(error: io::Error) -> Error {
    Error::general(format!("cannot copy the chart, to render it as an upgrade: {error}"))
}

pub fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "tgz")
}

/// Returns a chart's file with the look-ups in its templates redirected. A malformed one is left for Helm to report.
fn redirect_lookups(path: &Path, bytes: Vec<u8>, depth: usize) -> Vec<u8> {
    let is_packed_subchart = is_archive(path) && path.parent().is_some_and(|folder| folder.ends_with("charts"));
    if is_packed_subchart && depth < MAX_ARCHIVE_DEPTH {
        return repack(&bytes, None, depth + 1).unwrap_or(bytes);
    }
    match str::from_utf8(&bytes) {
        Ok(text) if path.iter().any(|folder| folder == "templates") && text.contains("lookup") => {
            lookups::redirected(text).into()
        }
        _ => bytes,
    }
}

/// Returns the files of an archive, with their paths.
pub fn unpack(archive: &[u8]) -> io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(GzDecoder::new(archive).take(MAX_ARCHIVE_BYTES)).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.push((entry.path()?.into_owned(), bytes));
        }
    }
    Ok(files)
}

/// Packs a chart again with its look-ups redirected. `added` is one more file, with its path inside the chart.
fn repack(archive: &[u8], added: Option<(&Path, &str)>, depth: usize) -> io::Result<Vec<u8>> {
    let files = unpack(archive)?;
    let top_folder = files.first().and_then(|(path, _)| path.iter().next()).map(PathBuf::from).unwrap_or_default();
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut append = |path: &Path, bytes: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        builder.append_data(&mut header, path, bytes)
    };
    for (path, bytes) in files {
        append(&path, &redirect_lookups(&path, bytes, depth))?;
    }
    if let Some((path, text)) = added {
        append(&top_folder.join(path), text.as_bytes())?;
    }
    builder.into_inner()?.finish()
}

/// Returns the texts of the `values.yaml` of a chart and of its subcharts, packed or not.
pub fn default_values(chart: &Path) -> Vec<String> {
    let mut texts = Vec::new();
    for entry in WalkDir::new(chart).follow_links(true).into_iter().flatten() {
        if entry.path().ends_with("values.yaml") || is_archive(entry.path()) {
            let bytes = fs::read(entry.path()).unwrap_or_default();
            collect_values(entry.path(), &bytes, 0, &mut texts);
        }
    }
    texts
}

fn collect_values(path: &Path, bytes: &[u8], depth: usize, texts: &mut Vec<String>) {
    if path.ends_with("values.yaml") {
        texts.push(String::from_utf8_lossy(bytes).into());
    } else if is_archive(path) && depth < MAX_ARCHIVE_DEPTH {
        for (path, bytes) in unpack(bytes).unwrap_or_default() {
            collect_values(&path, &bytes, depth + 1, texts);
        }
    }
}
