//! Renders one unit, and reads the result as objects.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use write_guard_forecast::catalog::Catalog;
use write_guard_forecast::units::substitution::{Variables, is_name};
use write_guard_forecast::units::{Fields, Kind, edits, is_disabled_in_flux};

use super::estate::Estate;
use super::output::{Output, Piece, Rendered};
use super::recipe::{Completeness, Part};
use super::unit::Role;
use crate::input::files::File;
use crate::input::{self, Input, Object, Origin, Source};
use crate::render::helm::{self, Occasion};
use crate::render::lookups::Question;
use crate::render::{Obstacle, upgrade};

impl Estate<'_> {
    /// Renders a unit. With `deployed`, a chart is rendered as the upgrade of those objects.
    pub fn render(&self, index: usize, variables: &Variables, deployed: Option<&[Object]>) -> Rendered {
        let recipe = self.recipe(index);
        recipe.known_obstacle().cloned().map_or(Ok(()), Err)?;
        let mut has_placeholders = recipe.completeness >= Completeness::HasPlaceholders;
        let mut pieces = Vec::new();
        for part in &recipe.parts {
            pieces.push(match (part, deployed) {
                (Part::Files(files), _) => Piece::Files(files.iter().map(|(path, _)| path.clone()).collect()),
                (Part::Kustomization(build), _) => {
                    // Kustomize seldom says where a file is broken.
                    let broken = || build.resources.iter().find_map(|file| self.checkout.tree.documents(file).err());
                    let text = self.renderer.build(build).map_err(|failure| {
                        broken().filter(|_| matches!(failure, Obstacle::Fault(_))).map_or(failure, Obstacle::from)
                    })?;
                    let is_filled = !variables.is_empty() || self.always_substitutes(index);
                    Piece::Kustomized(if is_filled {
                        fill(&text, variables, &mut has_placeholders)?.into()
                    } else {
                        text
                    })
                }
                (Part::Chart(job), None) => Piece::Chart {
                    text: self.renderer.install(job).map_err(|why| self.excused(index, why))?,
                    second: None,
                },
                (Part::Chart(job), Some(old)) => {
                    let look_up = |question: &Question| Ok(upgrade::look_up(old, Some(&job.release), question));
                    let occasion = Occasion { revision: upgrade::revision_after(old), look_up: &look_up };
                    let rendering = self.renderer.chart(job, Some(occasion), &upgrade::kinds_after(old));
                    let rendering = rendering.map_err(|why| self.excused(index, why))?;
                    Piece::Chart { text: rendering.text.into(), second: rendering.second }
                }
            });
        }
        let mut output = Output { pieces, has_placeholders, input: Input::default() };
        output.input = self.read(index, &output);
        let mut catalog = Catalog::default();
        catalog.add_from(output.input.models());
        output.input.settle_namespaces(&catalog, self.namespace(index));
        Ok(Arc::new(output))
    }

    fn always_substitutes(&self, index: usize) -> bool {
        self.units[index]
            .definition()
            .is_some_and(|definition| definition.spec().text("postBuild.substituteStrategy") == "Always")
    }

    /// A chart that fails for want of values that are not known here is no error.
    fn excused(&self, index: usize, obstacle: Obstacle) -> Obstacle {
        let is_excused = |message: &str| match self.recipe(index).completeness {
            Completeness::Complete => false,
            Completeness::MayLackValues => helm::is_deliberate(message),
            _ => message.starts_with("helm failed") && !message.contains("parse error at"),
        };
        match obstacle {
            Obstacle::Fault(message) if is_excused(&message) => Obstacle::Unknown((
                format!("the chart does not render without the values that are not in the repository: {message}"),
                "Check the chart on its own, with --values.",
            )),
            other => other,
        }
    }

    /// Reads a unit's output anew. The objects' namespaces are not settled.
    pub fn read(&self, index: usize, output: &Output) -> Input {
        let name = format!("{} (rendered)", self.title(index));
        let mut all = Input::default();
        for piece in &output.pieces {
            let input = match piece {
                Piece::Kustomized(text) => Input::from_sources([Source::new(
                    name.clone(),
                    text.to_string(),
                    Origin::Kustomization(PathBuf::new()),
                )]),
                Piece::Chart { text, second } => {
                    let mut input = Input::from_sources([Source::new(
                        name.clone(),
                        text.to_string(),
                        Origin::Chart(PathBuf::new()),
                    )]);
                    input.add_second_rendering(second.clone());
                    input
                }
                Piece::Files(paths) => self.read_files(index, paths),
            };
            // Of an object that several sources of an Application have, Argo CD takes the last.
            let later: HashSet<_> = input.objects.iter().map(Object::identity).collect();
            all.objects.retain(|object| !later.contains(&object.identity()));
            all = all.joined(input);
        }
        let common =
            self.units[index].definition().map_or(&Value::Null, |definition| definition.spec().at("commonMetadata"));
        for object in &mut all.objects {
            object.has_placeholders = output.has_placeholders;
            // Flux reads the labels as strings before it adds its own, so the server never sees a number there.
            let has_labels = self.units[index].is(Kind::Kustomization) && object.json.contains("\"labels\"");
            if let Some(mut json) =
                (has_labels || common.is_object()).then(|| serde_json::from_str::<Value>(&object.json).ok()).flatten()
            {
                json.pointer_mut("/metadata/labels").filter(|_| has_labels).into_iter().for_each(edits::make_texts);
                edits::add_common_metadata(&mut json, common);
                object.json = json.to_string();
            }
        }

        all
    }

    fn read_files(&self, index: usize, paths: &[PathBuf]) -> Input {
        let checkout = &self.checkout;
        if self.units[index].is(Kind::Application) {
            let (sources, errors): (Vec<_>, Vec<_>) =
                paths.iter().map(|path| checkout.source(path)).partition(Result::is_ok);
            let mut input = Input::from_sources(sources.into_iter().flatten());
            input.errors.extend(errors.into_iter().filter_map(Result::err));
            return input;
        }
        let file =
            |path: &PathBuf| File { path: path.clone(), real_path: checkout.tree.top().join(path), is_found: true };
        Input::from_files(&paths.iter().map(file).collect::<Vec<_>>(), |file| checkout.source(&file.path))
    }

    /// The namespace of a unit's objects that name none.
    pub fn namespace(&self, index: usize) -> Option<&str> {
        let unit = &self.units[index];
        let own = unit.definition().map(|definition| definition.target_namespace()).filter(|name| !name.is_empty());
        let is_release = matches!(unit.role, Role::Chart { .. }) || unit.is(Kind::HelmRelease);
        own.or(self.options.namespace.as_deref()).or(is_release.then_some("default"))
    }
}

/// Fills the variables into each document that does not opt out.
fn fill(text: &str, variables: &Variables, has_placeholders: &mut bool) -> Result<String, Obstacle> {
    if let Some(name) = variables.values.keys().find(|name| !is_name(name)) {
        return Err(Obstacle::Fault(format!("Flux takes no variable {name:?}: a name has only letters, digits and _")));
    }
    let object =
        |document: &str| input::values_in(String::new(), document.into()).unwrap_or_default().pop().unwrap_or_default();
    let fill_one = |document: &str| {
        if document.contains("/substitute") && is_disabled_in_flux(&object(document), "substitute") {
            return Ok(document.into());
        }
        let filled = variables.fill(document);
        if filled.is_malformed {
            let object = object(document);
            return Err(Obstacle::Fault(format!(
                "{} {} has a ${{ that is no variable, which fails Flux: write it as $${{, or annotate the object with \
                 kustomize.toolkit.fluxcd.io/substitute: disabled",
                object.text("kind"),
                object.text("metadata.name")
            )));
        }
        *has_placeholders |= !filled.is_complete;
        Ok(filled.text)
    };
    text.split_inclusive("\n---\n").map(fill_one).collect()
}
