//! Finds the units that no other unit defines: the charts, kustomizations and manifests that nothing includes.
//!
//! Those that may define units come first, because what their units read is then no unit of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use write_guard_forecast::units::{Definition, Fields, Kind};

use super::estate::{Estate, PARENT_KINDS};
use super::recipe::{Part, Recipe};
use super::unit::{Role, Unit};
use crate::input::files;
use crate::render::Content;
use crate::render::chart::{Chart, ChartJob, is_ci_values};
use crate::render::kustomization::{Build, Reach};

/// A chart, a kustomization or a file of manifests, which is a unit unless something includes it.
struct Candidate {
    /// The file that whatever includes it must read.
    main_file: PathBuf,
    folder: PathBuf,
    /// `None` for what is never deployed on its own: a library chart or a component.
    role: Option<Role>,
    recipe: Arc<Recipe>,
    /// The files that it reads, and that the units read which are written in it.
    reach: HashSet<PathBuf>,
    is_parent: bool,
}

impl Estate<'_> {
    /// Finds all units, except the HelmReleases of units that have not been rendered.
    pub fn discover(&mut self) {
        let checkout = &self.checkout;
        let places: Vec<_> = checkout
            .charts
            .iter()
            .map(|chart| chart.join("Chart.yaml"))
            .chain(checkout.files.iter().cloned())
            .collect();
        let mut candidates: Vec<_> =
            self.workers.map("Finding units", &places, |file| self.candidate(file)).into_iter().flatten().collect();
        let mut claimed = HashSet::new();
        loop {
            candidates.retain(|candidate| !claimed.contains(&candidate.main_file));
            let first_new = self.units.len();
            let chosen = choose(&mut candidates);
            if chosen.is_empty() {
                break;
            }
            let mut parents = Vec::new();
            for (units, is_parent) in self.units_of(chosen) {
                parents.extend(is_parent.then_some(self.units.len()));
                self.units.extend(units);
            }
            self.open(parents);
            let added: Vec<_> = (first_new..self.units.len()).collect();
            claimed
                .extend(self.workers.map("Finding units", &added, |index| self.claims(*index)).into_iter().flatten());
        }
        self.mark_superseded();
    }

    fn candidate(&self, file: &Path) -> Option<Candidate> {
        let (tree, folder) = (&self.checkout.tree, file.parent()?);
        let (role, part) = if file.ends_with("Chart.yaml") {
            let chart = self.checkout.chart(folder);
            let metadata = chart.metadata();
            let name = metadata.at("name").as_str().unwrap_or("release-name");
            let job = ChartJob::new(Chart::Local(chart), name, self.options.namespace.as_deref().unwrap_or_default());
            (
                (metadata.text("type") != "library").then(|| Role::Chart { name: name.into(), values: None }),
                Part::Chart(Arc::new(job)),
            )
        } else if self.checkout.is_kustomization(file) {
            // A Flux Kustomization is sometimes saved under this name.
            let own = tree.first_document(folder, file.file_name()?);
            if own.text("apiVersion").starts_with(Kind::Kustomization.names().0) {
                (Some(Role::Manifests), Part::Files(vec![(file.into(), tree.content(file).ok()?)]))
            } else {
                let build = Build::gather(tree, folder, Reach::default());
                ((own.text("kind") != "Component").then_some(Role::Kustomization), Part::Kustomization(Arc::new(build)))
            }
        } else {
            let content = tree.content(file).unwrap_or_default();
            let text = files::decode(&content);
            let is_for_another_tool =
                text.contains(':') && !["apiVersion", "git-lfs", "metadata"].iter().any(|word| text.contains(word));
            if is_for_another_tool {
                return None;
            }
            (Some(Role::Manifests), Part::Files(vec![(file.into(), content)]))
        };
        let recipe = Recipe::of(part);
        let mut reach: HashSet<PathBuf> = recipe.claims().into_iter().map(PathBuf::from).collect();
        for definition in Kind::ALL.into_iter().flat_map(|kind| self.written_definitions(&recipe, kind)) {
            let own = self.recipe_of(&definition);
            let generated = own.generated.iter().filter_map(|application| Definition::of(application.clone(), ""));
            let generated: Vec<_> = generated.map(|application| self.recipe_of(&application)).collect();
            reach.extend(generated.iter().chain([&own]).flat_map(Recipe::claims).map(PathBuf::from));
        }
        reach.extend(self.charts_of_helm_charts(&recipe));
        let is_parent = role.is_some() && self.may_define(&recipe, &PARENT_KINDS);
        Some(Candidate {
            main_file: file.into(),
            folder: folder.into(),
            role,
            recipe: Arc::new(recipe),
            reach,
            is_parent,
        })
    }

    /// Returns the units of each candidate, and whether the first may define others. A folder's manifests are one unit.
    fn units_of(&self, chosen: Vec<Candidate>) -> Vec<(Vec<Unit>, bool)> {
        let unit =
            |role, folder: &Path, recipe: Arc<Recipe>| Unit { recipe: recipe.into(), ..Unit::new(role, folder.into()) };
        let mut units = Vec::new();
        let mut folders = BTreeMap::<_, (Vec<_>, bool)>::new();
        for Candidate { folder, role, recipe, is_parent, .. } in chosen {
            match role {
                None => {}
                Some(Role::Manifests) => {
                    let (files, has_parent) = folders.entry(folder).or_default();
                    files.extend(recipe.files().cloned());
                    *has_parent |= is_parent;
                }
                Some(role) => {
                    let variants = self
                        .variants(&folder, &recipe)
                        .into_iter()
                        .map(|(role, recipe)| unit(role, &folder, Arc::new(recipe)));
                    let variants: Vec<_> = variants.collect();
                    units.push(([unit(role, &folder, recipe)].into_iter().chain(variants).collect(), is_parent));
                }
            }
        }
        for (folder, (mut files, is_parent)) in folders {
            let mut add = |root: &Path, files| {
                units.push((vec![unit(Role::Manifests, root, Arc::new(Recipe::of(Part::Files(files))))], is_parent))
            };
            // Files that define one and the same unit are for different clusters, so each is a root.
            let defined = |(file, _): &(PathBuf, Content)| -> BTreeSet<_> {
                Kind::ALL
                    .iter()
                    .flat_map(|kind| self.checkout.written_in(file, kind.names().1))
                    .map(|object| object.identity())
                    .collect()
            };
            let all: Vec<_> = files.iter().flat_map(defined).collect();
            if all.iter().collect::<BTreeSet<_>>().len() < all.len() {
                for file in files.extract_if(.., |file| !defined(file).is_empty()) {
                    add(&file.0.clone(), vec![file]);
                }
            }
            if !files.is_empty() {
                add(&folder, files);
            }
        }
        units
    }

    /// A chart with each of its `ci/*-values.yaml`.
    fn variants(&self, folder: &Path, recipe: &Recipe) -> Vec<(Role, Recipe)> {
        let Some(Part::Chart(defaults)) = recipe.parts.first() else { return Vec::new() };
        let tree = &self.checkout.tree;
        let entries = tree.files_under(folder, &|name, _| name == Path::new("ci")).unwrap_or_default();
        let names = entries.into_iter().map(|entry| entry.name);
        let variant = |name: PathBuf| {
            let recipe = Recipe::made_by(|recipe| {
                let mut job = ChartJob::clone(defaults);
                let values = job.read(tree, folder, &name.to_string_lossy())?;
                job.values.push(values);
                recipe.parts.push(Part::Chart(Arc::new(job)));
                Ok(())
            });
            (Role::Chart { name: defaults.release.clone(), values: Some(name) }, recipe)
        };
        names.filter(|name| is_ci_values(name) && !self.checkout.is_excluded(&folder.join(name))).map(variant).collect()
    }

    /// The files that a unit reads, and those that the HelmReleases name which are written in it.
    pub fn claims(&self, index: usize) -> Vec<PathBuf> {
        if let Some(release) = self.units[index].definition().filter(|definition| definition.kind == Kind::HelmRelease)
        {
            return self.recipe_of(release).claims().into_iter().map(PathBuf::from).collect();
        }
        let recipe = self.recipe(index);
        let releases: Vec<_> =
            self.written_definitions(recipe, Kind::HelmRelease).iter().map(|release| self.recipe_of(release)).collect();
        let files = releases.iter().chain([&**recipe]).flat_map(Recipe::claims).map(PathBuf::from);
        files.chain(self.charts_of_helm_charts(recipe)).collect()
    }

    /// The `Chart.yaml` of each chart of the repository that one of Flux's HelmCharts in a recipe names.
    fn charts_of_helm_charts(&self, recipe: &Recipe) -> Vec<PathBuf> {
        let objects = recipe.manifests().flat_map(|file| self.checkout.values_in(file, "HelmChart"));
        let in_git = objects.filter(|object| object.text("spec.sourceRef.kind") == "GitRepository");
        in_git
            .filter_map(|object| Some(self.checkout.locate(object.text("spec.chart")).ok()?.join("Chart.yaml")))
            .collect()
    }

    /// A root whose files a unit turns out to deploy is judged there. If that unit is its own, it only bootstraps.
    /// Otherwise the other root has all of its units too.
    fn mark_superseded(&mut self) {
        let outermost = |index: usize| self.lineage(index).last().unwrap_or(index);
        let mut deployers = HashMap::<_, BTreeSet<_>>::new();
        for index in self.indices().filter(|index| PARENT_KINDS.iter().any(|kind| self.units[*index].is(*kind))) {
            for file in self.recipe(index).claims() {
                deployers.entry(file).or_default().insert(outermost(index));
            }
        }
        let (mut superseded, mut repeated) = (Vec::new(), HashSet::new());
        for root in self.indices().filter(|index| self.units[*index].parent.is_none() && self.units[*index].is_open) {
            let of_files: Option<Vec<_>> = self.recipe(root).claims().iter().map(|file| deployers.get(file)).collect();
            let Some(of_files) = of_files else { continue };
            superseded.push(root);
            let is_other = |other: &usize| *other != root && !repeated.contains(other);
            if of_files.iter().all(|roots| roots.iter().any(is_other)) {
                repeated.insert(root);
            }
        }
        superseded.extend(self.indices().filter(|index| repeated.contains(&outermost(*index))));
        for index in superseded {
            self.units[index].is_superseded = true;
        }
    }
}

/// Takes out the candidates that become units next: the parents that nothing else reaches, with the manifests beside
/// them, or else all that nothing reaches. Of some that only reach one another, it takes the one that reaches most.
fn choose(candidates: &mut Vec<Candidate>) -> Vec<Candidate> {
    let reached: HashSet<_> = candidates
        .iter()
        .flat_map(|candidate| candidate.reach.iter().filter(|file| **file != candidate.main_file))
        .collect();
    let free: Vec<_> = candidates.iter().filter(|candidate| !reached.contains(&candidate.main_file)).collect();
    let is_manifests = |candidate: &Candidate| matches!(candidate.role, Some(Role::Manifests));
    let parent_folders: HashSet<_> =
        free.iter().filter(|free| free.is_parent && is_manifests(free)).map(|free| &free.folder).collect();
    let has_parent = free.iter().any(|free| free.is_parent);
    let is_next = |candidate: &&&Candidate| {
        !has_parent || candidate.is_parent || is_manifests(candidate) && parent_folders.contains(&candidate.folder)
    };
    let mut next: HashSet<_> = free.iter().filter(is_next).map(|candidate| candidate.main_file.clone()).collect();
    // Parents in a cycle go before the rest too.
    let in_cycle = candidates.iter().rev().filter(|candidate| candidate.is_parent || next.is_empty());
    if let Some(widest) = in_cycle.max_by_key(|candidate| candidate.reach.len()).filter(|_| !has_parent) {
        next = HashSet::from([widest.main_file.clone()]);
    }
    let chosen: Vec<_> = candidates.extract_if(.., |candidate| next.contains(&candidate.main_file)).collect();
    // What a component or a library chart includes is no unit either.
    let included: HashSet<_> =
        chosen.iter().filter(|chosen| chosen.role.is_none()).flat_map(|chosen| &chosen.reach).collect();
    candidates.retain(|candidate| !included.contains(&candidate.main_file));
    chosen
}
