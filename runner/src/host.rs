//! Plays Kubewarden's side of the protocol. It builds the payload, answers the module's calls to the host, and uses a
//! fresh instance of the module for every request.

use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use wapc::{WapcHost, WebAssemblyEngineProvider};

/// Looks up an object for the module, and returns either the object or the host's error message. A CRD goes by its name,
/// and any other object by `apiVersion/kind/namespace/name`.
pub type Lookups = Arc<dyn Fn(&str) -> Result<Value, String> + Send + Sync>;

type Instance = Box<dyn WebAssemblyEngineProvider>;

/// A loaded module.
pub struct Policy {
    instantiate: Box<dyn Fn() -> Result<Instance> + Send + Sync>,
}

/// A response, and the calls that the module made on the way.
#[derive(Debug, Default)]
pub struct Answer {
    pub response: Value,
    pub log: Vec<Value>,
    pub lookups: Vec<Value>,
}

/// Refuses every look-up, as kwctl does without `--allow-context-aware`.
pub fn no_lookups() -> Lookups {
    Arc::new(|_| Err("Policy has not been granted access to Kubernetes resources".into()))
}

/// Builds the payload of `validate` as Kubewarden does, with sorted keys and without the request's null members.
pub fn payload(request: &Value, settings: &Value) -> Vec<u8> {
    let mut request = request.clone();
    if let Some(members) = request.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    json!({"request": request, "settings": settings}).to_string().into()
}

impl Policy {
    pub fn new(instantiate: impl Fn() -> Result<Instance> + Send + Sync + 'static) -> Self {
        Self { instantiate: Box::new(instantiate) }
    }

    /// Calls one of the module's operations. Kubewarden would turn an error from here into a denial.
    pub fn call(&self, operation: &str, payload: &[u8], lookups: Lookups) -> Result<Answer> {
        let answer = Arc::new(Mutex::new(Answer::default()));
        let seen = Arc::clone(&answer);
        let host = move |_, _: &str, _: &str, operation: &str, payload: &[u8]| {
            let call: Value = serde_json::from_slice(payload)?;
            let mut seen = seen.lock().map_err(|error| error.to_string())?;
            match operation {
                "log" => {
                    seen.log.push(call);
                    Ok(Vec::new())
                }
                "get_resource" => {
                    seen.lookups.push(call.clone());
                    Ok(look_up(&call, &lookups)?.to_string().into())
                }
                other => Err(format!("unknown host call {other}").into()),
            }
        };
        let host = WapcHost::new((self.instantiate)()?, Some(Box::new(host)))?;
        let response = serde_json::from_slice(&host.call(operation, payload)?)?;
        let mut answer = answer.lock().map_err(|error| anyhow!("{error}"))?;
        Ok(Answer { response, ..std::mem::take(&mut answer) })
    }

    pub fn validate(&self, request: &Value, settings: &Value, lookups: Lookups) -> Result<Answer> {
        self.call("validate", &payload(request, settings), lookups)
    }

    /// Returns the module's reason for refusing the settings, or `None` if it accepts them.
    pub fn settings_error(&self, settings: &Value) -> Result<Option<String>> {
        let verdict = self.call("validate_settings", settings.to_string().as_bytes(), no_lookups())?.response;
        Ok((verdict["valid"] != true).then(|| verdict["message"].as_str().unwrap_or_default().into()))
    }
}

/// Answers a `get_resource` call with the object, or with the fields of the CRD that it asks for. Kubewarden always adds the metadata.
fn look_up(call: &Value, lookups: &Lookups) -> Result<Value, String> {
    if call["kind"] != "CustomResourceDefinition" {
        return lookups(
            &["api_version", "kind", "namespace", "name"].map(|key| call[key].as_str().unwrap_or_default()).join("/"),
        );
    }
    let requested = call["field_masks"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let masks: Vec<Vec<_>> = requested.chain(["metadata"]).map(|mask| mask.split('.').collect()).collect();
    let mut crd = lookups(call["name"].as_str().unwrap_or_default())?;
    apply_masks(&mut crd, &masks.iter().map(Vec::as_slice).collect::<Vec<_>>());
    Ok(crd)
}

/// Keeps only the fields that a mask leads to. A mask is a path of keys, and it applies to every item of an array.
fn apply_masks(value: &mut Value, masks: &[&[&str]]) {
    match value {
        _ if masks.iter().any(|mask| mask.is_empty()) => {}
        Value::Array(items) => items.iter_mut().for_each(|item| apply_masks(item, masks)),
        Value::Object(members) => members.retain(|key, value| {
            let inner: Vec<_> = masks.iter().filter_map(|mask| mask.strip_prefix(&[key.as_str()])).collect();
            apply_masks(value, &inner);
            !inner.is_empty()
        }),
        _ => {}
    }
}
