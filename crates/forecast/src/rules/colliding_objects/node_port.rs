//! One node port in two Services. The server hands out each number once, whatever the protocol and the namespace.

use std::ptr;

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::Certainty::{self, Certain, Possible};
use write_guard_policy::report::Report;
use write_guard_policy::rules::colliding_objects::RULE;
use write_guard_value::json::{Arena, Json};

use crate::appliers::decide;
use crate::appliers::plan::{Fate, Side};
use crate::appliers::tool::Applier;
use crate::deployment::Deployment;
use crate::neighbours::{Closeness, node_ports};
use crate::object::Object;
use crate::pairing::identity;

const OWN_PORT: &str = "Give each Service its own node port, or leave the number out.";
const FREE_IT_FIRST: &str = "Free the port in a deployment of its own first, or choose another.";

/// Reports each node port of a Service that another Service has, or gets, first.
pub fn report<'a>(report: &mut Report<'_, 'a>, deployment: &Deployment<'_>, service: &Object, manifest: Json<'a>) {
    if service.kind != "Service" || !service.group.is_empty() || service.is_hook {
        return;
    }
    for (path, port) in node_ports(manifest) {
        let Some(Rival { object, certainty, verb, remedy }) = rival(deployment, service, port) else { continue };
        let will = if certainty == Certain { "will" } else { "may" };
        let namespace =
            if object.namespace == service.namespace { String::new() } else { format!("{}/", object.namespace) };
        report.submit(Claim { certainty, ..Claim::certain(&RULE, &path) }, || {
            let other = format!("Service {namespace}{}", object.name);
            (format!("the server {will} refuse {path}, as {other} {verb} port {port}"), remedy.into())
        });
    }
}

struct Rival<'i> {
    object: &'i Object,
    certainty: Certainty,
    verb: &'static str,
    remedy: &'static str,
}

fn rival<'i>(deployment: &Deployment<'i>, service: &Object, port: i64) -> Option<Rival<'i>> {
    let Deployment { neighbours, old_neighbours, .. } = deployment;
    let is_other = |other: &&Object| identity(other) != identity(service);
    let (wanting, holding) = (neighbours.holders_of(port, service), old_neighbours.holders_of(port, service));
    let holds = |object: &Object| holding.iter().any(|holder| identity(holder) == identity(object));
    // Of two that ask for it, the one that has it already keeps it, and else the first.
    let precedes = |other: &Object| {
        let is_earlier =
            || wanting.iter().take_while(|first| !ptr::eq(**first, service)).any(|first| ptr::eq(*first, other));
        if holds(other) == holds(service) { is_earlier() } else { holds(other) }
    };
    // In what is not one deployment, a Service of the same name in another namespace is another environment's.
    let is_copy =
        |other: &Object| other.name == service.name && neighbours.closeness(service, other) == Closeness::Perhaps;
    if let Some(object) = wanting.iter().copied().filter(is_other).find(|other| !is_copy(other) && precedes(other)) {
        let is_certain = neighbours.closeness(service, object) == Closeness::Together;
        return Some(Rival {
            object,
            certainty: if is_certain { Certain } else { Possible },
            verb: "has",
            remedy: OWN_PORT,
        });
    }
    if holds(service) {
        return None;
    }
    // Where only one side names its namespaces, the holder may be this very Service.
    let is_elsewhere =
        |old: &&Object| old.name != service.name || old.namespace.is_empty() == service.namespace.is_empty();
    let object = holding.iter().copied().filter(is_other).find(is_elsewhere)?;
    Some(Rival { object, certainty: while_held(deployment, object)?, verb: "still has", remedy: FREE_IT_FIRST })
}

/// How sure it is that a Service, which gives up its port or goes, does so too late.
fn while_held(deployment: &Deployment<'_>, holder: &Object) -> Option<Certainty> {
    let tool = deployment.inputs.tool;
    if deployment.new.get(holder).is_some() {
        return Some(Possible);
    }
    let arena = Arena::default();
    let is_deleted = decide::fate(tool, Side::of(&arena, holder, None), None) == Fate::Deleted;
    match tool.applier {
        // Argo CD prunes before it applies. Helm and Flux prune last, and not at all once an apply has failed.
        Some(Applier::ArgoCd) if is_deleted => None,
        Some(Applier::Flux) => Some(Certain),
        _ if tool.is_helm() => Some(Certain),
        _ => Some(Possible),
    }
}
