//! Reads the cluster's own objects, which are the input of `check --cluster` when it is given no path.

use super::connect::Failure;
use super::discovery;
use super::missing::MissingInput;
use super::reader::{Reader, each};
use super::resource::Resource;
use crate::input::{CLUSTER_NAME, Input};

pub async fn stored_objects(
    reader: &Reader,
    namespace: Option<&str>,
) -> Result<(Input, Vec<MissingInput<'static>>), Failure> {
    let (mut resources, undiscovered) = discovery::worth_an_audit(reader).await?;
    resources.retain(|resource| resource.is_namespaced || namespace.is_none());
    let mut missing: Vec<_> =
        undiscovered.into_iter().map(|why| MissingInput::new(None, "some kinds are not known", why)).collect();
    let list = async |resource: &Resource| reader.list(resource, namespace.unwrap_or_default(), "").await;
    let lists = each(&resources, list).await?;
    let mut pages = Vec::new();
    for (resource, listed) in resources.iter().zip(lists) {
        match listed {
            Ok(items) => pages.extend(resource.pages_of(&items)),
            Err(why) => missing.push(MissingInput::new(None, &format!("no {} is checked", resource.kind), why)),
        }
    }
    Ok((Input::from_texts(CLUSTER_NAME, pages), missing))
}
