//! Indexes the objects of one side by what they may collide on: a name, a node port, or a workload to scale.

use std::collections::HashMap;
use std::ptr;

use write_guard_server::kinds;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use crate::object::Object;
use crate::pairing::identity;
use crate::streams::{Streams, stream_of};

/// What is known of the side as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// It is any set of manifests, such as a repository with all its environments.
    Anything,
    /// It is compared as one deployment, but no tool is named that deploys all of it.
    Compared,
    OneDeployment,
}

/// Whether two objects go to the same cluster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Closeness {
    Perhaps,
    Together,
}

/// A HorizontalPodAutoscaler, or a ScaledObject of KEDA.
#[derive(Clone, Copy)]
pub(crate) struct Autoscaler<'i> {
    pub object: &'i Object,
    /// The least and the most replicas that it allows, unless one of them is not a number.
    pub range: Option<[i64; 2]>,
}

/// An object is looked for only among those of its region, so that many environments cost no more than one each.
type Region<'i> = &'i str;

pub(crate) struct Neighbours<'i> {
    extent: Extent,
    streams: Streams<'i>,
    /// For each object that a later one of its name overwrites, by its address: that later one.
    overwritten: HashMap<usize, &'i Object>,
    /// The same pairs, by the later one's address.
    overwriting: HashMap<usize, &'i Object>,
    /// By the kind, namespace and name of what they scale.
    autoscalers: HashMap<(Region<'i>, [String; 3]), Vec<Autoscaler<'i>>>,
    node_ports: HashMap<(Region<'i>, i64), Vec<&'i Object>>,
    cluster_roles: HashMap<Region<'i>, Vec<&'i Object>>,
    /// What keeps pods running, by namespace.
    workloads: HashMap<&'i str, Vec<&'i Object>>,
}

fn address(object: &Object) -> usize {
    ptr::from_ref(object).addr()
}

fn folder(object: &Object) -> &str {
    stream_of(object)[0].rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl<'i> Neighbours<'i> {
    pub fn of(objects: &[&'i Object], extent: Extent) -> Self {
        let mut all = Self {
            extent,
            streams: Streams::of(objects),
            overwritten: HashMap::new(),
            overwriting: HashMap::new(),
            autoscalers: HashMap::new(),
            node_ports: HashMap::new(),
            cluster_roles: HashMap::new(),
            workloads: HashMap::new(),
        };
        let mut last_of_name = HashMap::with_capacity(objects.len());
        let is_whole = |object: &&&Object| !object.draft.is_some_and(|draft| draft.is_patch());
        for &object in objects.iter().filter(is_whole).filter(|object| !object.is_hook && !object.name.is_empty()) {
            let stream = (extent != Extent::OneDeployment).then(|| stream_of(object));
            let earlier = last_of_name.insert((stream, identity(object)), object);
            let is_one = |earlier: &&Object| stream.is_none() || all.streams.are_together(earlier, object);
            if let Some(earlier) = earlier.filter(is_one) {
                all.overwritten.insert(address(earlier), object);
                all.overwriting.insert(address(object), earlier);
            }
            all.add(object);
        }
        all
    }

    fn add(&mut self, object: &'i Object) {
        let region = self.region(object);
        match (&*object.group, &*object.kind) {
            ("autoscaling", "HorizontalPodAutoscaler") | ("keda.sh", "ScaledObject") => {
                if let Some((target, autoscaler)) = Autoscaler::read(object) {
                    self.autoscalers.entry((region, target)).or_default().push(autoscaler);
                }
            }
            ("", "Service") if object.json.contains("odePort\"") => {
                let arena = Arena::default();
                for (_, port) in node_ports(arena.read(&object.json).unwrap_or_default()) {
                    self.node_ports.entry((region, port)).or_default().push(object);
                }
            }
            ("rbac.authorization.k8s.io", "ClusterRole") => self.cluster_roles.entry(region).or_default().push(object),
            ("batch", "Job") | ("", "Pod" | "PodTemplate") => {}
            (group, kind) if kinds::find(group, kind).is_some_and(|kind| kind.pod_spec.is_some()) => {
                self.workloads.entry(&object.namespace).or_default().push(object);
            }
            _ => {}
        }
    }

    fn region<'o>(&self, object: &'o Object) -> Region<'o> {
        if self.extent == Extent::Anything { folder(object) } else { "" }
    }

    /// How sure it is that two objects of one region meet as they are written.
    pub fn closeness(&self, one: &Object, other: &Object) -> Closeness {
        let is_final = |object: &Object| object.draft.is_none() || object.edits.iter().all(|edits| edits.is_empty());
        let is_together = match self.extent {
            Extent::OneDeployment => true,
            Extent::Compared => folder(one) == folder(other) && !self.streams.is_mixed(one),
            Extent::Anything => self.streams.are_together(one, other),
        };
        if is_together && is_final(one) && is_final(other) { Closeness::Together } else { Closeness::Perhaps }
    }

    pub fn is_overwritten(&self, object: &Object) -> bool {
        self.overwritten.contains_key(&address(object))
    }

    /// The earlier object of the same name.
    pub fn overwritten_by(&self, object: &Object) -> Option<&'i Object> {
        self.overwriting.get(&address(object)).copied()
    }

    /// The autoscaler that is most certain to scale a workload.
    pub fn autoscaler_of(&self, workload: &Object) -> Option<Autoscaler<'i>> {
        if self.autoscalers.is_empty() {
            return None;
        }
        let target = [&workload.kind, &workload.namespace, &workload.name].map(String::clone);
        let autoscalers: &HashMap<(Region<'_>, _), Vec<Autoscaler<'i>>> = &self.autoscalers;
        let all = autoscalers.get(&(self.region(workload), target))?;
        all.iter().copied().max_by_key(|autoscaler| self.closeness(workload, autoscaler.object))
    }

    /// The Services that ask for a node port, in the order of the input.
    pub fn holders_of(&self, port: i64, near: &Object) -> Vec<&'i Object> {
        let node_ports: &HashMap<(Region<'_>, _), Vec<&'i Object>> = &self.node_ports;
        let holders = node_ports.get(&(self.region(near), port)).into_iter().flatten();
        holders.copied().filter(|holder| !self.is_overwritten(holder)).collect()
    }

    pub fn cluster_roles(&self, near: &Object) -> &[&'i Object] {
        self.cluster_roles.get(self.region(near)).map_or(&[], Vec::as_slice)
    }

    pub fn workloads_in(&self, namespace: &str) -> &[&'i Object] {
        self.workloads.get(namespace).map_or(&[], Vec::as_slice)
    }
}

impl<'i> Autoscaler<'i> {
    /// Returns the kind, namespace and name of what it scales, unless it is paused.
    fn read(object: &'i Object) -> Option<([String; 3], Self)> {
        let arena = Arena::default();
        let root = arena.read(&object.json).ok()?;
        let (spec, target) = (root.get("spec"), root.at("spec.scaleTargetRef"));
        let bound = |key, default| if spec.get(key).is_set() { spec.get(key).int() } else { default };
        let range = if object.kind == "ScaledObject" {
            let is_pause = |&(key, value): &(&str, Json<'_>)| {
                key.starts_with("autoscaling.keda.sh/paused") && value.text() != "false"
            };
            if root.at("metadata.annotations").members().iter().any(is_pause) {
                return None;
            }
            bound("idleReplicaCount", bound("minReplicaCount", Some(0))).zip(bound("maxReplicaCount", Some(100)))
        } else {
            bound("minReplicas", Some(1)).zip(bound("maxReplicas", None))
        };
        let kind = target.get("kind").as_text().unwrap_or("Deployment");
        let target = [kind, &object.namespace, target.get("name").text()].map(String::from);
        Some((target, Self { object, range: range.map(Into::into) }))
    }
}

/// The node ports that a Service asks for, each with its path.
pub(crate) fn node_ports(service: Json<'_>) -> Vec<(Path<'_>, i64)> {
    if !matches!(service.at("spec.type").text(), "NodePort" | "LoadBalancer") {
        return Vec::new();
    }
    let ports = 0..service.at("spec.ports").items().len();
    let paths = ports.map(|index| Path::of("spec.ports").join(&[Step::Index(index), Step::Key("nodePort")]));
    let with_port = |path| Some((Path::find(&path, service).int().filter(|port| *port != 0)?, path));
    paths.chain([Path::of("spec.healthCheckNodePort")]).filter_map(with_port).map(|(port, path)| (path, port)).collect()
}
