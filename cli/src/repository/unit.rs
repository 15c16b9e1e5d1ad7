//! A unit: something that is deployed as one.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use write_guard_forecast::units::substitution::Variables;
use write_guard_forecast::units::{Definition, Kind};

use super::output::Rendered;
use super::recipe::Recipe;
use super::words::Words;

/// What makes something a unit.
pub enum Role {
    /// Flux or Argo CD deploys it.
    Defined(Definition),
    /// A chart that no other unit includes, with its defaults or with one of its `ci/*-values.yaml`.
    Chart { name: String, values: Option<PathBuf> },
    /// A kustomization that no other unit includes.
    Kustomization,
    /// The remaining manifests of one folder.
    Manifests,
}

pub struct Unit {
    pub role: Role,
    /// The unit that deploys its definition.
    pub parent: Option<usize>,
    /// The folder of its outermost ancestor. The units with one root go to one cluster, unless they name another.
    pub root: PathBuf,
    /// The cluster that its definition lives in. It is empty for the root's own.
    pub home: String,
    /// Whether the units that it defines have been added.
    pub is_open: bool,
    /// Whether it only bootstraps a unit that then deploys the same files.
    pub is_superseded: bool,
    pub recipe: OnceLock<Arc<Recipe>>,
    pub words: OnceLock<Words>,
    pub variables: OnceLock<Variables>,
    /// Its rendering without the variables that come from other objects. They may come from this very unit.
    pub bare: OnceLock<Rendered>,
    pub output: OnceLock<Rendered>,
}

impl Unit {
    pub fn new(role: Role, root: PathBuf) -> Self {
        Self {
            role,
            parent: None,
            root,
            home: String::new(),
            is_open: false,
            is_superseded: false,
            recipe: OnceLock::new(),
            words: OnceLock::new(),
            variables: OnceLock::new(),
            bare: OnceLock::new(),
            output: OnceLock::new(),
        }
    }

    pub fn definition(&self) -> Option<&Definition> {
        if let Role::Defined(definition) = &self.role { Some(definition) } else { None }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.definition().is_some_and(|definition| definition.kind == kind)
    }

    /// The cluster that its objects go to. It is empty for the root's own.
    pub fn cluster(&self) -> String {
        format!("{}{}", self.home, self.definition().map_or("", Definition::destination))
    }

    /// What it is known by, on either side and in any folder.
    pub fn identity(&self) -> Option<(Kind, &str, &str, &str)> {
        self.definition().map(|definition| (definition.kind, &*self.home, &*definition.namespace, definition.name()))
    }
}
