//! Reads the objects of a cluster that matter to the deployment of some manifests.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use kube::discovery::Scope;
use write_guard_forecast::Presence;
use write_guard_forecast::appliers::tool::{Applier, RELEASE_NAME, RELEASE_NAMESPACE};
use write_guard_value::json::{Arena, Json};

use super::connect::Failure;
use super::discovery::Served;
use super::helm;
use super::missing::MissingInput;
use super::namespaces;
use super::reader::{ReadFailure, Reader, each};
use super::resource::{Item, Resource};
use crate::input::{CLUSTER_NAME, Input, Object};

/// What the flags say about a deployment. A Helm release's record in the cluster may fill in the rest.
#[derive(Default)]
pub struct DeploymentFacts {
    pub applier: Option<Applier>,
    /// The Helm release's name.
    pub release: Option<String>,
    /// The last deployment's manifests.
    pub previous: Option<Input>,
    pub prunes: bool,
}

/// The state before a deployment.
#[derive(Default)]
pub struct Snapshot<'o> {
    pub deployment: DeploymentFacts,
    /// The stored objects that the new manifests, or those of the last deployment, name.
    pub stored: Input,
    /// Storage classes, the stored objects of the CRDs that change, and what Pod Security depends on.
    pub context: Input,
    /// Whether every object of those CRDs could be listed.
    pub is_complete: bool,
    /// Whether nothing of the deployment is there yet.
    pub is_first_install: bool,
    pub namespaces: HashMap<String, Presence>,
    pub missing: Vec<MissingInput<'o>>,
}

/// Takes a snapshot for the deployment of `objects`. `namespace` is the default for those that have none.
pub async fn take<'o>(
    reader: &Reader,
    served: &Served,
    objects: &'o [Object],
    deployment: DeploymentFacts,
    namespace: &str,
) -> Result<Snapshot<'o>, Failure> {
    let (stored, missing) = fetch_stored(reader, served, objects.iter(), namespace).await?;
    let is_first_install = stored.objects.is_empty() && missing.is_empty() && deployment.previous.is_none();
    let namespaces = namespaces::of(reader, objects, &stored.objects).await?;
    let mut snapshot = Snapshot { deployment, stored, is_first_install, namespaces, missing, ..Snapshot::default() };
    if snapshot.deployment.previous.is_none() && snapshot.deployment.applier.is_none_or(Applier::is_helm) {
        snapshot.add_release(reader, namespace).await?;
    }
    snapshot.add_removed(reader, objects, namespace).await?;
    snapshot.add_objects_of_changed_crds(reader, objects, namespace).await?;
    snapshot.add_storage_classes(reader, objects).await?;
    Ok(snapshot)
}

/// The key that pairs a manifest with its stored object. A cluster-scoped object gets the default `namespace` too.
fn identity<'o>(object: &'o Object, namespace: &'o str) -> [&'o str; 4] {
    [&object.group, &object.kind, namespace_or(object, namespace), &object.name]
}

fn namespace_or<'o>(object: &'o Object, default: &'o str) -> &'o str {
    if object.namespace.is_empty() { default } else { &object.namespace }
}

/// Fetches the stored object for each manifest that has one. Also returns what could not be read.
async fn fetch_stored<'o>(
    reader: &Reader,
    served: &Served,
    objects: impl Iterator<Item = &'o Object>,
    namespace: &str,
) -> Result<(Input, Vec<MissingInput<'o>>), Failure> {
    let missing_input = |object: &'o Object, why| {
        let effect = "it is not compared with its stored self";
        if object.kind == "Secret" && object.group.is_empty() {
            MissingInput::of_secret(Some(object), effect, why)
        } else {
            MissingInput::essential(Some(object), effect, why)
        }
    };
    let mut missing = Vec::new();
    let mut wanted: BTreeMap<(&Resource, &str), BTreeMap<&str, &'o Object>> = BTreeMap::new();
    // An object with a generated name is created afresh each time, so it has no stored counterpart.
    for object in objects.filter(|object| !object.name.is_empty()) {
        match served.of(object) {
            Ok(Some(resource)) => {
                let namespace = if resource.is_namespaced { namespace_or(object, namespace) } else { "" };
                wanted.entry((resource, namespace)).or_default().insert(&object.name, object);
            }
            Ok(None) => {}
            Err(why) => missing.push(missing_input(object, why.clone())),
        }
    }
    let wanted: Vec<_> = wanted.into_iter().collect();
    let names =
        wanted.iter().map(|((resource, namespace), named)| (*resource, *namespace, named.keys().copied().collect()));
    let answers =
        each(names, async |(resource, namespace, names)| reader.get_all(resource, namespace, names).await).await?;
    let mut pages = Vec::new();
    for (((resource, _), named), (found, unread)) in wanted.iter().zip(answers) {
        pages.extend(resource.pages_of(&found));
        missing.extend(unread.into_iter().map(|(name, why)| missing_input(named[name], why)));
    }
    Ok((Input::from_texts(CLUSTER_NAME, pages), missing))
}

impl<'o> Snapshot<'o> {
    /// Reads the Helm release's last manifest. Without `--release`, the release is the one that the stored objects
    /// name.
    async fn add_release(&mut self, reader: &Reader, namespace: &str) -> Result<(), Failure> {
        let arena = Arena::default();
        let marked = self.stored.objects.iter().filter(|object| object.json.contains(RELEASE_NAME));
        let annotations: Vec<_> = marked.map(|object| read(&arena, &object.json).at("metadata.annotations")).collect();
        let releases: BTreeSet<_> =
            annotations.iter().copied().map(release_of).filter(|(_, name)| !name.is_empty()).collect();
        let (namespace, name) = match (&self.deployment.release, releases.first()) {
            (Some(name), _) => (namespace, name.clone()),
            (None, Some((namespace, name))) if releases.len() == 1 => (*namespace, (*name).to_owned()),
            (None, Some(_)) => {
                let why = ReadFailure::new("the stored objects belong to several releases", "Check one at a time.");
                self.missing.push(MissingInput::new(None, "what Helm will remove is not known", why));
                return Ok(());
            }
            (None, None) => return Ok(()),
        };
        let effect = format!("what the Helm release {name} last deployed is not known");
        // An object that Helm is told to keep outlives its release, so it does not prove that the release exists.
        let shows_release = |marks: &Json<'_>| {
            release_of(*marks) == (namespace, &name) && marks.get("helm.sh/resource-policy").text() != "keep"
        };
        match helm::last_revision(reader, namespace, &name).await? {
            Ok(Some(revision)) => {
                self.is_first_install = false;
                // `--release` implies Helm, which goes on applying in the way that the last revision did.
                let named_applier = self.deployment.release.is_some().then_some(revision.applier);
                self.deployment.applier = self.deployment.applier.or(named_applier);
                self.deployment.previous =
                    Some(Input::from_texts(&format!("<release {name}>"), vec![revision.manifest]));
            }
            Ok(None) if annotations.iter().any(shows_release) => {
                let cause = format!("stored objects name it, and the namespace {namespace} has no record of it");
                let remedy = "Set HELM_DRIVER as for Helm, give its manifest with --previous, or name another tool with --applier.";
                self.missing.push(MissingInput::essential(None, &effect, ReadFailure::new(cause, remedy)));
            }
            Ok(None) => self.is_first_install = true,
            Err(why) => self.missing.push(MissingInput::of_secret(None, &effect, why)),
        }
        self.deployment.release = Some(name);
        Ok(())
    }

    /// Adds the stored objects that the last deployment had and this one lacks.
    async fn add_removed(&mut self, reader: &Reader, objects: &[Object], namespace: &str) -> Result<(), Failure> {
        let Some(previous) = &mut self.deployment.previous else {
            if self.deployment.prunes {
                let why = ReadFailure::new(
                    "the cluster does not say what the last deployment held",
                    "Give its manifests with --previous.",
                );
                self.missing.push(MissingInput::new(None, "what will be pruned is not known", why));
            }
            return Ok(());
        };
        let kept: HashSet<_> = objects.iter().map(|object| identity(object, namespace)).collect();
        let removed = previous.objects.iter().filter(|object| !kept.contains(&identity(object, namespace)));
        let served = Served::discover(reader, removed.clone()).await?;
        let (mut found, unread) = fetch_stored(reader, &served, removed.clone(), namespace).await?;

        // An object that is already gone cannot be lost. One that cannot be read is judged by its last manifest.
        let name = |object: &Object| [&object.group, &object.kind, &object.name].map(String::clone);
        let present: HashSet<_> = found
            .objects
            .iter()
            .chain(unread.iter().filter_map(|missing_input| missing_input.object))
            .chain(objects)
            .map(name)
            .collect();
        previous.objects.retain(|object| present.contains(&name(object)));

        // A manifest of a cluster-scoped kind may name any namespace, and so only seem to be removed.
        let known: HashSet<_> = self.stored.objects.iter().map(|object| identity(object, "")).collect();
        found.objects.retain(|object| !known.contains(&identity(object, "")));
        append(&mut self.stored, found);
        Ok(())
    }

    async fn add_objects_of_changed_crds(
        &mut self,
        reader: &Reader,
        objects: &'o [Object],
        namespace: &str,
    ) -> Result<(), Failure> {
        let arena = Arena::default();
        let stored_crds: BTreeMap<_, _> =
            self.stored.objects.iter().filter(|object| object.is_crd()).map(|crd| (&crd.name, crd)).collect();
        let changed = objects.iter().filter(|object| object.is_crd()).filter_map(|new| {
            let [old_spec, new_spec] =
                [*stored_crds.get(&new.name)?, new].map(|crd| read(&arena, &crd.json).get("spec"));
            Some((new, resource_of(old_spec)?)).filter(|_| may_affect_objects(old_spec, new_spec))
        });
        let changed: Vec<_> = changed.collect();
        let lists =
            each(&changed, async |(_, resource): &(&Object, Resource)| reader.list(resource, "", "").await).await?;

        let known: HashSet<_> = self.stored.objects.iter().map(|object| identity(object, namespace)).collect();
        let mut pages = Vec::new();
        self.is_complete = lists.iter().all(Result::is_ok);
        for ((crd, resource), listed) in changed.iter().zip(lists) {
            let is_new = |item: &Item| {
                let namespace = if item.namespace.is_empty() { namespace } else { &item.namespace };
                !known.contains(&[resource.group.as_str(), &resource.kind, namespace, &item.name])
            };
            match listed {
                Ok(items) => pages.extend(resource.pages_of(&items.into_iter().filter(is_new).collect::<Vec<_>>())),
                Err(why) => self.missing.push(MissingInput::new(
                    Some(crd),
                    "which stored objects this change harms is not known",
                    why,
                )),
            }
        }
        append(&mut self.context, Input::from_texts(CLUSTER_NAME, pages));
        Ok(())
    }

    /// Adds the StorageClasses if the deployment has a stored claim, because a claim can grow only if its class allows
    /// it.
    async fn add_storage_classes(&mut self, reader: &Reader, objects: &'o [Object]) -> Result<(), Failure> {
        let is_claim = |object: &&Object| object.group.is_empty() && object.kind == "PersistentVolumeClaim";
        let stored_claims: Vec<_> = self.stored.objects.iter().filter(is_claim).collect();
        if stored_claims.is_empty() {
            return Ok(());
        }
        let classes = Resource::new(["storage.k8s.io", "v1", "StorageClass", "storageclasses"], Scope::Cluster);
        match reader.list(&classes, "", "").await? {
            Ok(items) => append(&mut self.context, Input::from_texts(CLUSTER_NAME, classes.pages_of(&items))),
            Err(why) => {
                let arena = Arena::default();
                let size = |claim: &Object| {
                    (claim.name.clone(), read(&arena, &claim.json).at("spec.resources.requests.storage").to_string())
                };
                let sizes: HashSet<_> = stored_claims.iter().map(|claim| size(claim)).collect();
                let names: HashSet<_> = stored_claims.iter().map(|claim| &claim.name).collect();
                let resized = objects
                    .iter()
                    .filter(is_claim)
                    .filter(|claim| names.contains(&claim.name) && !sizes.contains(&size(claim)));
                self.missing.extend(resized.map(|claim| {
                    MissingInput::new(Some(claim), "whether its class lets it grow is not known", why.clone())
                }));
            }
        }
        Ok(())
    }
}

/// Whether two specs of a CRD differ in a way that can matter to its stored objects.
fn may_affect_objects<'a>(old: Json<'a>, new: Json<'a>) -> bool {
    let has_webhook = |spec: Json<'_>| spec.at("conversion.strategy").text() == "Webhook";
    ["versions", "scope", "names.kind"].iter().any(|part| old.at(part) != new.at(part))
        || has_webhook(old) != has_webhook(new)
        || old.get("preserveUnknownFields").is_true() != new.get("preserveUnknownFields").is_true()
}

/// The namespace and the name of the release that some annotations name.
fn release_of(annotations: Json<'_>) -> (&str, &str) {
    (annotations.get(RELEASE_NAMESPACE).text(), annotations.get(RELEASE_NAME).text())
}

fn append(input: &mut Input, more: Input) {
    *input = std::mem::take(input).joined(more);
}

fn read<'a>(arena: &'a Arena, json: &'a str) -> Json<'a> {
    arena.read(json).unwrap_or_default()
}

/// Returns the resource under which to list a CRD's objects. It prefers the storage version, so that nothing is
/// converted.
fn resource_of(spec: Json<'_>) -> Option<Resource> {
    let served = spec.get("versions").items().iter().filter(|version| version.get("served").is_true());
    let version = served.max_by_key(|version| version.get("storage").is_true())?;
    let names = [spec.get("group"), version.get("name"), spec.at("names.kind"), spec.at("names.plural")];
    let scope = if spec.get("scope").text() == "Namespaced" { Scope::Namespaced } else { Scope::Cluster };
    Some(Resource::new(names.map(Json::text), scope))
}
