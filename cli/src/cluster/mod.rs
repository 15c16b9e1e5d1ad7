//! `--cluster`: takes from a cluster what `check` and `diff` would else need in files. It only gets and lists.

mod audit;
pub mod connect;
mod definitions;
mod discovery;
mod helm;
mod missing;
mod namespaces;
mod reader;
mod snapshot;

use anyhow::Context;
use tokio::runtime::Runtime;
use write_guard_forecast::appliers::tool::RELEASE_NAME;

use self::connect::{Api, Failure};
pub use self::definitions::Definitions;
pub use self::missing::{MissingInput, errors_of};
use self::reader::{Reader, Unread};
pub use self::snapshot::{DeploymentFacts, Snapshot};
use crate::args::Options;
use crate::error::Error;
use crate::input::{Input, Object};
use crate::sides::lookups::{Answer, Question};

/// A cluster that has answered.
pub struct Cluster {
    runtime: Runtime,
    api: Api,
    url: String,
    /// `--namespace`, as the user gave it.
    named_namespace: Option<String>,
    /// The same, or else the context's.
    namespace: String,
    /// The server's release, if it is not a supported one and the user has named none.
    unsupported_release: Option<String>,
}

impl Cluster {
    /// `None` without `--cluster`. The options get the context's namespace and the server's release, if they have none.
    pub fn connect(options: &mut Options) -> Result<Option<Self>, Error> {
        let is_wanted = options.cluster.cluster;
        is_wanted.then(|| Self::greet(options)).transpose().map_err(|error| Error::general(format!("{error:#}")))
    }

    fn greet(options: &mut Options) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let config = runtime.block_on(connect::config(&options.cluster.access.read()?, None))?;
        let (url, named_namespace) = (connect::url_of(&config), options.namespace.clone());
        let namespace = options.namespace.get_or_insert_with(|| config.default_namespace.clone()).clone();
        let greeting = async {
            let api = Api::new(config, options.cluster.timeout)?;
            Ok::<_, Failure>((api.release().await?, api))
        };
        let ((release, supported), api) =
            runtime.block_on(greeting).with_context(|| format!("cannot read the cluster {url}"))?;
        options.kubernetes_version = options.kubernetes_version.or(supported);
        let unsupported_release = options.kubernetes_version.is_none().then_some(release);
        Ok(Self { runtime, api, url, named_namespace, namespace, unsupported_release })
    }

    /// What holds for the whole run.
    pub fn missing_input(&self) -> Option<MissingInput<'static>> {
        let cause = format!("the server's release, {}, is not a supported one", self.unsupported_release.as_ref()?);
        let why = Unread::new(cause, "Name the nearest with --kubernetes-version.");
        Some(MissingInput::new(None, "what differs between releases is not judged", why))
    }

    pub fn definitions(&self, objects: &[Object]) -> Result<Definitions, Error> {
        self.read(async |reader| Definitions::read(reader, objects).await)
    }

    /// All else that decides what a deployment of `objects` will meet.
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

    /// `None` if the release's records cannot be read, which the snapshot then reports.
    pub fn next_revision(&self, release: &str) -> Result<Option<u64>, Error> {
        Ok(self.read(async |reader| helm::next_revision(reader, &self.namespace, release).await)?.ok())
    }

    /// A chart may print what it looks up, so it is shown only the objects of its own release.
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
        let done = self.runtime.block_on(work(&Reader::new(self.api.clone())));
        done.map_err(|failure| Error::general(format!("cannot read the cluster {}: {failure}", self.url)))
    }
}
