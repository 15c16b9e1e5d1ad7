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

    fn crd(&self, name: &str, parts: Parts) -> Result<Option<Vec<u8>>, LookupError> {
        let (problem, remedy) = match self.0.get_crd(name, &field_masks(parts)) {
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

fn field_masks(parts: Parts) -> Vec<&'static str> {
    macro_rules! in_schema {
        ($($keyword:literal),+) => { [$(concat!("spec.versions.schema.openAPIV3Schema.", $keyword)),+] };
    }
    let mut masks = vec![
        "spec.conversion.strategy",
        "spec.names.kind",
        "spec.preserveUnknownFields",
        "spec.versions.name",
        "spec.versions.storage",
        "spec.versions.subresources",
    ];
    if parts == Parts::ALL {
        masks.push("spec.versions.schema");
    } else if parts != Parts::NONE {
        masks.extend(in_schema!(
            "type",
            "additionalProperties",
            "x-kubernetes-preserve-unknown-fields",
            "x-kubernetes-validations"
        ));
        let [spec, status] = in_schema!("properties.spec", "properties.status");
        masks.extend(parts.include(Parts::SPEC).then_some(spec));
        masks.extend(parts.include(Parts::STATUS).then_some(status));
    }
    masks
}
