//! The module's host: its clock, its CRD look-up with field masks, and what its errors mean.

use write_guard_value::text::shorten;
use write_guard_value::time::Nanos;

use crate::lookup::{LookupError, Parent, Parts, Surroundings};

/// The world outside the request.
pub trait Host {
    /// Returns the time, if the clock can be read.
    fn now(&self) -> Option<Nanos>;
    /// Returns a CRD as JSON, with only the fields that the masks name. If the CRD does not exist, the host's error
    /// contains `Cannot find`.
    fn get_crd(&self, name: &str, field_masks: &[&str]) -> Result<Vec<u8>, String>;
    /// Returns the object behind a Scale or a Binding as JSON, from the API server and not from a cache.
    fn get_parent(&self, parent: &Parent<'_>) -> Result<Vec<u8>, String>;
}

/// A [`Host`], as the rules see it.
pub(crate) struct Hosted<'h>(pub &'h dyn Host);

impl Surroundings for Hosted<'_> {
    fn now(&self) -> Option<Nanos> {
        self.0.now()
    }

    fn crd(&self, name: &str, parts: Parts, changed: &[&str]) -> Result<Option<Vec<u8>>, LookupError> {
        let masks = field_masks(parts, changed);
        let (problem, remedy) = match self.0.get_crd(name, &masks.iter().map(String::as_str).collect::<Vec<_>>()) {
            Ok(answer) => return Ok(Some(answer)),
            Err(error) if error.contains("has not been granted access") => (
                "the policy may not look up CRDs".into(),
                "List CustomResourceDefinition in contextAwareResources (kwctl: --allow-context-aware), or give it in crds.",
            ),
            Err(error) if error.to_ascii_lowercase().contains("forbidden") => (
                "the policy server's service account may not read CRDs".into(),
                "Grant it get on customresourcedefinitions.apiextensions.k8s.io with an RBAC ClusterRole.",
            ),
            Err(error) if error.contains("Cannot find") => return Ok(None),
            Err(error) => (
                format!("looking up the CRD failed: {}", shorten(&error, 100)),
                "If this persists, give the CRD in the crds setting.",
            ),
        };
        Err(LookupError::new(problem, remedy))
    }

    fn parent(&self, parent: &Parent<'_>) -> Result<Vec<u8>, String> {
        self.0.get_parent(parent).map_err(|error| match error {
            _ if error.contains("has not been granted access") => {
                format!("contextAwareResources lacks {} {}", parent.api_version(), parent.kind)
            }
            _ if error.to_ascii_lowercase().contains("forbidden") => {
                format!("the policy server's service account may not get {}", parent.resource)
            }
            _ => format!("looking it up failed: {}", shorten(&error, 100)),
        })
    }
}

fn field_masks(parts: Parts, changed: &[&str]) -> Vec<String> {
    const ALWAYS: [&str; 6] = [
        "spec.conversion.strategy",
        "spec.names.kind",
        "spec.preserveUnknownFields",
        "spec.versions.name",
        "spec.versions.storage",
        "spec.versions.subresources",
    ];
    /// What the rules read of a schema node whose members are left out.
    const KEYWORDS: [&str; 4] =
        ["type", "additionalProperties", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-validations"];
    let mut masks = Vec::from(ALWAYS.map(String::from));
    if parts == Parts::ALL {
        masks.push("spec.versions.schema".into());
    } else if parts != Parts::NONE {
        let mut add = |node: &str, key: &str| masks.push(["spec.versions.schema.openAPIV3Schema", node, key].concat());
        KEYWORDS.iter().for_each(|keyword| add(".", keyword));
        if parts.include(Parts::SPEC) {
            add(".properties.", "spec");
        } else if parts.include(Parts::SPEC_CHANGES) {
            KEYWORDS
                .iter()
                .chain(&["x-kubernetes-embedded-resource"])
                .for_each(|keyword| add(".properties.spec.", keyword));
            changed.iter().for_each(|member| add(".properties.spec.properties.", member));
        }
        if parts.include(Parts::STATUS) {
            add(".properties.", "status");
        }
    }
    masks
}
