//! The units of one side. A unit is rendered only when something about it has to be known.

use std::collections::HashMap;
use std::sync::Arc;

use write_guard_forecast::units::Kind;

use super::checkout::Checkout;
use super::unit::{Role, Unit};
use super::workers::Workers;
use crate::args::Options;
use crate::input::files;
use crate::render::{Memo, Renderer};

pub struct Estate<'e> {
    pub checkout: Checkout<'e>,
    pub renderer: &'e Renderer,
    pub options: &'e Options,
    pub workers: &'e Workers,
    pub units: Vec<Unit>,
    /// The units that may have an object, by its kind and name, and by how many units were known then.
    pub providers: Memo<(String, String, usize), Arc<[usize]>>,
    /// What is wrong with how units refer to one another, by the unit that is to be named for it.
    pub faults: HashMap<usize, String>,
}

impl<'e> Estate<'e> {
    pub fn new(checkout: Checkout<'e>, renderer: &'e Renderer, options: &'e Options, workers: &'e Workers) -> Self {
        Self {
            checkout,
            renderer,
            options,
            workers,
            units: Vec::new(),
            providers: Memo::default(),
            faults: HashMap::new(),
        }
    }

    /// The units that are deployed, as far as they are known.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        (0..self.units.len()).filter(|index| !self.units[*index].is_superseded)
    }

    /// A unit and those above it, from the nearest.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.units[*index].parent)
    }

    /// What reports call a unit.
    pub fn title(&self, index: usize) -> String {
        let unit = &self.units[index];
        let folder = files::name(&self.checkout.shown(&unit.root));
        match &unit.role {
            Role::Defined(definition) => definition.to_string(),
            Role::Chart { values: Some(values), .. } => format!("chart {folder} with {}", values.display()),
            Role::Chart { values: None, .. } => format!("chart {folder}"),
            Role::Kustomization => format!("kustomization {folder}"),
            Role::Manifests => format!("manifests in {folder}"),
        }
    }

    /// The title, with the root if another unit has the same one, as in each of several clusters.
    pub fn full_title(&self, index: usize) -> String {
        let unit = &self.units[index];
        let has_namesake =
            |other: &Unit| !other.is_superseded && other.root != unit.root && other.identity() == unit.identity();
        match unit.identity().is_some() && self.units.iter().any(has_namesake) {
            true => format!("{} of {}", self.title(index), files::name(&self.checkout.shown(&unit.root))),
            false => self.title(index),
        }
    }
}

/// The kinds of unit whose files are known only from their definitions.
pub const PARENT_KINDS: [Kind; 3] = [Kind::Kustomization, Kind::Application, Kind::ApplicationSet];
