//! `colliding-objects`: objects that cannot all hold.
//!
//! It never runs on a real request, so its check is in the forecast crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "colliding-objects",
    strictness: Strictness::Warns,
    page: Page {
        summary: "Objects that cannot all hold: one name or node port twice, `replicas` beside an autoscaler, `rules` in an \
            aggregated role.",
        server: "Each object is valid alone. Together, one is refused, or one overwrites the other.",
        details: "Only in the command. Whether a collision is a finding or a note depends on the \
            [applier](appliers.md#objects-that-collide).",
        example: "colliding-objects: Service b: the server will refuse spec.ports[0].nodePort, as Service a has port 30080 too. \
            Give each Service its own node port.",
        remedy: "Give each name, port and field one owner.",
    },
};
