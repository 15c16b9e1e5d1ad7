//! How a tool sends one object. Argo CD and Flux's helm-controller each have several ways.

use write_guard_server::ownership::{self, ManagedFieldsEntry};
use write_guard_value::json::Json;

use super::definition::{Application, HelmRelease};
use super::tool::{Applier, Marks, Tool, is_helms};

/// A way of bringing a stored object to a manifest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mechanism {
    /// A server-side apply. Only Helm 4's is not forced.
    ServerSide,
    /// A three-way patch from the last-applied annotation.
    ClientSide,
    /// A PUT.
    Replace,
    /// A three-way patch from the release's manifest, which is two-way for custom resources.
    HelmPatch,
}

/// Who sends an object, and how.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Method {
    pub applier: Applier,
    pub mechanism: Mechanism,
}

/// What a tool looks at to choose its method.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'a> {
    pub tool: Tool<'a>,
    pub is_first_install: bool,
    /// The object that is there already, or `Null`.
    pub old: Json<'a>,
    pub is_old_stored: bool,
    pub new: Json<'a>,
}

impl Method {
    /// The way in which an applier sends an object unless it is told otherwise.
    pub fn usual(applier: Applier) -> Self {
        let mechanism = match applier {
            Applier::ServerSide | Applier::Helm4 | Applier::Flux | Applier::FluxHelm => Mechanism::ServerSide,
            Applier::ClientSide | Applier::ArgoCd => Mechanism::ClientSide,
            Applier::Replace => Mechanism::Replace,
            Applier::Helm3 => Mechanism::HelmPatch,
        };
        Self { applier, mechanism }
    }

    pub fn is_server_side(self) -> bool {
        self.mechanism == Mechanism::ServerSide
    }

    pub fn title(self) -> &'static str {
        self.applier.title()
    }
}

impl Occasion<'_> {
    pub fn method(self) -> Method {
        if let Some(application) = Application::of(self.tool) {
            return Method { applier: Applier::ArgoCd, mechanism: self.of_argo(application) };
        }
        if let Some(release) = HelmRelease::of(self.tool, self.is_first_install) {
            return Method { applier: Applier::FluxHelm, mechanism: self.of_flux_helm(release) };
        }
        let applier = self.shown_applier().or(self.tool.applier).unwrap_or(Applier::ServerSide);
        Method::usual(if self.tool.heeds_both_gitops_tools() {
            self.by_argos_marks().unwrap_or(applier)
        } else {
            applier
        })
    }

    /// Returns the applier that the stored object's metadata points to, if that overrides the flags or their default.
    pub fn shown_applier(self) -> Option<Applier> {
        match self.tool.applier {
            None if self.tool.field_manager.is_none() => {
                Marks(self.old).client_side_applier().filter(|_| self.is_old_stored)
            }
            // Helm 4 goes on patching a release that Helm 3 installed.
            Some(Applier::Helm4) if self.shows_helms_patch() => Some(Applier::Helm3),
            _ => None,
        }
    }

    /// Whether a HelmRelease applies server-side only as long as its release was installed so, which nothing shows.
    pub fn is_assumed(self) -> bool {
        HelmRelease::of(self.tool, self.is_first_install).is_some_and(|release| {
            release.applies_server_side().is_none() && release.installs_server_side() && !self.shows_managers()
        })
    }

    fn shows_managers(self) -> bool {
        self.is_old_stored && self.old.at("metadata.managedFields").is_set()
    }

    fn shows_helms_patch(self) -> bool {
        self.shows_managers() && Marks(self.old).client_side_applier() == Some(Applier::Helm3)
    }

    /// The applier that stands for Argo CD's sync options on this one object, where the tool may be Argo CD.
    fn by_argos_marks(self) -> Option<Applier> {
        let (old, new) = (Marks(self.old), Marks(self.new));
        let options = [
            ("Replace=true", Applier::Replace),
            ("ServerSideApply=false", Applier::ClientSide),
            ("ServerSideApply=true", Applier::ServerSide),
        ];
        let of_new = || options.into_iter().find(|(option, _)| new.has_argo_option_in_any_case(option));
        old.has_argo_option_in_any_case("Replace=true").then_some(Applier::Replace).or_else(|| Some(of_new()?.1))
    }

    fn of_argo(self, application: Application<'_>) -> Mechanism {
        let (old, new) = (Marks(self.old), Marks(self.new));
        let has = |option| application.has(option) || new.has_argo_option(option);
        if has("Replace=true") || old.has_argo_option("Replace=true") {
            Mechanism::Replace
        } else if has("ServerSideApply=true") && !new.has_argo_option("ServerSideApply=false") {
            Mechanism::ServerSide
        } else {
            Mechanism::ClientSide
        }
    }

    fn of_flux_helm(self, release: HelmRelease<'_>) -> Mechanism {
        let as_before = || {
            let mut own = ownership::entries(self.old).filter(|entry| is_helms(*entry)).peekable();
            if own.peek().is_some() { own.any(ManagedFieldsEntry::is_apply) } else { release.installs_server_side() }
        };
        if release.applies_server_side().unwrap_or_else(as_before) {
            Mechanism::ServerSide
        } else if release.forces() {
            Mechanism::Replace
        } else {
            Mechanism::HelmPatch
        }
    }
}
