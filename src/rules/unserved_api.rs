//! `unserved-api`: an `apiVersion` that the release or the CRD does not serve.
//!
//! It never runs on a real request, so its check is in the forecast crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "unserved-api",
    strictness: Strictness::Warns,
    page: Page {
        summary: "An `apiVersion` that the release or the CRD does not serve, with its successor.",
        server: "The server answers 404, and kubectl and Helm say \"no matches for kind\".",
        details: "In the command only: such a write never reaches admission. With `kubernetesVersion` unset, a version \
            that any supported release serves passes. An alpha or beta version that a release has, but serves only \
            where it is turned on, is a note. A kind that no supported release has is `not-checked`, unless it is a \
            retired one or one letter away from a real one. With Helm, `diff` also reports an object whose CRD comes \
            only with the same upgrade, as Helm looks every kind up before it applies anything.",
        example: "unserved-api: PodDisruptionBudget a: the server does not serve PodDisruptionBudget in policy/v1beta1. Use policy/v1.",
        remedy: "Change `apiVersion`, and then check again: the successor's fields may differ.",
    },
};
