//! Compares `check` with a real API server on mistakes that keep the type, in manifests that use every field.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{APPLY, Cluster, JSON, Reply};
use e2e_tests::differential::{
    Tally, Verdict, collection, create_in_vain, documents, has_impossible_node_port, verdicts,
};
use e2e_tests::near_misses::{Edit, Editor};
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};
use write_guard_server::shape::{GoStruct, Shape, resources};
use write_guard_server::versions::Versions;

/// The release of the server that the tests run.
const RELEASE: Versions = Versions::range(34, 34);
const PAIRS_FOR_EACH_PLACE: usize = 12;
/// The kinds that only programs write, and CRDs, which have a test of their own.
const LEFT_OUT: [&str; 5] = ["Binding", "ComponentStatus", "CustomResourceDefinition", "Event", "ResourceSlice"];
/// What the server says when the refusal comes from its flags or its admission plug-ins, and not from the manifest.
const BY_THIS_CLUSTER: [&str; 4] = [
    "label on the containing namespace",
    "failed to allocate IP",
    "provided port is not in the valid range",
    "when serviceAccountName is not set",
];

const USUAL_FLAGS: [&str; 2] = ["--allow-privileged", "--service-cluster-ip-range=10.96.0.0/16,fd00::/112"];
/// Quotas and policies come last, because once stored they would refuse the others.
const FILES: [&str; 7] = ["network", "pods", "storage", "volumes", "workloads", "cluster", "admission"];
/// The gates that are off in the tests' server and on in 1.37.
const LATER_GATES: &str = "ClusterTrustBundle ClusterTrustBundleProjection ContainerRestartRules DRAConsumableCapacity \
    DRADeviceTaints DRAExtendedResource EnvFiles HPAConfigurableTolerance HPAScaleToZero HostnameOverride ImageVolume \
    MaxUnavailableStatefulSet MutableCSINodeAllocatableCount PodCertificateRequest RelaxedServiceNameValidation SELinuxMount \
    StrictIPCIDRValidation";

fn manifests(files: &[&str]) -> Result<Vec<Value>> {
    let read = |file| {
        Ok(serde_json::from_value(read_value(&in_project(&format!("test_data/schemas/every-field/{file}.yaml")))?)?)
    };
    Ok(files.iter().map(read).collect::<Result<Vec<Vec<_>>>>()?.concat())
}

#[test]
fn the_manifests_use_every_field() -> Result<()> {
    let editor = Editor::new(&[manifests(&FILES)?, manifests(&["gated"])?].concat());
    let is_written = |kind: &str| !LEFT_OUT.contains(&kind) && !kind.ends_with("Review");
    let stable =
        resources().filter(|resource| matches!(resource.version, "v1" | "v2") && resource.releases.include(RELEASE));
    let mut pending: Vec<Shape<'_>> =
        stable.filter(|resource| is_written(resource.kind)).map(|resource| resource.shape()).collect();
    let (mut visited, mut unused) = (BTreeSet::new(), Vec::new());
    while let Some(shape) = pending.pop() {
        let go_struct = shape.go_struct();
        if go_struct == GoStruct::None {
            pending.extend(Some(shape.items()).filter(|items| items.is_built_in()));
        } else if visited.insert(go_struct) {
            for (key, field) in shape
                .fields()
                .filter(|(key, field)| field.releases().include(RELEASE) && !is_the_servers(go_struct, key))
            {
                unused.extend((!editor.has_seen(go_struct, key)).then(|| format!("{go_struct:?}.{key}")));
                pending.push(field);
            }
        }
    }
    assert!(visited.len() > 200 && unused.is_empty(), "{unused:#?}");
    Ok(())
}

/// Whether only the server or a subresource sets the field. Only the server's own priority level is `exempt`.
fn is_the_servers(go_struct: GoStruct, key: &str) -> bool {
    let of_metadata = ["creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"];
    go_struct == GoStruct::MetaV1ObjectMeta && (of_metadata.contains(&key) || key.starts_with("deletion"))
        || matches!(key, "status" | "ephemeralContainers" | "exempt")
}

/// A manifest with one or two edits, and what the server has said to it.
struct Trial {
    name: String,
    collection: String,
    object: Value,
    reply: Reply,
}

fn try_out(cluster: &Cluster, collection: &str, manifest: &Value, edits: &[&Edit]) -> Result<Option<Trial>> {
    let mut object = manifest.clone();
    if edits.iter().any(|edit| edit.apply(&mut object).is_none()) {
        return Ok(None);
    }
    let reply = create_in_vain(cluster, collection, &object)?;
    let edits: Vec<_> =
        edits.iter().map(|edit| format!("{} = {:.150}", edit.pointer, edit.value.to_string())).collect();
    let name = format!("{} {}", manifest["kind"], edits.join(", "));
    let reply = Reply { body: json!({"message": reply.body["message"]}), ..reply };
    Ok(Some(Trial { name, collection: collection.into(), object, reply }))
}

fn number_from_environment(name: &str, default: u64) -> Result<u64> {
    std::env::var(name).map_or(Ok(default), |text| text.parse().context(name.to_owned()))
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_finds_the_refusals_that_keep_the_type() -> Result<()> {
    compare(&[], &FILES, "check new.yaml", &[])
}

/// No server of a later release is at hand, but this one has nearly the same validation behind its gates.
#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_finds_the_refusals_behind_the_gates_of_later_releases() -> Result<()> {
    let gates: Vec<_> = LATER_GATES.split(' ').map(|gate| format!("{gate}=true")).collect();
    compare(
        &[&format!("--feature-gates={}", gates.join(","))],
        &["gated", "network"],
        "check new.yaml --kubernetes-version 1.37",
        // A device's toleration may have this effect only from 1.35 on.
        &[r#"tolerations[0].effect: Unsupported value: "None""#],
    )
}

/// Refusals with any of the words `not_counted` are left out.
///
/// `WRITE_GUARD_STRIDE=1` tries every edit, and another `WRITE_GUARD_SEED` tries other pairs.
fn compare(flags: &[&str], files: &[&str], args: &str, not_counted: &[&str]) -> Result<()> {
    let stride = number_from_environment("WRITE_GUARD_STRIDE", 4)?;
    let mut random = fastrand::Rng::with_seed(number_from_environment("WRITE_GUARD_SEED", 1)?);
    let cluster = Cluster::start_with(&[&USUAL_FLAGS, flags].concat())?;
    let manifests = manifests(files)?;
    let mut editor = Editor::new(&manifests);
    let (mut singles, mut pairs, mut remedies) = (Tally::default(), Tally::default(), 0);
    for manifest in &manifests {
        let Some(collection) = collection(&cluster, manifest)? else { continue };
        let mut trials = Vec::from_iter(try_out(&cluster, &collection, manifest, &[])?);
        ensure!(trials[0].reply.code == 201, "{manifest} is not valid: {:?}", trials[0].reply);

        // Two edits that pass alone and fail together show a rule between two fields, and so does an edit that fails
        // alone and passes with another. Each place gets the same chance, however many edits it has.
        let mut by_outcome: [BTreeMap<String, Vec<Edit>>; 2] = Default::default();
        for edit in editor.edits_of(manifest).into_iter().filter(|_| random.u64(..stride) == 0) {
            let trial = try_out(&cluster, &collection, manifest, &[&edit])?.context("an edit of the manifest")?;
            if !edit.is_respelling {
                by_outcome[usize::from(trial.reply.code != 201)].entry(edit.pointer.clone()).or_default().push(edit);
            }
            trials.push(trial);
        }
        let alone = trials.len();
        let [passing, failing] = by_outcome.map(|places| places.into_values().collect::<Vec<_>>());
        for round in 0..PAIRS_FOR_EACH_PLACE * passing.len() {
            let mut pick = |places| random.choice(places).and_then(|edits: &Vec<Edit>| random.choice(edits));
            let pair = [pick(&passing), pick(if round % 4 == 0 { &failing } else { &passing })];
            trials.extend(try_out(&cluster, &collection, manifest, &Vec::from_iter(pair.into_iter().flatten()))?);
        }

        cluster.workspace.write("new.yaml", documents(trials.iter().map(|trial| &trial.object)))?;
        for (index, (trial, verdict)) in trials.iter().zip(verdicts(&cluster, args, trials.len())?).enumerate() {
            let message = trial.reply.body["message"].as_str().unwrap_or_default();
            if !BY_THIS_CLUSTER.iter().chain(not_counted).any(|words| message.contains(words)) {
                let tally = if index < alone { &mut singles } else { &mut pairs };
                tally.add(&trial.name, &trial.reply, &verdict);
                remedies += usize::from(follow_remedy(&cluster, trial, &verdict, tally)?);
            }
        }
    }
    println!("{remedies} nearest values were tried");
    ensure!(remedies > 0, "no finding named a nearest value");
    let faults: Vec<_> =
        [singles, pairs].iter().filter_map(|tally| Some(tally.require(0.99).err()?.to_string())).collect();
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// If the only finding names the nearest valid value, checks that the server has nothing more against that field.
fn follow_remedy(cluster: &Cluster, trial: &Trial, verdict: &Verdict, tally: &mut Tally) -> Result<bool> {
    let [(pointer, message)] = verdict.invalid_values.as_slice() else { return Ok(false) };
    let nearest =
        message.rsplit_once(". Use ").and_then(|(_, rest)| serde_json::from_str(rest.strip_suffix('.')?).ok());
    let Some(value) = nearest.filter(|_| !verdict.findings.contains_key("clashing-fields")) else { return Ok(false) };
    let edit = Edit { pointer: pointer.clone(), value, is_respelling: false };
    let Some(mended) = try_out(cluster, &trial.collection, &trial.object, &[&edit])? else { return Ok(false) };
    let faults =
        |trial: &Trial| trial.reply.body["message"].as_str().map(|text| text.replace(|c: char| c.is_ascii_digit(), ""));
    if mended.reply.code != 201 && faults(&mended) == faults(trial) {
        tally.wrong.push(format!("{}: the remedy does not help: {message}: {:?}", trial.name, mended.reply));
    }
    Ok(true)
}

/// The server checks less on an update than on a create, and clears some fields first.
#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn diff_refuses_no_edit_that_the_server_takes_as_an_update() -> Result<()> {
    let stride = 2 * number_from_environment("WRITE_GUARD_STRIDE", 4)?;
    let mut random = fastrand::Rng::with_seed(number_from_environment("WRITE_GUARD_SEED", 1)?);
    let cluster = Cluster::start_with(&USUAL_FLAGS)?;
    let manifests = manifests(&FILES)?;
    let mut editor = Editor::new(&manifests);
    let mut tally = Tally::default();
    // The command gets each pair under a name of its own, which these kinds would not survive.
    let is_named_freely = |manifest: &&Value| {
        !matches!(manifest["kind"].as_str(), Some("APIService" | "IPAddress"))
            && !manifest.to_string().contains("job-name")
    };
    for manifest in manifests.iter().filter(is_named_freely) {
        let collection = collection(&cluster, manifest)?.context("a served kind")?;
        let mut old = manifest.clone();
        old["metadata"]["name"] = format!("m{}", random.u32(..)).into();
        let address =
            format!("{collection}/{}?fieldManager=kubectl&force=true", old["metadata"]["name"].as_str().unwrap());
        cluster.admin.must("PATCH", &address, APPLY, &old)?;
        let mut accepted = Vec::new();
        let edits = editor.edits_of(manifest).into_iter().filter(|edit| edit.pointer != "/metadata/name");
        for edit in edits.filter(|_| random.u64(..stride) == 0) {
            let mut new = old.clone();
            edit.apply(&mut new);
            let reply = cluster.admin.send("PATCH", &format!("{address}&dryRun=All"), APPLY, &new)?;
            if reply.code == 200 && !has_impossible_node_port(&reply) {
                accepted.push((
                    format!("{} {} = {:.150}", old["kind"], edit.pointer, edit.value.to_string()),
                    new,
                    reply,
                ));
            }
        }
        let named = |(index, object): (usize, &Value)| {
            let mut object = object.clone();
            object["metadata"]["name"] = format!("m{index}").into();
            object
        };
        let old: Vec<_> = accepted.iter().map(|_| &old).enumerate().map(named).collect();
        let new: Vec<_> = accepted.iter().map(|(_, new, _)| new).enumerate().map(named).collect();
        cluster.workspace.write("old.yaml", documents(old.iter().chain([manifest])))?;
        cluster.workspace.write("new.yaml", documents(new.iter().chain([manifest])))?;
        for ((name, _, reply), mut verdict) in
            accepted.iter().zip(verdicts(&cluster, "diff old.yaml new.yaml", new.len() + 1)?)
        {
            // What cannot change depends on the status, which two manifests do not show. Other tests cover it.
            verdict.findings.remove("immutable-field");
            tally.add(name, reply, &verdict);
        }
    }
    println!("{} updates were accepted", tally.tried);
    ensure!(tally.tried > 100 && tally.wrong.is_empty(), "{}", tally.wrong.join("\n"));
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_server_refuses_each_everyday_mistake() -> Result<()> {
    let cluster = Cluster::start_with(&USUAL_FLAGS)?;
    let mistakes = read_value(&in_project("test_data/schemas/mistakes.yaml"))?;
    for mistake in mistakes["items"].as_array().context("a List")? {
        let collection = collection(&cluster, mistake)?.context("a served kind")?;
        let reply = cluster.admin.send("POST", &format!("{collection}?dryRun=All"), JSON, mistake)?;
        ensure!(matches!(reply.code, 400 | 422), "{mistake}: {reply:?}");
    }
    Ok(())
}
