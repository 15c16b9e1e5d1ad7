//! Gets and lists objects, page by page and several requests at a time, and counts them on a progress bar.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use hyper::StatusCode;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResource, ListMeta};
use kube::Client;
use kube::api::{GetParams, ListParams};
use kube::core::GroupVersion;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::{Mutex, OnceCell, Semaphore};
use write_guard_server::kinds::is_builtin_group;

use super::connect::{Api, Failure, unexpected};
use super::resource::{Item, PAGE_SIZE, Resource, escaped};

/// How many requests may be under way at once.
const CONCURRENCY: usize = 16;
/// One get costs the server about as much as this many objects in a list.
const OBJECTS_PER_GET: usize = 25;

/// Why one part of the cluster could not be read, while the rest still can be.
#[derive(Clone)]
pub struct ReadFailure {
    /// A clause that can follow "as", such as "this user may not list pods".
    pub cause: String,
    pub remedy: String,
    /// Whether the user lacks a permission.
    pub is_forbidden: bool,
}

impl ReadFailure {
    pub fn new(cause: impl Into<String>, remedy: &str) -> Self {
        Self { cause: cause.into(), remedy: remedy.into(), is_forbidden: false }
    }

    fn forbidden(permission: &str) -> Self {
        let cause = format!("this user may not {permission}");
        Self { is_forbidden: true, ..Self::new(cause, "Grant that permission with a Role or ClusterRole.") }
    }
}

/// The result of a read. The outer error ends the command: the cluster is out of reach, or does not know the user.
pub type Answer<T> = Result<Result<T, ReadFailure>, Failure>;

/// What the server has said that it serves. It outlives each [`Reader`], so that the server is asked only once.
#[derive(Default)]
pub struct DiscoveryCache {
    pub groups: OnceCell<Result<Vec<APIGroup>, ReadFailure>>,
    pub resources: Mutex<HashMap<GroupVersion, Result<Vec<APIResource>, ReadFailure>>>,
}

/// One page of a list. kube's `ObjectList` makes up a missing `kind`, and so could take a gateway's answer for a list.
#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    kind: String,
    #[serde(default)]
    metadata: ListMeta,
    /// This may be `null`, but must not be absent.
    #[serde(deserialize_with = "Option::deserialize")]
    items: Option<Vec<Box<RawValue>>>,
}

/// How much of a list was read.
enum Listed {
    All,
    Part,
}

pub struct Reader {
    api: Api,
    pub discovery: Arc<DiscoveryCache>,
    slots: Semaphore,
    bar: ProgressBar,
}

impl Reader {
    pub fn new(api: Api, discovery: Arc<DiscoveryCache>) -> Self {
        let style = ProgressStyle::with_template("Reading the cluster {wide_bar} {pos}/{len} {elapsed}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { api, discovery, slots: Semaphore::new(CONCURRENCY), bar }
    }

    /// Makes one request to an API group, and decides whether its failure ends the command. The answer is `None` for
    /// the server's own 404. `permission` names the request in messages.
    pub async fn fetch<T>(
        &self,
        group: &str,
        permission: &str,
        request: impl AsyncFnOnce(&Client) -> kube::Result<T>,
    ) -> Answer<Option<T>> {
        let _slot = self.slots.acquire().await;
        let failure = match self.api.call(request).await {
            Ok(answer) => return Ok(Ok(Some(answer))),
            Err(failure) => failure,
        };
        let is_extension = !is_builtin_group(group);
        let cause = match failure {
            Failure::Answer { code: StatusCode::NOT_FOUND, .. } => return Ok(Ok(None)),
            Failure::Answer { code: StatusCode::FORBIDDEN, .. } => return Ok(Err(ReadFailure::forbidden(permission))),
            // These three happen when an aggregated API or a conversion webhook is down, and the server itself is well.
            Failure::Answer { code, message } if code != StatusCode::UNAUTHORIZED => {
                format!("the server answered {} to {permission}: {message}", code.as_u16())
            }
            Failure::Foreign(code) if is_extension && code.is_server_error() => {
                format!("the server answered {} to {permission}", code.as_u16())
            }
            Failure::Timeout(_) if is_extension && self.api.release().await.is_ok() => {
                format!("the server gave {failure} to {permission}")
            }
            _ => return Err(failure),
        };
        Ok(Err(ReadFailure::new(cause, "Try again when that is mended.")))
    }

    /// Gets one object. The answer is `None` if it does not exist.
    pub async fn get(&self, resource: &Resource, namespace: &str, name: &str) -> Answer<Option<Item>> {
        let request = resource.requests(namespace).get(&escaped(name), &GetParams::default())?;
        let path = request.uri().path().to_owned();
        let permission = resource.permission("get", namespace);
        self.bar.inc_length(1);
        let answer = self.fetch(&resource.group, &permission, async |client| client.request(request).await).await?;
        self.bar.inc(1);
        let json: Box<RawValue> = match answer {
            Ok(Some(json)) => json,
            Ok(None) => return Ok(Ok(None)),
            Err(failure) => return Ok(Err(failure)),
        };
        let item = Item::read(&json)?;
        if item.name == name { Ok(Ok(Some(item))) } else { Err(unexpected(&path)) }
    }

    /// Lists the objects that match a label selector, which may be empty.
    pub async fn list(&self, resource: &Resource, namespace: &str, selector: &str) -> Answer<Vec<Item>> {
        let mut all = Vec::new();
        let take_page = |items, _| {
            all.extend(items);
            ControlFlow::Continue(())
        };
        let listed = self.read_pages(resource, namespace, selector, take_page).await?;
        Ok(listed.map(|_| all))
    }

    /// Returns those of the named objects that exist, and the names that could not be read.
    ///
    /// Many objects are listed, for as long as that is cheaper than getting each. Whatever the list has not brought is
    /// then fetched by name, so the user needs no permission to list.
    pub async fn get_all<'n>(
        &self,
        resource: &Resource,
        namespace: &str,
        mut names: HashSet<&'n str>,
    ) -> Result<(Vec<Item>, Vec<(&'n str, ReadFailure)>), Failure> {
        let mut found = Vec::new();
        // Secrets are never listed, so that only those of the deployment are read.
        if names.len() > CONCURRENCY && resource.full_name() != "secrets" {
            let take_page = |items: Vec<Item>, remaining| {
                found.extend(items.into_iter().filter(|item| names.remove(item.name.as_str())));
                let is_list_cheaper = !names.is_empty() && remaining <= names.len() * OBJECTS_PER_GET;
                if is_list_cheaper { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            if let Ok(Listed::All) = self.read_pages(resource, namespace, "", take_page).await? {
                return Ok((found, Vec::new()));
            }
        }
        let mut failures = Vec::new();
        let get = async |name| Ok((name, self.get(resource, namespace, name).await?));
        for (name, answer) in each(names, get).await? {
            match answer {
                Ok(item) => found.extend(item),
                Err(failure) => failures.push((name, failure)),
            }
        }
        Ok((found, failures))
    }

    /// Gives each page to `take_page`, with the number of objects after it, until that breaks off or the list ends.
    async fn read_pages(
        &self,
        resource: &Resource,
        namespace: &str,
        selector: &str,
        mut take_page: impl FnMut(Vec<Item>, usize) -> ControlFlow<()>,
    ) -> Answer<Listed> {
        let requests = resource.requests(namespace);
        let permission = resource.permission("list", namespace);
        let mut params = ListParams::default().labels(selector).limit(PAGE_SIZE);
        // The objects that the progress bar's length already includes, and that have not come yet.
        let mut announced = 0;
        loop {
            let request = requests.list(&params)?;
            let answer = self.fetch(&resource.group, &permission, async |client| client.request(request).await).await?;
            let page: Page = match answer {
                Ok(Some(page)) => page,
                // Discovery has named the resource, so a 404 does not mean that the list is empty.
                Ok(None) => {
                    return Ok(Err(ReadFailure::new(format!("the server answered 404 to {permission}"), "Try again.")));
                }
                Err(failure) => return Ok(Err(failure)),
            };
            if page.kind.is_empty() || page.kind == "Status" {
                return Err(unexpected(&requests.url_path));
            }
            let items: Vec<_> = page.items.iter().flatten().map(|json| Item::read(json)).collect::<Result<_, _>>()?;
            let remaining = usize::try_from(page.metadata.remaining_item_count.unwrap_or(0)).unwrap_or(0);
            self.bar.inc_length((items.len() + remaining).saturating_sub(announced) as u64);
            self.bar.inc(items.len() as u64);
            announced = remaining;

            let flow = take_page(items, remaining);
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(Ok(Listed::All));
            }
            if flow.is_break() {
                self.bar.inc(remaining as u64);
                return Ok(Ok(Listed::Part));
            }
        }
    }
}

/// Calls `read` for every input, several at a time, and returns the results in the order of the inputs.
pub async fn each<I, T>(
    inputs: impl IntoIterator<Item = I>,
    read: impl AsyncFn(I) -> Result<T, Failure>,
) -> Result<Vec<T>, Failure> {
    stream::iter(inputs).map(|input| read(input)).buffered(4 * CONCURRENCY).try_collect().await
}
