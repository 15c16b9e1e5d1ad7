//! `check --cluster` without a path: the cluster's own objects are the input.

use super::connect::Failure;
use super::gap::Gap;
use super::reader::{Reader, Resource, each};
use super::{SOURCE, discovery};
use crate::input::Input;

pub async fn stored_objects(reader: &Reader, namespace: Option<&str>) -> Result<(Input, Vec<Gap<'static>>), Failure> {
    let (mut resources, undiscovered) = discovery::worth_an_audit(reader).await?;
    resources.retain(|resource| resource.is_namespaced || namespace.is_none());
    let mut gaps: Vec<_> =
        undiscovered.into_iter().map(|why| Gap::new(None, "some kinds are not known", why)).collect();
    let list = async |resource: &Resource| reader.list(resource, namespace.unwrap_or_default(), "").await;
    let mut pages = Vec::new();
    for (resource, listed) in resources.iter().zip(each(&resources, list).await?) {
        match listed {
            Ok(items) => pages.extend(resource.pages_of(&items)),
            Err(why) => gaps.push(Gap::new(None, &format!("no {} is checked", resource.kind), why)),
        }
    }
    Ok((Input::from_texts(SOURCE, pages), gaps))
}
