//! `recreate-loop`: a writer that deletes what it has just created.
//!
//! No single write shows it, so its check is in the history crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "recreate-loop",
    strictness: Strictness::Warns,
    page: Page {
        summary: "One writer creates and deletes the same object again and again.",
        server: "The server fills in defaults, so the stored object never equals the wanted one, and the controller \
            replaces it. A pod that is treated so never runs.",
        details: "After 10 quick rounds, with the same pace and the same outside causes as for `write-loop`. The object \
            has the same name or `generateName`, and the same content, each time. A test's fixture comes and goes too. \
            `run` knows one by another client that reads it. An audit log shows no such reads, so there the object must \
            run pods or have a controller, or its writer must be a service account. A watch does not show who deletes. \
            Where these leave the case open, it is `not-checked`.",
        example: "recreate-loop: Pod shop/seed: operator keeps creating this object and deleting it again. Compare only \
            the fields that you set, or a hash of the wanted object that you keep in an annotation.",
        remedy: "Find the comparison that decides to replace the object. Defaults and admission add fields, so compare only \
            those that you set, or keep a hash of the wanted object in an annotation.",
    },
};
