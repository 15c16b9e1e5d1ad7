//! Supplies a chart's dependencies to its copy from an earlier revision, since git seldom holds them.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use ignore::gitignore::Gitignore;
use serde_json::Value;

use crate::error::Error;
use crate::input::{self, files};
use crate::program;
use crate::render::chart_copy::{is_archive, unpack};
use crate::render::not_kept;

/// Fills the `charts/` of `copy` if it lacks a dependency. `current` is the same chart in the work tree.
pub fn supply(copy: &Path, current: &Path) -> Result<(), Error> {
    if !lacks_a_dependency(copy) {
        return Ok(());
    }
    if has_same_archives(copy, current) && current.join("charts").is_dir() {
        copy_archives(current, copy).map_err(not_kept)
    } else {
        program::output(Command::new("helm").args(["dependency", "build"]).arg(copy))?;
        Ok(())
    }
}

/// Makes the check that Helm makes before it renders: each dependency needs a subchart of its name, in any version.
/// A chart that cannot be read is left for Helm to report.
fn lacks_a_dependency(chart: &Path) -> bool {
    // A `requirements.yaml` overrides the list in `Chart.yaml`.
    let declared =
        dependencies_in(&chart.join("requirements.yaml")).or_else(|| dependencies_in(&chart.join("Chart.yaml")));
    let Some(Value::Array(declared)) = declared else { return false };
    let Some(present) = subchart_names(chart) else { return false };
    declared.iter().any(|dependency| !present.contains(&dependency["name"]))
}

fn dependencies_in(file: &Path) -> Option<Value> {
    member(files::read_text(file).ok()?, "dependencies")
}

/// Returns a member of the first document of a text. Helm reads no further.
fn member(text: String, key: &str) -> Option<Value> {
    let documents = input::values_in(String::new(), text).ok()?;
    documents.first()?.get(key).cloned()
}

/// Returns the names of the charts in `charts/`, or `None` if one of them cannot be read.
fn subchart_names(chart: &Path) -> Option<Vec<Value>> {
    let (helmignore, _) = Gitignore::new(chart.join(".helmignore"));
    let mut names = Vec::new();
    for entry in fs::read_dir(chart.join("charts")).into_iter().flatten() {
        let entry = entry.ok()?;
        let is_packed = is_archive(&entry.path());
        let file = if is_packed { entry.path() } else { entry.path().join("Chart.yaml") };
        // Helm passes over names that begin so, and over what `.helmignore` lists.
        let is_ignored = entry.file_name().to_string_lossy().starts_with(['_', '.'])
            || helmignore.matched_path_or_any_parents(file.strip_prefix(chart).ok()?, false).is_ignore();
        if is_ignored || !file.is_file() {
            continue;
        }
        let metadata = if is_packed { packed_metadata(&file)? } else { files::read_text(&file).ok()? };
        names.push(member(metadata, "name")?);
    }
    Some(names)
}

/// Returns the text of a packed chart's own `Chart.yaml`.
fn packed_metadata(archive: &Path) -> Option<String> {
    let files = unpack(&fs::read(archive).ok()?).ok()?;
    let is_own_metadata = |path: &Path| path.ends_with("Chart.yaml") && path.iter().count() == 2;
    let (_, bytes) = files.iter().find(|(path, _)| is_own_metadata(path))?;
    Some(String::from_utf8_lossy(bytes).into_owned())
}

/// Whether two charts depend on the same published charts. One from a `file://` folder may differ at the same version.
fn has_same_archives(a: &Path, b: &Path) -> bool {
    let pinned = |chart: &Path| {
        dependencies_in(&chart.join("Chart.lock")).or_else(|| dependencies_in(&chart.join("Chart.yaml")))
    };
    let Some(dependencies) = pinned(a) else { return false };
    !dependencies.to_string().contains("\"file://") && Some(dependencies) == pinned(b)
}

fn copy_archives(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.join("charts"))?;
    for entry in fs::read_dir(from.join("charts"))? {
        let entry = entry?;
        if is_archive(&entry.path()) {
            fs::copy(entry.path(), to.join("charts").join(entry.file_name()))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEEDS_DB: (&str, &str) = ("Chart.yaml", "dependencies: [{name: db, alias: store, version: 2.0.0}]");

    fn lacks_one(files: &[(&str, &str)]) -> bool {
        let chart = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = chart.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        lacks_a_dependency(chart.path())
    }

    #[test]
    fn a_subchart_is_known_by_the_name_in_its_metadata() {
        assert!(!lacks_one(&[NEEDS_DB, ("charts/other/Chart.yaml", "{name: db, version: 1.0.0}")]));
        assert!(lacks_one(&[NEEDS_DB, ("charts/db/Chart.yaml", "name: other")]));
    }

    #[test]
    fn a_subchart_that_helm_ignores_does_not_count() {
        assert!(lacks_one(&[NEEDS_DB, ("charts/_db/Chart.yaml", "name: db"), ("charts/.gitkeep", "")]));
        assert!(lacks_one(&[NEEDS_DB, ("charts/db/Chart.yaml", "name: db"), (".helmignore", "charts/db/")]));
    }

    #[test]
    fn dependencies_are_declared_in_either_file() {
        assert!(!lacks_one(&[("Chart.yaml", "name: shop")]));
        assert!(lacks_one(&[NEEDS_DB]));
        assert!(lacks_one(&[("Chart.yaml", "name: shop"), ("requirements.yaml", NEEDS_DB.1)]));
    }

    #[test]
    fn a_broken_archive_is_left_for_helm_to_report() {
        assert!(!lacks_one(&[NEEDS_DB, ("charts/db-2.0.0.tgz", "not an archive")]));
    }
}
