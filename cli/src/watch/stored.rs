//! An object of any kind as kube's watcher delivers it. It stays text, because a tree would take ten times the memory.

use std::borrow::Cow;

use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// With `METADATA_ONLY`, the server is asked for nothing but the object's metadata.
#[derive(Clone, Debug)]
pub struct Stored<const METADATA_ONLY: bool> {
    /// It holds only the namespace, the name and the version.
    pub metadata: ObjectMeta,
    pub text: String,
}

impl<'de, const METADATA_ONLY: bool> Deserialize<'de> for Stored<METADATA_ONLY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            namespace: Option<String>,
            name: Option<String>,
            resource_version: Option<String>,
        }
        let text = if METADATA_ONLY {
            let mut object = Value::deserialize(deserializer)?;
            // kubectl and other tools keep a copy of a Secret's values in an annotation.
            object.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("annotations"));
            object.to_string()
        } else {
            let mut bytes = Vec::new();
            serde_transcode::transcode(deserializer, &mut serde_json::Serializer::new(&mut bytes))
                .map_err(D::Error::custom)?;
            String::from_utf8(bytes).map_err(D::Error::custom)?
        };
        let Metadata { namespace, name, resource_version } =
            serde_json::from_str::<Object>(&text).map_err(D::Error::custom)?.metadata;
        Ok(Self { metadata: ObjectMeta { namespace, name, resource_version, ..ObjectMeta::default() }, text })
    }
}

impl<const METADATA_ONLY: bool> kube::Resource for Stored<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.kind)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.group)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.version)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.plural)
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
