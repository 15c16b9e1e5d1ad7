//! The names and amounts of resources, and the requests and limits of containers and pods.

use std::collections::{HashMap, HashSet};

use write_guard_server::formats::is_qualified_name;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Step;
use write_guard_value::text::nearest;

use super::surroundings::Surroundings;
use crate::built_in::amounts::{self, ONE, Thousandths};
use crate::built_in::need::{LABEL, Need};
use crate::built_in::site::Site;

/// The resources that are counted in whole objects.
#[rustfmt::skip]
pub(super) const COUNTED: [&str; 9] = [
    "configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "resourcequotas", "secrets", "services",
    "services.loadbalancers", "services.nodeports",
];
#[rustfmt::skip]
const MEASURED: [&str; 10] = [
    "cpu", "ephemeral-storage", "limits.cpu", "limits.ephemeral-storage", "limits.memory", "memory", "requests.cpu",
    "requests.ephemeral-storage", "requests.memory", "requests.storage",
];

/// Where a resource is named, which decides the names that need no prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Container,
    Pod,
    Quota,
    /// A limit on something other than pods and containers.
    Other,
}

impl Holder {
    fn plain_names(self) -> impl Iterator<Item = &'static str> + Clone {
        let lists: &[&[&str]] = match self {
            Self::Container => &[&["cpu", "ephemeral-storage", "memory"]],
            Self::Pod => &[&["cpu", "memory"]],
            Self::Quota => &[&MEASURED, &COUNTED],
            Self::Other => &[&["storage"], &MEASURED, &COUNTED],
        };
        lists.iter().copied().flatten().copied()
    }

    pub fn takes(self, name: &str) -> bool {
        let is_of_objects = matches!(self, Self::Quota | Self::Other);
        let by_form = || match self {
            _ if is_huge_pages(name) => true,
            _ if !name.contains('/') => is_of_objects && name.starts_with("requests.hugepages-"),
            Self::Container => is_native(name) || is_extended(name),
            _ => is_of_objects,
        };
        self.plain_names().any(|plain| plain == name) || is_qualified_name(name) && by_form()
    }

    /// What a name must be, and the nearest name that is.
    pub fn demand(self, name: &str) -> (String, Option<&'static str>) {
        let prefixed = match self {
            Self::Pod => "",
            Self::Quota => ", or have a prefix as in count/deployments.apps",
            _ => ", or have a prefix as in example.com/gpu",
        };
        let all = self.plain_names().collect::<Vec<_>>().join(", ");
        let is_short_for = |plain: &&str| name.len() > 2 && (plain.starts_with(name) || plain.ends_with(name));
        let near = nearest(name, self.plain_names(), 2)
            .map(|(_, plain)| plain)
            .or_else(|| self.plain_names().find(is_short_for));
        (format!("one of {all} and hugepages-SIZE{prefixed}"), near)
    }
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.") && is_qualified_name(&format!("requests.{name}"))
}

/// Whether a container may get more of a resource than it has asked for.
pub(super) fn may_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// Checks the key under which the site is. Returns whether it is valid.
pub(super) fn check_name(site: &mut Site<'_, '_>, name: &str, holder: Holder) -> bool {
    let is_valid = holder.takes(name);
    if !is_valid {
        let (allowed, near) = holder.demand(name);
        let remedy = near.map_or("Rename the key.".into(), |near| format!("Rename the key to \"{near}\"."));
        site.refuse("", format!("its key must be {allowed}"))
            .about_key(|name| Holder::Other.takes(name))
            .advising(remedy);
    }
    is_valid
}

/// Checks the amount that is the site.
pub(super) fn check_amount(site: &mut Site<'_, '_>, name: &str) {
    site.must_meet(Need::Amount(0));
    let amount = amounts::of(site.value).unwrap_or_default();
    if amount % ONE != 0 && (COUNTED.contains(&name) || is_extended(name)) {
        site.must_be("", "a whole number", &[]).near(Json::Int(i64::try_from(amount / ONE + 1).unwrap_or(1)));
    }
}

/// Checks the member `key` of the site, which holds what a sandbox adds to each pod.
pub(crate) fn check_overhead(site: &mut Site<'_, '_>, key: &'static str) {
    check_lists(site, &[key], Holder::Container, false);
}

/// Checks the members `lists` of the site, which are maps of amounts that belong together. `has_cpu_or_memory` says
/// that the server fills one of those in.
fn check_lists(site: &mut Site<'_, '_>, lists: &[&'static str], holder: Holder, mut has_cpu_or_memory: bool) {
    let mut huge_pages = None;
    for list in lists {
        site.each_member(list, |name, amount| {
            has_cpu_or_memory |= matches!(name, "cpu" | "memory");
            if check_name(amount, name, holder) {
                check_amount(amount, name);
            }
            if let Some(size) = name.strip_prefix("hugepages-") {
                huge_pages = Some(*list);
                let size = amounts::of(Json::Text(size)).filter(|size| *size > 0 && size % ONE == 0);
                let bytes = amounts::of(amount.value).map(|amount| (amount + ONE - 1) / ONE * ONE);
                if bytes.is_some_and(|bytes| size.is_none_or(|size| bytes % size != 0)) {
                    amount.must_be("", "a multiple of the page size in its key", &[]);
                }
            }
        });
    }
    if let Some(list) = huge_pages.filter(|_| !has_cpu_or_memory) {
        site.refuse(list, "huge pages need cpu or memory beside them").advising("Add an amount of cpu or memory.");
    }
}

fn requirements(site: &mut Site<'_, '_>, holder: Holder, has_cpu_or_memory: bool) {
    check_lists(site, &["limits", "requests"], holder, has_cpu_or_memory);
    let limits = site.get("limits");
    site.each_member("requests", |name, request| {
        let limit_path = || request.path_to("^^limits").join(&[Step::Key(name)]);
        let violation = match (amounts::of(request.value), limits.member(name).map(amounts::of)) {
            _ if !holder.takes(name) => return,
            (_, None) if !may_overcommit(name) => {
                let demand = "it is required, as this resource cannot be overcommitted";
                Violation::new(Cause::Missing, &limit_path(), Json::Null, demand).advising("Set it to the request.")
            }
            (Some(asked), Some(Some(limit))) if asked != limit && !may_overcommit(name) => {
                Violation::must_be(request.path, request.value, "equal to its limit")
                    .reading([limit_path()])
                    .near(limits.get(name))
            }
            (Some(asked), Some(Some(limit))) if asked > limit && limit >= 0 => {
                Violation::must_be(request.path, request.value, "at most its limit")
                    .reading([limit_path()])
                    .advising(format!("Lower it to {}, or raise the limit.", limits.get(name)))
            }
            _ => return,
        };
        request.report(violation);
    });
}

pub(super) fn of_container<'a>(container: &mut Site<'_, 'a>, pod: &Surroundings<'a>) {
    container.within("resources", &mut |site| {
        requirements(site, Holder::Container, false);
        // A claim that is named without a request stands for all of its requests.
        let mut requests: HashMap<_, HashSet<_>> = HashMap::new();
        site.each("claims", |claim| {
            claim.need("name", Need::Set);
            claim.need("request", LABEL);
            claim.require_listed(
                "name",
                "one of the pod's resourceClaims",
                &pod.claim_names,
                &["^^^^^resourceClaims.name"],
            );
            let (taken, request) = (requests.entry(claim.text("name")).or_default(), claim.text("request"));
            if taken.contains("") || request.is_empty() && !taken.is_empty() || !taken.insert(request) {
                claim.repeats("claim");
            }
        });
    });
}

/// Checks the resources of the pod spec that is the site, which must cover those of its containers.
pub(super) fn of_pod(site: &mut Site<'_, '_>) {
    check_overhead(site, "overhead");
    let spec = site.value;
    if !spec.get("resources").is_set() {
        return;
    }
    let is_pod = site.root.object.get("kind").text() == "Pod";
    site.within("resources", &mut |site| {
        // A pod's own requests get defaults from its containers, and those of a template do not.
        let inherits = |name: &&str| is_pod && total(spec, name, &["requests", "limits"]) > 0;
        requirements(site, Holder::Pod, ["cpu", "memory"].iter().any(inherits));
        site.forbid("claims", "for a whole pod", &[]).advising("Name the claims in the containers.");
        // A container of a pod asks for its limit unless it says otherwise, and one in a template does not.
        let asked: &[&str] = if is_pod { &["requests", "limits"] } else { &["requests"] };
        site.each_member("requests", |name, request| at_least(request, total(spec, name, asked), "requests"));
        let requests = site.get("requests");
        site.each_member("limits", |name, limit| {
            let of_containers = spec.get("containers").items().iter();
            let largest =
                of_containers.filter_map(|container| amounts::named(container.at("resources.limits"), name)).max();
            if is_huge_pages(name) {
                at_least(limit, total(spec, name, &["limits"]), "limits");
            } else if amounts::of(limit.value).zip(largest).is_some_and(|(limit, largest)| limit < largest) {
                limit.must_be("", "at least the limit of each container", &["^^^containers.resources"]);
            } else if is_pod && requests.member(name).is_none() {
                at_least(limit, total(spec, name, asked), "requests");
            }
        });
    });
    if spec.at("os.name").text() == "windows" {
        site.forbid("resources", "in a Windows pod", &["os.name"]).only_in(Versions::since(34));
    }
}

fn at_least(site: &mut Site<'_, '_>, total: Thousandths, what: &str) {
    if amounts::of(site.value).is_some_and(|amount| amount < total) {
        let reads = ["^^^containers.resources", "^^^initContainers.resources"];
        site.must_be("", format_args!("at least the containers' {what} together"), &reads)
            .advising("Raise it, or lower theirs.");
    }
}

/// The most of a resource that a pod's containers need at one time. Each amount is from the first of `lists` that has it.
fn total(spec: Json<'_>, name: &str, lists: &[&str]) -> Thousandths {
    let own = |container: &Json<'_>| {
        lists.iter().find_map(|list| amounts::named(container.get("resources").get(list), name)).unwrap_or_default()
    };
    let (mut sidecars, mut while_starting): (Thousandths, Thousandths) = (0, 0);
    for container in spec.get("initContainers").items() {
        let running = sidecars.saturating_add(own(container));
        while_starting = while_starting.max(running);
        if container.get("restartPolicy").text() == "Always" {
            sidecars = running;
        }
    }
    spec.get("containers").items().iter().map(own).fold(sidecars, Thousandths::saturating_add).max(while_starting)
}
