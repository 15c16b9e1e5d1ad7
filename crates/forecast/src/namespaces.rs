//! Indexes the Namespaces that bear on Pod Security, and the workloads that they hold.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use write_guard_validate::pod_security::{ENFORCE, Template};

use crate::object::{Draft, Object};
use crate::pairing::identity;

/// What the input has of one namespace.
#[derive(Default)]
pub(crate) struct Known<'i> {
    /// NEW's Namespaces of this name. A folder may have one for each environment.
    pub new: Vec<&'i Object>,
    /// The Namespace in OLD, in the cluster or in another unit.
    pub before: Option<&'i Object>,
    /// The workloads in it that NEW lacks.
    pub tenants: Vec<Tenant<'i>>,
    /// The kinds and names of the workloads that NEW has more than once.
    repeated: HashSet<[&'i str; 2]>,
}

/// A workload that is in a namespace already.
pub(crate) struct Tenant<'i> {
    pub object: &'i Object,
    /// Whether it is in OLD, so that the deployment may remove it.
    pub is_in_old: bool,
}

/// By name. It has only the namespaces for which some object names a level to enforce.
pub(crate) struct Namespaces<'i>(HashMap<&'i str, Known<'i>>);

impl<'i> Namespaces<'i> {
    pub fn of(new: &[&'i Object], old: &[&'i Object], context: &[&'i Object]) -> Self {
        let is_legible =
            |object: &&&Object| object.is_namespace() && object.draft.is_none_or(|draft| draft == Draft::Base);
        let all = new.iter().chain(old).chain(context).filter(is_legible);
        let mut known: HashMap<_, Known<'_>> = all
            .filter(|object| object.json.contains(ENFORCE))
            .map(|object| (&*object.name, Known::default()))
            .collect();
        if known.is_empty() {
            return Self(known);
        }
        for object in new.iter().filter(is_legible) {
            known.entry(&object.name).and_modify(|known| known.new.push(object));
        }
        for object in old.iter().chain(context).filter(is_legible) {
            known.entry(&object.name).and_modify(|known| known.before = Some(object));
        }
        let mut seen = HashSet::new();
        for (side, is_in_old) in [(new, None), (old, Some(true)), (context, Some(false))] {
            for &object in side.iter().filter(|object| Template::is_in_kind(&object.group, &object.kind)) {
                let Some(known) = known.get_mut(&*object.namespace) else { continue };
                match (seen.insert(identity(object)), is_in_old) {
                    (true, Some(is_in_old)) => known.tenants.push(Tenant { object, is_in_old }),
                    (false, None) => drop(known.repeated.insert([&object.kind, &object.name])),
                    _ => {}
                }
            }
        }
        Self(known)
    }

    pub fn get(&self, name: &str) -> Option<&Known<'i>> {
        self.0.get(name)
    }
}

impl<'i> Known<'i> {
    /// Those of NEW's Namespaces whose files lie nearest to an object's.
    pub fn nearest(&self, object: &Object) -> Vec<&'i Object> {
        let nearness = |namespace: &Object| {
            Path::new(&namespace.file)
                .iter()
                .zip(Path::new(&object.file))
                .take_while(|(one, other)| one == other)
                .count()
        };
        let most = self.new.iter().map(|namespace| nearness(namespace)).max();
        self.new.iter().copied().filter(|namespace| Some(nearness(namespace)) == most).collect()
    }

    /// Whether a Namespace may belong to another environment than a workload, which the input has several times.
    pub fn may_be_apart(&self, namespace: &Object, workload: &Object) -> bool {
        let repeated: &HashSet<[&str; 2]> = &self.repeated;
        let is_above =
            Path::new(&namespace.file).parent().is_some_and(|folder| Path::new(&workload.file).starts_with(folder));
        !is_above && repeated.contains(&[&*workload.kind, &*workload.name])
    }
}
