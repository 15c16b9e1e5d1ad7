//! Reads what Pod Security depends on: the Namespaces of a deployment's workloads, and the workloads of its Namespaces.

use std::collections::{HashMap, HashSet};

use kube::discovery::Scope;
use write_guard_forecast::pod_security::{changes_policy, makes_pods};

use super::connect::Failure;
use super::missing::MissingInput;
use super::reader::{Reader, each};
use super::resource::Resource;
use crate::input::{CLUSTER_NAME, Input, Object};

/// The kinds that go on making pods.
const CONTROLLERS: [[&str; 4]; 6] = [
    ["apps", "v1", "DaemonSet", "daemonsets"],
    ["apps", "v1", "Deployment", "deployments"],
    ["apps", "v1", "ReplicaSet", "replicasets"],
    ["apps", "v1", "StatefulSet", "statefulsets"],
    ["batch", "v1", "CronJob", "cronjobs"],
    ["", "v1", "ReplicationController", "replicationcontrollers"],
];

/// Returns those objects, and what could not be read. The namespaces of `objects` must have been settled.
pub async fn context<'o>(reader: &Reader, objects: &'o [Object]) -> Result<(Input, Vec<MissingInput<'o>>), Failure> {
    let (read, manifests): (Vec<_>, Vec<_>) =
        objects.iter().filter(|object| object.is_namespace()).partition(|namespace| namespace.is_stored);
    let labelled =
        manifests.iter().filter(|namespace| changes_policy(None, namespace)).map(|namespace| &*namespace.name);
    let workloads = objects.iter().filter(|object| makes_pods(object) && !object.namespace.is_empty());
    let mut wanted: HashSet<_> = workloads.map(|workload| &*workload.namespace).chain(labelled).collect();
    for namespace in read {
        wanted.remove(&*namespace.name);
    }
    let namespaces = Resource::namespaces();
    let (found, failures) = reader.get_all(&namespaces, "", wanted).await?;
    let stored = Input::from_texts(CLUSTER_NAME, namespaces.pages_of(&found));
    let first_failure = failures.into_iter().min_by_key(|(name, _)| *name);
    let mut missing =
        Vec::from_iter(first_failure.map(|(_, why)| MissingInput::new(None, "Pod Security is not judged", why)));

    let by_name: HashMap<_, _> = stored.objects.iter().map(|namespace| (&namespace.name, &namespace.model)).collect();
    let changed =
        manifests.into_iter().filter(|new| by_name.get(&new.name).is_some_and(|old| changes_policy(Some(old), new)));
    let controllers = CONTROLLERS.map(|names| Resource::new(names, Scope::Namespaced));
    let questions: Vec<_> =
        changed.flat_map(|namespace| controllers.iter().map(move |kind| (namespace, kind))).collect();
    let list = async |(namespace, kind): &(&Object, &Resource)| reader.list(kind, &namespace.name, "").await;
    let mut pages = Vec::new();
    for (&(namespace, kind), listed) in questions.iter().zip(each(&questions, list).await?) {
        match listed {
            Ok(items) => pages.extend(kind.pages_of(&items)),
            Err(why) => {
                let effect = format!("whether its new policy forbids the pods of a {} is not known", kind.kind);
                missing.push(MissingInput::new(Some(namespace), &effect, why));
            }
        }
    }
    Ok((stored.joined(Input::from_texts(CLUSTER_NAME, pages)), missing))
}
