//! `--cluster`: reads from a cluster what `check` and `diff` would otherwise need in files. It only gets and lists.

mod audit;
pub mod connect;
mod definitions;
mod discovery;
mod helm;
mod missing;
mod namespaces;
mod pod_security;
mod reader;
pub mod resource;
mod snapshot;

use std::sync::Arc;

use anyhow::Context;
use tokio::runtime::Runtime;
use write_guard_forecast::appliers::tool::RELEASE_NAME;
use write_guard_server::versions::Versions;

use self::connect::{Api, Failure};
pub use self::definitions::Definitions;
pub use self::missing::{MissingInput, errors_of};
use self::reader::{DiscoveryCache, ReadFailure, Reader};
use self::resource::Resource;
pub use self::snapshot::{DeploymentFacts, Snapshot};
use crate::args::{ClusterArgs, Options};
use crate::error::Error;
use crate::input::{CLUSTER_NAME, Input, Object};
use crate::render::lookups::{Answer, Question};

/// A connection to a cluster whose API server has answered.
pub struct Cluster {
    runtime: Runtime,
    api: Api,
    discovery: Arc<DiscoveryCache>,
    url: String,
    /// `--namespace`, as the user gave it.
    named_namespace: Option<String>,
    /// `--namespace`, or else the namespace of the kubeconfig's context.
    namespace: String,
    /// The server's release, if it is not a supported one and the user has named none.
    unsupported_release: Option<String>,
}

impl Cluster {
    /// Connects if `--cluster` is set. It fills in the options' namespace and Kubernetes version, if the user gave
    /// none.
    pub fn connect(options: &mut Options) -> Result<Option<Self>, Error> {
        if !options.cluster.cluster {
            return Ok(None);
        }
        Self::open(&options.cluster, &mut options.namespace, &mut options.kubernetes_version)
            .map(Some)
            .map_err(as_error)
    }

    /// Lists every CRD of the cluster, if `--cluster` is set.
    pub fn all_crds(args: &ClusterArgs) -> Result<Input, Error> {
        if !args.cluster {
            return Ok(Input::default());
        }
        let (cluster, crds) = (Self::open(args, &mut None, &mut None).map_err(as_error)?, Resource::crds());
        match cluster.read(async |reader| reader.list(&crds, "", "").await)? {
            Ok(items) => Ok(Input::from_texts(CLUSTER_NAME, crds.pages_of(&items))),
            Err(why) => Err(Error::general(format!("the CRDs are not known, as {}. {}", why.cause, why.remedy))),
        }
    }

    fn open(
        args: &ClusterArgs,
        namespace: &mut Option<String>,
        version: &mut Option<Versions>,
    ) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let config = runtime.block_on(connect::config(&args.access.read()?, None))?;
        let url = connect::url_of(&config);
        let named_namespace = namespace.clone();
        let namespace = namespace.get_or_insert_with(|| config.default_namespace.clone()).clone();
        let first_request = async {
            let api = Api::new(config, args.timeout)?;
            Ok::<_, Failure>((api.release().await?, api))
        };
        let ((release, supported), api) =
            runtime.block_on(first_request).with_context(|| format!("cannot read the cluster {url}"))?;
        *version = version.or(supported);
        let unsupported_release = version.is_none().then_some(release);
        Ok(Self { runtime, api, discovery: Arc::default(), url, named_namespace, namespace, unsupported_release })
    }

    /// Says what cannot be checked if the server's release is not a supported one.
    pub fn missing_input(&self) -> Option<MissingInput<'static>> {
        let cause = format!("the server's release, {}, is not a supported one", self.unsupported_release.as_ref()?);
        let why = ReadFailure::new(cause, "Name the nearest with --kubernetes-version.");
        Some(MissingInput::new(None, "what differs between releases is not judged", why))
    }

    /// Reads the cluster's CRDs for the kinds of `objects`.
    pub fn definitions(&self, objects: &[Object]) -> Result<Definitions, Error> {
        self.read(async |reader| Definitions::read(reader, objects).await)
    }

    /// Reads everything besides the CRDs that decides what a deployment of `objects` will do.
    pub fn snapshot<'o>(
        &self,
        definitions: &Definitions,
        objects: &'o [Object],
        deployment: DeploymentFacts,
    ) -> Result<Snapshot<'o>, Error> {
        self.read(async |reader| {
            snapshot::take(reader, &definitions.served, objects, deployment, &self.namespace).await
        })
    }

    /// The Namespaces and workloads that Pod Security ties to `objects`, and what could not be read.
    pub fn pod_security<'o>(&self, objects: &'o [Object]) -> Result<(Input, Vec<MissingInput<'o>>), Error> {
        self.read(async |reader| pod_security::context(reader, objects).await)
    }

    /// The stored objects that a rule may find something in, and what could not be read.
    pub fn stored_objects(&self) -> Result<(Input, Vec<MissingInput<'static>>), Error> {
        self.read(async |reader| audit::stored_objects(reader, self.named_namespace.as_deref()).await)
    }

    /// Each group, version and kind that a chart will find served, and what could not be read.
    pub fn served_kinds(&self) -> Result<(Vec<[String; 3]>, Vec<MissingInput<'static>>), Error> {
        let (kinds, unread) = self.read(discovery::kinds)?;
        Ok((
            kinds,
            unread.into_iter().map(|why| MissingInput::new(None, "the chart is not told of some kinds", why)).collect(),
        ))
    }

    /// Returns the Helm release's next revision, or `None` if its records cannot be read. The snapshot reports that
    /// failure.
    pub fn next_revision(&self, release: &str) -> Result<Option<u64>, Error> {
        Ok(self.read(async |reader| helm::next_revision(reader, &self.namespace, release).await)?.ok())
    }

    /// Answers a chart's `lookup`. A chart may print what it looks up, so it is shown only the objects of its own
    /// release.
    pub fn look_up(&self, release: Option<&str>, question: &Question) -> Result<Answer, Error> {
        let Question { api_version, kind, namespace, name } = question;
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_own = |object: &serde_json::Value| {
            let annotations = &object["metadata"]["annotations"];
            let is_own_hook = annotations["helm.sh/hook"].is_string() && *namespace == self.namespace;
            is_own_hook || release.is_some_and(|release| annotations[RELEASE_NAME] == release)
        };
        self.read(async |reader| {
            let Ok(Some(resource)) = discovery::resource(reader, group, version, kind).await? else {
                return Ok(Answer::Unknown);
            };
            if name.is_empty() {
                return Ok(Answer::Unknown);
            }
            Ok(match reader.get(&resource, namespace, name).await? {
                Ok(Some(item)) => {
                    serde_json::from_str(&item.json).ok().filter(is_own).map_or(Answer::Unknown, Answer::Stored)
                }
                Ok(None) => Answer::Absent,
                Err(_) => Answer::Unknown,
            })
        })
    }

    fn read<T>(&self, work: impl AsyncFnOnce(&Reader) -> Result<T, Failure>) -> Result<T, Error> {
        let reader = Reader::new(self.api.clone(), Arc::clone(&self.discovery));
        let done = self.runtime.block_on(work(&reader));
        done.map_err(|failure| Error::general(format!("cannot read the cluster {}: {failure}", self.url)))
    }
}

/// Asks a server which resources can be watched. Also returns why some of its groups did not say.
pub async fn watchable(api: &Api) -> Result<(Vec<Resource>, Vec<String>), Failure> {
    let (resources, failures) = discovery::watchable(&Reader::new(api.clone(), Arc::default())).await?;
    Ok((resources, failures.into_iter().map(|failure| failure.cause).collect()))
}

fn as_error(error: anyhow::Error) -> Error {
    Error::general(format!("{error:#}"))
}
