//! Gets and lists: paged, several at a time, and counted on a progress bar.

use std::collections::HashSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use hyper::StatusCode;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::{OnceCell, Semaphore};
use write_guard_server::kinds::is_builtin_group;

use super::connect::{Api, Failure, parse, unexpected};

/// Requests that are under way at once.
const CONCURRENCY: usize = 16;
const PAGE_SIZE: usize = 500;
/// A get costs the server about as much as this many objects in a list.
const OBJECTS_PER_GET: usize = 25;

/// A kind, as a server serves it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
}

impl Resource {
    pub fn new([group, version, kind, plural]: [&str; 4], is_namespaced: bool) -> Self {
        Self { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into(), is_namespaced }
    }

    pub fn crds() -> Self {
        Self::new(["apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions"], false)
    }

    /// As RBAC messages and a CRD's name have it.
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.plural, self.group).trim_end_matches('.').into()
    }

    /// An empty namespace is all of them.
    fn path(&self, namespace: &str) -> String {
        let scope = if self.is_namespaced && !namespace.is_empty() {
            format!("/namespaces/{}", escaped(namespace))
        } else {
            String::new()
        };
        format!("{}{scope}/{}", api_path(&self.group, &self.version), escaped(&self.plural))
    }

    fn permission(&self, verb: &str, namespace: &str) -> String {
        let scope = match (self.is_namespaced, namespace) {
            (false, _) => String::new(),
            (true, "") => " in all namespaces".into(),
            (true, namespace) => format!(" in the namespace {namespace}"),
        };
        format!("{verb} {}{scope}", self.full_name())
    }

    /// The objects as the texts of Lists, which give them their `kind` and `apiVersion`.
    pub fn pages_of(&self, items: &[Item]) -> Vec<String> {
        let api_version = Value::from(format!("{}/{}", self.group, self.version).trim_start_matches('/'));
        let kind = Value::from(format!("{}List", self.kind));
        let page = |items: &[Item]| {
            let items = items.iter().map(|item| item.json.as_str()).collect::<Vec<_>>().join(",\n");
            format!("{{\"apiVersion\":{api_version},\"kind\":{kind},\"items\":[\n{items}\n]}}")
        };
        items.chunks(PAGE_SIZE).map(page).collect()
    }
}

pub fn api_path(group: &str, version: &str) -> String {
    if group.is_empty() {
        format!("/api/{}", escaped(version))
    } else {
        format!("/apis/{}/{}", escaped(group), escaped(version))
    }
}

/// Names come from manifests, and must stay within their part of a URL.
pub fn escaped(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// One stored object.
pub struct Item {
    pub namespace: String,
    pub name: String,
    pub json: String,
}

impl Item {
    fn read(json: &RawValue) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        struct Metadata {
            #[serde(default)]
            namespace: String,
            name: String,
        }
        let Metadata { namespace, name } = parse::<Object>(json.get().as_bytes())?.metadata;
        Ok(Self { namespace, name, json: json.get().into() })
    }
}

/// Why a part of the cluster was not read, though the rest can be.
#[derive(Clone)]
pub struct Unread {
    /// A clause.
    pub cause: String,
    pub remedy: String,
    /// Whether RBAC is the cause.
    pub is_forbidden: bool,
}

impl Unread {
    pub fn new(cause: impl Into<String>, remedy: &str) -> Self {
        Self { cause: cause.into(), remedy: remedy.into(), is_forbidden: false }
    }
}

/// The outer error ends the run: the cluster is out of reach, or does not know the user.
pub type Answer<T> = Result<Result<T, Unread>, Failure>;

pub struct Reader {
    api: Api,
    slots: Semaphore,
    bar: ProgressBar,
    /// The answer for `/apis`.
    pub groups: OnceCell<Result<Value, Unread>>,
}

impl Reader {
    pub fn new(api: Api) -> Self {
        let style = ProgressStyle::with_template("Reading the cluster {wide_bar} {pos}/{len} {elapsed}");
        let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let bar = bar.with_finish(ProgressFinish::AndClear);
        Self { api, slots: Semaphore::new(CONCURRENCY), bar, groups: OnceCell::new() }
    }

    /// `None` is the server's own 404. `permission` is what the request takes.
    pub async fn fetch(&self, path: &str, permission: impl Fn() -> String) -> Answer<Option<hyper::body::Bytes>> {
        let _slot = self.slots.acquire().await;
        let failed = |cause: String| Ok(Err(Unread::new(cause, "Try again when that is mended.")));
        let is_extension =
            path.strip_prefix("/apis/").is_some_and(|rest| !is_builtin_group(rest.split('/').next().unwrap_or(rest)));
        match self.api.get(path).await {
            Ok(body) => Ok(Ok(Some(body))),
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(Ok(None)),
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => {
                let cause = format!("this user may not {}", permission());
                Ok(Err(Unread {
                    is_forbidden: true,
                    ..Unread::new(cause, "Grant that permission with a Role or ClusterRole.")
                }))
            }
            // The next three come of an aggregated API or a conversion webhook that is down.
            Err(Failure::Answer { code, message }) if code != StatusCode::UNAUTHORIZED => {
                failed(format!("the server answered {} to {}: {message}", code.as_u16(), permission()))
            }
            Err(Failure::Foreign(code)) if is_extension && code.is_server_error() => {
                failed(format!("the server answered {} to {}", code.as_u16(), permission()))
            }
            Err(late @ Failure::Timeout(_)) if is_extension && self.api.release().await.is_ok() => {
                failed(format!("the server gave {late} to {}", permission()))
            }
            Err(failure) => Err(failure),
        }
    }

    pub async fn get(&self, resource: &Resource, namespace: &str, name: &str) -> Answer<Option<Item>> {
        self.bar.inc_length(1);
        let path = format!("{}/{}", resource.path(namespace), escaped(name));
        let body = self.fetch(&path, || resource.permission("get", namespace)).await?;
        self.bar.inc(1);
        match body {
            Ok(Some(body)) => match Item::read(parse(&body)?)? {
                item if item.name == name => Ok(Ok(Some(item))),
                _ => Err(unexpected(&path)),
            },
            other => Ok(other.map(|_| None)),
        }
    }

    /// `selector` is on labels, and may be empty.
    pub async fn list(&self, resource: &Resource, namespace: &str, selector: &str) -> Answer<Vec<Item>> {
        let mut all = Vec::new();
        let listed = self.pages(resource, namespace, selector, |items, _| {
            all.extend(items);
            true
        });
        Ok(listed.await?.map(|_| all))
    }

    /// The named objects that exist, and the names that could not be read. Many are listed rather than fetched one by
    /// one, for as long as that is cheaper, and if the user may.
    pub async fn get_all<'n>(
        &self,
        resource: &Resource,
        namespace: &str,
        mut names: HashSet<&'n str>,
    ) -> Result<(Vec<Item>, Vec<(&'n str, Unread)>), Failure> {
        let (mut found, mut unread) = (Vec::new(), Vec::new());
        // Nobody's secrets are read but those that the deployment writes.
        if names.len() > CONCURRENCY && resource.full_name() != "secrets" {
            let listed = self.pages(resource, namespace, "", |items, remaining| {
                found.extend(items.into_iter().filter(|item| names.remove(item.name.as_str())));
                !names.is_empty() && remaining <= names.len() * OBJECTS_PER_GET
            });
            if matches!(listed.await?, Ok(true)) {
                names.clear();
            }
        }
        let get = async |name| Ok((name, self.get(resource, namespace, name).await?));
        for (name, answer) in each(names, get).await? {
            match answer {
                Ok(item) => found.extend(item),
                Err(why) => unread.push((name, why)),
            }
        }
        Ok((found, unread))
    }

    /// `take` gets each page and the number of objects after it, and says whether to go on. The answer is whether
    /// the last page was reached.
    async fn pages(
        &self,
        resource: &Resource,
        namespace: &str,
        selector: &str,
        mut take: impl FnMut(Vec<Item>, usize) -> bool,
    ) -> Answer<bool> {
        #[derive(Deserialize)]
        struct Page<'p> {
            #[serde(default)]
            kind: String,
            #[serde(default)]
            metadata: Continuation,
            /// It may be `null`, but not absent.
            #[serde(borrow, deserialize_with = "Option::deserialize")]
            items: Option<Vec<&'p RawValue>>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Continuation {
            r#continue: String,
            remaining_item_count: usize,
        }
        let mut next = Continuation::default();
        loop {
            let (selector, from) = (escaped(selector), escaped(&next.r#continue));
            let path =
                format!("{}?limit={PAGE_SIZE}&labelSelector={selector}&continue={from}", resource.path(namespace));
            let body = match self.fetch(&path, || resource.permission("list", namespace)).await? {
                Ok(Some(body)) => body,
                // Discovery has named the resource, so this is no empty list.
                Ok(None) => {
                    let cause = format!("the server answered 404 to {}", resource.permission("list", namespace));
                    return Ok(Err(Unread::new(cause, "Try again.")));
                }
                Err(why) => return Ok(Err(why)),
            };
            let Page { kind, metadata, items } = parse(&body)?;
            if kind.is_empty() || kind == "Status" {
                return Err(unexpected(&path));
            }
            let items = items.into_iter().flatten().map(Item::read).collect::<Result<Vec<_>, _>>()?;
            self.bar.inc_length(
                (items.len() + metadata.remaining_item_count).saturating_sub(next.remaining_item_count) as u64,
            );
            self.bar.inc(items.len() as u64);
            next = metadata;
            if !take(items, next.remaining_item_count) || next.r#continue.is_empty() {
                self.bar.inc(next.remaining_item_count as u64);
                return Ok(Ok(next.r#continue.is_empty()));
            }
        }
    }
}

/// `read` for every input, several at a time, with the results in order.
pub async fn each<I, T>(
    inputs: impl IntoIterator<Item = I>,
    read: impl AsyncFn(I) -> Result<T, Failure>,
) -> Result<Vec<T>, Failure> {
    stream::iter(inputs).map(|input| read(input)).buffered(4 * CONCURRENCY).try_collect().await
}
