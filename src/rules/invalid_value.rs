//! `invalid-value`: a value that the server refuses whatever is stored.
//!
//! It never runs on a real request, so its check is in the forecast crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "invalid-value",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A value that the server refuses whatever is stored.",
        server: "The server answers 400 or 422, and the deployment stops half done.",
        details: "In the command only: in a cluster, the server's own answer names the field. A custom resource is held to \
            all of its CRD: types, required fields, enumerations, bounds, patterns, formats, list types and CEL rules. On \
            an update, a value that has not changed passes as it does on the server. A built-in kind is held to its types, \
            to each field's syntax, and to the rules that tie its fields together. A CRD must be structural, and its CEL must \
            compile within the cost limit. What only some of the releases in question refuse is a note. \
            `diff` adds what stops the [applier](appliers.md): a \
            `generateName`, a namespace that is missing, and a last-applied annotation past 256 KiB.",
        example: "invalid-value: ConfigMap a: the server will refuse data.port (hidden): it must be a string. Put it in quotes.",
        remedy: "The message says what is allowed, and names the nearest valid value if there is one. [Schemas](schemas.md) \
            lists what is checked.",
    },
};
