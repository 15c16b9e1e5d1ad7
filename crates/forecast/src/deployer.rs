//! The kinds by which Argo CD and Flux are told to deploy something.

use crate::object::Object;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Deployer {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

impl Deployer {
    pub fn of(object: &Object) -> Option<Self> {
        match (&*object.group, &*object.kind) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            ("argoproj.io", "Application") => Some(Self::Application),
            ("argoproj.io", "ApplicationSet") => Some(Self::ApplicationSet),
            _ => None,
        }
    }
}
