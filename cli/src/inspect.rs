//! Has the forecast inspect each object, on all cores.

use std::collections::{BTreeMap, HashMap};
use std::ptr;

use jiff::Timestamp;
use rayon::prelude::*;
use write_guard_forecast::appliers::tool::Applier;
use write_guard_forecast::{Deployment, Inspector, Unknowns};
use write_guard_policy::finding::Finding;
use write_guard_policy::lookup::Surroundings;
use write_guard_policy::report::Words;
use write_guard_value::json::Arena;
use write_guard_value::time::Nanos;

use crate::cluster::{Definitions, MissingInput};
use crate::input::{Input, Object};
use crate::progress;

/// This many objects share one arena, and so one reading of each CRD.
const BATCH: usize = 128;

/// An object and all that was found in it.
pub type Inspected<'i> = (&'i Object, Vec<Finding>);

/// The machine's clock, and no cluster to look CRDs up in.
struct Offline;

impl Surroundings for Offline {
    fn now(&self) -> Option<Nanos> {
        Some(Timestamp::now().as_nanosecond())
    }
}

pub struct Inspection<'i> {
    deployment: &'i Deployment<'i>,
    /// The cluster's CRDs, if a cluster was read.
    definitions: Option<&'i Definitions>,
    /// What the cluster would not tell about an object, by the object's address.
    unknown: HashMap<usize, Vec<Words>>,
}

impl<'i> Inspection<'i> {
    pub fn new(
        deployment: &'i Deployment<'i>,
        definitions: Option<&'i Definitions>,
        missing: Vec<MissingInput<'_>>,
    ) -> Self {
        let mut unknown = HashMap::<_, Vec<_>>::new();
        for input in missing {
            if let Some(object) = input.object {
                unknown.entry(ptr::from_ref(object).addr()).or_default().push(input.into_words());
            }
        }
        Self { deployment, definitions, unknown }
    }

    /// Inspects NEW's objects and then its patches. Also says, in sentences, which appliers the stored objects showed.
    pub fn of_new(&self, new: &'i Input) -> (Vec<Inspected<'i>>, Vec<String>) {
        let objects: Vec<_> = new.objects.iter().chain(&new.patches).collect();
        let bar = progress::bar("Checking", objects.len());
        let inspect_batch = |batch: &[&'i Object]| {
            let arena = Arena::default();
            let mut inspector = Inspector::new(&arena, self.deployment, &Offline);
            let inspected: Vec<_> =
                batch.iter().map(|&object| (object, inspector.inspect(object, self.unknowns(object)))).collect();
            bar.inc(batch.len() as u64);
            (inspected, inspector.into_shown_appliers())
        };
        let mut all = Vec::new();
        let mut shown_appliers = BTreeMap::new();
        for (inspected, appliers) in objects.par_chunks(BATCH).map(inspect_batch).collect::<Vec<_>>() {
            all.extend(inspected);
            for applier in appliers {
                *shown_appliers.entry(applier).or_insert(0) += 1;
            }
        }
        (all, shown_appliers.into_iter().map(assumption).collect())
    }

    /// Inspects the old objects that NEW lacks.
    pub fn of_removed(&self, old: &'i Input, previous: Option<&'i Input>) -> Vec<Inspected<'i>> {
        // If OLD holds only the stored selves of NEW's objects, just the last manifests show what has been removed.
        let only_previous =
            previous.iter().flat_map(|previous| &previous.objects).filter(|object| !self.deployment.has_old(object));
        let removed: Vec<_> =
            old.objects.iter().chain(only_previous).filter(|object| self.deployment.may_miss(object)).collect();
        let inspect_batch = |batch: &[&'i Object]| {
            let arena = Arena::default();
            let mut inspector = Inspector::new(&arena, self.deployment, &Offline);
            batch.iter().map(|&object| (object, inspector.inspect_removal(object))).collect::<Vec<_>>()
        };
        removed.par_chunks(BATCH).flat_map_iter(inspect_batch).collect()
    }

    fn unknowns(&self, object: &Object) -> Unknowns {
        Unknowns {
            crd: self.definitions.and_then(|definitions| definitions.why_no_crd(object)),
            others: self.unknown.get(&ptr::from_ref(object).addr()).cloned().unwrap_or_default(),
        }
    }
}

fn assumption((applier, count): (Applier, usize)) -> String {
    let (objects, are) = if count == 1 { ("object shows", "is") } else { ("objects show", "are") };
    format!("{count} stored {objects} {}, and {are} judged as by --applier {}.", applier.title(), applier.id())
}
