//! The recipe of a Flux Kustomization.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;
use write_guard_forecast::units::edits::{self, Kustomization};
use write_guard_forecast::units::{Definition, Fields};

use super::checkout::Checkout;
use super::recipe::{CHECK_IT_THERE, GitSource, Part, Recipe};
use crate::render::kustomization::{Build, Reach};
use crate::render::{Miss, Obstacle, Tree, missed};

/// The name that Flux gives to the repository that it was bootstrapped from.
const BOOTSTRAP_SOURCE: &str = "flux-system";
/// The YAML files that Flux leaves out of a git source, unless that has its own `ignore`.
const NOT_DEPLOYED: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n\
    codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml";

/// Reads a `sourceRef` to a GitRepository. `namespace` is that of the object that has it.
pub fn git_source(checkout: &Checkout<'_>, reference: &Value, namespace: &str) -> GitSource {
    let name = reference.text("name");
    let written = checkout.git_sources(name, reference.at("namespace").as_str().unwrap_or(namespace));
    let bootstrap = checkout.git_sources(BOOTSTRAP_SOURCE, "");
    let remotes = checkout.remotes.or(bootstrap.iter().map(|source| source.text("spec.url")));
    let answers: Vec<_> = written.iter().map(|source| remotes.include(source.text("spec.url"))).collect();
    let is_here = if answers.contains(&Some(true)) {
        Some(true)
    } else if !answers.is_empty() && !answers.contains(&None) {
        Some(false)
    } else {
        (name == BOOTSTRAP_SOURCE).then_some(true)
    };
    let revisions = written.iter().map(|source| source.at("spec.ref").to_string()).collect();
    GitSource { name: format!("GitRepository {name}"), revisions, is_here }
}

pub fn recipe(checkout: &Checkout<'_>, definition: &Definition) -> Recipe {
    let (spec, tree) = (definition.spec(), &*checkout.tree);
    Recipe::made_by(|recipe| {
        let reference = spec.at("sourceRef");
        if !matches!(reference.text("kind"), "GitRepository" | "") {
            let problem = format!(
                "its source is the {} {}, and no git repository",
                reference.text("kind"),
                reference.text("name")
            );
            return Err(Obstacle::Unknown((problem, CHECK_IT_THERE)));
        }
        let folder =
            recipe.locate(checkout, &git_source(checkout, reference, &definition.namespace), spec.text("path"))?;
        if !tree.is_folder(&folder) {
            return Err(Obstacle::Fault(format!("its path {} is no folder", spec.text("path"))));
        }
        let generated = match tree.kustomization_in(&folder) {
            Some(_) => None,
            None => {
                let sources = checkout.git_sources(reference.text("name"), "");
                let ignore =
                    sources.iter().find_map(|source| source.at("spec.ignore").as_str()).unwrap_or(NOT_DEPLOYED);
                let top = checkout.base_of(spec.text("path")).unwrap_or(&folder);
                Some(listing_of(tree, &folder, top, ignore)?)
            }
        };
        let exists = |component: &str| tree.resolve(&folder, component) != Err(Miss::Absent);
        let edit = |kustomization: &mut Kustomization| edits::as_flux(kustomization, spec, &exists);
        let build = Build::gather_edited(tree, &folder, Reach::default(), generated, edit);
        let has_charts = !build.charts.is_empty();
        recipe.parts.push(Part::Kustomization(Arc::new(build)));
        if has_charts {
            Err(Obstacle::Fault("Flux does not build helmCharts: deploy the chart with a HelmRelease".into()))
        } else {
            Ok(())
        }
    })
}

/// The kustomization that Flux makes for a folder without one. `ignore` has the patterns of the source at `top`.
fn listing_of(tree: &Tree, folder: &Path, top: &Path, ignore: &str) -> Result<Kustomization, Obstacle> {
    let rules = |folder: &Path, text: &str| {
        let mut rules = GitignoreBuilder::new(Path::new("/").join(folder));
        for line in text.lines() {
            let _ = rules.add_line(None, line);
        }
        rules.build().unwrap_or_else(|_| Gitignore::empty())
    };
    let of_source = rules(top, ignore);
    let is_ignored = |path: &Path, is_folder: bool| {
        let own = |outer: &Path| Some(rules(outer, &tree.text(&tree.resolve(outer, ".sourceignore").ok()?).ok()?));
        let all = [of_source.clone()].into_iter().chain(path.ancestors().skip(1).filter_map(own));
        let path = Path::new("/").join(path);
        let mut verdicts = all
            .filter(|rules| path.starts_with(rules.path()))
            .map(|rules| rules.matched_path_or_any_parents(&path, is_folder).map(drop));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    };
    let mut resources = Vec::new();
    for entry in tree.files_under(folder, &|_, path| tree.kustomization_in(path).is_none())? {
        let named = folder.join(&entry.name);
        let is_yaml = named.extension().is_some_and(|end| end == "yaml" || end == "yml");
        let is_folder = entry.path.as_ref().is_ok_and(|path| tree.is_folder(path));
        let probe =
            if is_folder { named.join(tree.kustomization_in(&named).unwrap_or_default()) } else { named.clone() };
        if (is_yaml || is_folder) && !is_ignored(&probe, false) {
            entry.path.map_err(|miss| missed(&named, miss))?;
            resources.push(Value::from(PathBuf::from(".").join(&entry.name).display().to_string()));
        }
    }
    Ok(Kustomization::from_iter([("resources".into(), resources.into())]))
}
