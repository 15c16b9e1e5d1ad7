//! Finds what Pod Security admission refuses in the pods of a workload, and in the labels of a Namespace.

mod baseline;
mod inspection;
mod policy;
mod restricted;
mod template;

use write_guard_server::validation::Violation;

use self::inspection::Inspection;
pub use self::policy::{ENFORCE, ENFORCE_VERSION, Level, Policy, of_labels};
pub use self::template::{Place, Template};

/// Finds what a policy forbids in the pods that are made from a template. A violation with the cause `Missing` is a
/// setting that the policy wants stated.
pub fn violations<'a>(policy: Policy, template: &Template<'a>) -> Vec<Violation<'a>> {
    let mut inspection = Inspection::new(policy, template);
    if policy.level >= Level::Baseline {
        baseline::check(&mut inspection);
    }
    if policy.level >= Level::Restricted {
        restricted::check(&mut inspection);
    }
    inspection.found
}
