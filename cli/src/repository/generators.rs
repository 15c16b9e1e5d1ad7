//! Gives the generators of an ApplicationSet the repository's folders and files.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value;
use write_guard_forecast::units::Definition;
use write_guard_forecast::units::application_set::{self, Surroundings};

use super::checkout::Checkout;
use super::recipe::Recipe;
use crate::input::{self, files};
use crate::render::{Content, Obstacle, go_templates};

pub fn recipe(checkout: &Checkout<'_>, set: &Definition) -> Recipe {
    let world = World { checkout, read: RefCell::default(), fault: RefCell::default() };
    let generated = application_set::generate(set, &world);
    let gap = |problem| (problem, "Check what it deploys by its chart or kustomization, with --applier argocd.");
    Recipe {
        generated: generated.applications,
        gaps: generated.gaps.into_iter().map(gap).collect(),
        other_files: world.read.into_inner(),
        obstacle: world.fault.into_inner(),
        ..Recipe::default()
    }
}

/// With `crosses_slashes`, a `*` also fits a slash.
pub fn glob(pattern: &str, crosses_slashes: bool) -> Result<GlobMatcher, String> {
    // Two stars then mean no more than one, so `**/` needs a folder.
    let single = if crosses_slashes { pattern.replace("**", "*") } else { pattern.into() };
    let glob = GlobBuilder::new(&single).literal_separator(!crosses_slashes).build();
    glob.map(|glob| glob.compile_matcher())
        .map_err(|error| format!("the pattern {pattern} is malformed: {}", error.kind()))
}

struct World<'w, 'c> {
    checkout: &'w Checkout<'c>,
    read: RefCell<Vec<(PathBuf, Content)>>,
    /// What would fail Argo CD too, or has failed here.
    fault: RefCell<Option<Obstacle>>,
}

impl World<'_, '_> {
    fn fail(&self, obstacle: impl Into<Obstacle>) -> String {
        self.fault.borrow_mut().get_or_insert(obstacle.into());
        "a generator has failed".into()
    }

    /// Lists the files that a pattern may fit or lead to: each with its name from the top, and its path in the tree.
    fn files_near(&self, repository: &str, pattern: &str) -> Result<Vec<(PathBuf, PathBuf)>, String> {
        let is_here = self.checkout.remotes.include(repository);
        let fixed = pattern.find(['*', '?', '[', '{']).map_or(pattern, |at| &pattern[..at]);
        let fixed = fixed.rsplit_once('/').map_or("", |(folder, _)| folder);
        let folder = match self.checkout.locate(fixed) {
            Ok(folder) if is_here != Some(false) => folder,
            // Git keeps no empty folder, so this one goes with its last application.
            Err(_)
                if is_here == Some(true)
                    || self.checkout.locate(fixed.split('/').next().unwrap_or_default()).is_ok()
                        && is_here.is_none() =>
            {
                return Ok(Vec::new());
            }
            _ => return Err(format!("its generator reads {repository}, which is another repository")),
        };
        let entries = self.checkout.tree.files_under(&folder, &|_, _| true).map_err(|error| self.fail(error))?;
        Ok(entries
            .into_iter()
            .filter_map(|entry| Some((Path::new(fixed).join(entry.name), entry.path.ok()?)))
            .collect())
    }
}

/// A generator's pattern has no alternatives in braces.
fn without_braces(pattern: &str) -> String {
    pattern.replace('{', "[{]").replace('}', "[}]")
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Surroundings for World<'_, '_> {
    fn folders(&self, repository: &str, pattern: &str) -> Result<Vec<String>, String> {
        // Here `**` is no more than `*`.
        let matcher = glob(&without_braces(pattern).replace("**", "*"), false)?;
        let files = self.files_near(repository, pattern)?;
        let folders = files.iter().flat_map(|(name, _)| name.ancestors().skip(1));
        let is_listed = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.ancestors().any(files::is_hidden);
        Ok(folders.filter(is_listed).filter(|folder| matcher.is_match(folder)).map(with_slashes).collect())
    }

    fn files(&self, repository: &str, pattern: &str) -> Result<Vec<(String, Value)>, String> {
        let matcher = glob(&without_braces(pattern), true)?;
        let tree = &self.checkout.tree;
        let read = |(name, path): (PathBuf, PathBuf)| {
            let documents = tree.documents(&path).map_err(|error| self.fail(error))?;
            self.read.borrow_mut().extend(tree.content(&path).map(|content| (path, content)));
            Ok((with_slashes(&name), documents.first().cloned().unwrap_or_default()))
        };
        self.files_near(repository, pattern)?
            .into_iter()
            .filter(|(name, _)| matcher.is_match(name) || name.starts_with(pattern))
            .map(read)
            .collect()
    }

    fn run_templates(&self, templates: &[&str], parameters: &[Value]) -> Result<Vec<Vec<String>>, String> {
        go_templates::run(templates, parameters).map_err(|error| {
            // Helm lacks one function of Argo CD, and is stricter about a member of something that is missing.
            let is_helms_own =
                ["\"slugify\" not defined", "nil pointer evaluating"].iter().any(|words| error.message.contains(words));
            if is_helms_own {
                format!("its template needs more than Helm can do: {}", error.message)
            } else {
                self.fail(error)
            }
        })
    }

    fn parse(&self, yaml: &str) -> Result<Value, String> {
        let documents =
            input::values_in("what its template gives".into(), yaml.into()).map_err(|error| self.fail(error))?;
        Ok(documents.into_iter().next().unwrap_or_default())
    }
}
