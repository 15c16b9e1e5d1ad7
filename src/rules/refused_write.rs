//! `refused-write`: a request that is retried although it can never succeed.
//!
//! No single write shows it, so its check is in the history crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "refused-write",
    strictness: Strictness::Warns,
    page: Page {
        summary: "The same request is refused again and again, and never succeeds.",
        server: "The controller backs off and tries again for ever. Only its own log says why its work is not done.",
        details: "After 10 refusals of one request. client-go's retry on a conflict gives up after five, and \
            controller-runtime's back-off reaches ten within three seconds. Times in the request are ignored. A 409 \
            counts only with the same `resourceVersion`. The finding is withdrawn if the writer later gets that kind of \
            write to the object through. These are left out, because waiting is the right answer to them: AlreadyExists, \
            the deletion of what is gone, a quota, a terminating namespace, 401, 408, 410, 429, and errors of the server \
            itself. An apply that does not fit the schema counts, although its code is 500. What `immutable-field` or \
            `clashing-fields` has reported is not repeated.",
        example: "refused-write: Link shop/orders: the server keeps refusing this update of status by operator with 422: \
            status.conditions[0].reason: Required value. Mend the request: sending it again cannot succeed.",
        remedy: "Mend what the server names. After a 409, read the object again before you retry. If a user's input is \
            at fault, say so in the status and stop retrying.",
    },
};
