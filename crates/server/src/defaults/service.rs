//! Models the fields of a Service that the server defaults, keeps from the stored one, or clears when the type changes.

use rustc_hash::{FxHashMap, FxHashSet};
use write_guard_value::json::{Arena, Json};

fn type_of(spec: Json<'_>) -> &str {
    spec.get("type").as_text().unwrap_or("ClusterIP")
}

fn has_cluster_ip(spec: Json<'_>) -> bool {
    type_of(spec) != "ExternalName"
}

fn has_node_ports(spec: Json<'_>) -> bool {
    matches!(type_of(spec), "NodePort" | "LoadBalancer")
}

fn is_load_balancer(spec: Json<'_>) -> bool {
    type_of(spec) == "LoadBalancer"
}

fn has_health_check(spec: Json<'_>) -> bool {
    is_load_balancer(spec) && spec.get("externalTrafficPolicy").text() == "Local"
}

fn is_exposed(spec: Json<'_>) -> bool {
    has_node_ports(spec) || has_cluster_ip(spec) && !spec.get("externalIPs").items().is_empty()
}

/// A member that only some Services have.
struct Dependent {
    member: &'static str,
    is_needed: fn(Json<'_>) -> bool,
    /// Whether an update that leaves it out gets the stored value.
    is_allocated: bool,
}

const DEPENDENTS: &[Dependent] = &[
    Dependent { member: "clusterIP", is_needed: has_cluster_ip, is_allocated: true },
    Dependent { member: "clusterIPs", is_needed: has_cluster_ip, is_allocated: true },
    Dependent { member: "ipFamilies", is_needed: has_cluster_ip, is_allocated: true },
    Dependent { member: "ipFamilyPolicy", is_needed: has_cluster_ip, is_allocated: true },
    Dependent { member: "internalTrafficPolicy", is_needed: has_cluster_ip, is_allocated: false },
    Dependent { member: "healthCheckNodePort", is_needed: has_health_check, is_allocated: true },
    Dependent { member: "allocateLoadBalancerNodePorts", is_needed: is_load_balancer, is_allocated: false },
    Dependent { member: "loadBalancerClass", is_needed: is_load_balancer, is_allocated: false },
    Dependent { member: "externalTrafficPolicy", is_needed: is_exposed, is_allocated: false },
];

pub(super) fn defaults<'a>(arena: &'a Arena, mut spec: Json<'a>) -> Json<'a> {
    spec = match spec.get("sessionAffinity").text() {
        "ClientIP" => arena.fill(spec, "sessionAffinityConfig.clientIP.timeoutSeconds", Json::Int(10800)),
        _ => arena.with_at(spec, "sessionAffinityConfig", Json::Null),
    };
    if has_cluster_ip(spec) {
        spec = arena.fill(spec, "internalTrafficPolicy", Json::Text("Cluster"));
    }
    if is_exposed(spec) {
        spec = arena.fill(spec, "externalTrafficPolicy", Json::Text("Cluster"));
    }
    if is_load_balancer(spec) {
        spec = arena.fill(spec, "allocateLoadBalancerNodePorts", Json::Bool(true));
    }
    spec
}

/// Returns the Service that the server validates, given the stored one and the update. The server makes these changes
/// after mutating admission.
pub fn after_update<'a>(arena: &'a Arena, stored: Json<'a>, update: Json<'a>) -> Json<'a> {
    let (old, new) = (stored.get("spec"), update.get("spec"));
    let mut spec = node_ports(arena, old, new);
    for Dependent { member, is_needed, is_allocated } in
        DEPENDENTS.iter().filter(|dependent| (dependent.is_needed)(old))
    {
        if !is_needed(new) && new.get(member) == old.get(member) {
            spec = arena.with_at(spec, member, Json::Null);
        } else if is_needed(new) && *is_allocated {
            spec = arena.fill(spec, member, old.get(member));
        }
    }
    arena.with(update, "spec", spec)
}

fn node_ports<'a>(arena: &'a Arena, old: Json<'a>, new: Json<'a>) -> Json<'a> {
    if !has_node_ports(old) {
        return new;
    }
    let numbers = |spec: Json<'a>| -> FxHashSet<i64> {
        spec.get("ports").items().iter().filter_map(|port| port.get("nodePort").int()).collect()
    };
    let asked_for = numbers(new);
    if !has_node_ports(new) {
        let is_cleared = asked_for.is_subset(&numbers(old));
        return if is_cleared {
            arena.change_items(new, "ports", |port| arena.with(port, "nodePort", Json::Null))
        } else {
            new
        };
    }
    let by_name: FxHashMap<_, _> =
        old.get("ports").items().iter().map(|port| (port.get("name").text(), port.get("nodePort").int())).collect();
    arena.change_items(new, "ports", |port| match by_name.get(port.get("name").text()) {
        Some(Some(number)) if !asked_for.contains(number) => arena.fill(port, "nodePort", Json::Int(*number)),
        _ => port,
    })
}
