//! Objects that collide across two units of one cluster.

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::{Certainty, Finding};
use write_guard_policy::report::Report;
use write_guard_policy::rules::colliding_objects::RULE;
use write_guard_policy::settings::Settings;
use write_guard_policy::subject::Subject;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use crate::appliers::tool::Marks;
use crate::object::Object;

/// An object of another unit.
pub struct Rival<'r> {
    /// What reports call that unit.
    pub unit: &'r str,
    /// The object.
    pub object: &'r Object,
    /// Whether the two units are known to go to the same cluster.
    pub shares_the_cluster: bool,
}

/// The node ports that a Service asks for, each with the index of its port.
pub fn node_ports(object: &Object) -> Vec<(usize, String)> {
    if object.kind != "Service" || !object.group.is_empty() || !object.json.contains("nodePort") {
        return Vec::new();
    }
    let arena = Arena::default();
    let ports = arena.read(&object.json).unwrap_or_default().at("spec.ports").items().iter();
    let asked = ports.map(|port| port.get("nodePort").to_value().as_u64().filter(|port| *port > 0));
    asked.enumerate().filter_map(|(index, port)| Some((index, port?.to_string()))).collect()
}

/// Returns the findings for an object that another unit has too, or whose node port another unit's Service has.
pub fn findings(settings: &Settings<'_>, object: &Object, rival: &Rival<'_>) -> Vec<Finding> {
    let arena = Arena::default();
    let [own, other] = [object, rival.object].map(|object| arena.read(&object.json).unwrap_or_default());
    let mut report = Report::new(settings, &Subject::of_write(&object.create(own), &object.kind));
    let condition = if rival.shares_the_cluster { "" } else { ", if both go to one cluster" };
    let mut submit = |path: &Path<'static>, is_harmful: bool, problem: String, remedy: &str| {
        let certainty = if is_harmful && rival.shares_the_cluster { Certainty::Certain } else { Certainty::Possible };
        report.submit(Claim { certainty, ..Claim::certain(&RULE, path) }, || (problem + condition, remedy.into()));
    };
    let (unit, name) = (rival.unit, &rival.object.name);
    if (&object.name, &object.namespace) == (name, &rival.object.namespace) {
        let problem = format!("{unit} deploys it too, so each takes it from the other, and either may delete it");
        submit(&Path::default(), !may_be_shared(object, own, other), problem, "Deploy it from one of the two only.");
    } else {
        let taken = node_ports(rival.object);
        for (index, port) in
            node_ports(object).into_iter().filter(|(_, port)| taken.iter().any(|(_, held)| held == port))
        {
            let path = Path::of("spec.ports").join(&[Step::Index(index), Step::Key("nodePort")]);
            let problem = format!("the server will refuse the node port {port} to it or to Service {name} of {unit}");
            submit(&path, true, problem, "Give each Service its own node port, or let the server choose one.");
        }
    }
    report.into_findings()
}

/// Whether sharing the object may be meant. Units often each make sure of a namespace or of one CRD, and Flux has a
/// setting with which one unit adds fields to another's object.
fn may_be_shared<'a>(object: &Object, own: Json<'a>, other: Json<'a>) -> bool {
    let is_addition = |copy: Json<'a>| {
        Marks(copy).has_flux_setting("ssa", "Merge") || Marks(copy).has_flux_setting("ssa", "IfNotPresent")
    };
    object.kind == "Namespace"
        || object.is_from_crds_folder()
        || object.is_crd() && own.get("spec") == other.get("spec")
        || is_addition(own)
        || is_addition(other)
}
