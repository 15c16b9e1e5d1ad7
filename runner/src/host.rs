//! Kubewarden's side of the protocol: the payload, the host calls, and a fresh instance for every call.

use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use wapc::{WapcHost, WebAssemblyEngineProvider};

/// Answers `get_resource` for a CRD's name, or gives the host's error.
pub type Crds = Arc<dyn Fn(&str) -> Result<Value, String> + Send + Sync>;

type Instance = Box<dyn WebAssemblyEngineProvider>;

/// A loaded module.
pub struct Policy(Box<dyn Fn() -> Result<Instance> + Send + Sync>);

/// A response, and the calls that the module made on the way.
#[derive(Debug, Default)]
pub struct Answer {
    pub response: Value,
    pub log: Vec<Value>,
    pub lookups: Vec<Value>,
}

/// As kwctl answers without `--allow-context-aware`.
pub fn no_lookups() -> Crds {
    Arc::new(|_| Err("Policy has not been granted access to Kubernetes resources".into()))
}

/// What Kubewarden passes to `validate`: keys sorted, and no member that is null.
pub fn payload(request: &Value, settings: &Value) -> Vec<u8> {
    let mut request = request.clone();
    if let Some(members) = request.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    json!({"request": request, "settings": settings}).to_string().into()
}

impl Policy {
    pub fn new(instantiate: impl Fn() -> Result<Instance> + Send + Sync + 'static) -> Self {
        Self(Box::new(instantiate))
    }

    /// An error here is what Kubewarden would turn into a denial.
    pub fn call(&self, operation: &str, payload: &[u8], crds: Crds) -> Result<Answer> {
        let answer = Arc::new(Mutex::new(Answer::default()));
        let seen = Arc::clone(&answer);
        let host = move |_, _: &str, _: &str, operation: &str, payload: &[u8]| {
            let (call, mut seen): (Value, _) =
                (serde_json::from_slice(payload)?, seen.lock().map_err(|error| error.to_string())?);
            match operation {
                "log" => seen.log.push(call),
                "get_resource" => {
                    seen.lookups.push(call.clone());
                    let masks = call["field_masks"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter_map(Value::as_str)
                        .chain(["metadata"]);
                    let masks: Vec<Vec<_>> = masks.map(|mask| mask.split('.').collect()).collect();
                    let mut crd = crds(call["name"].as_str().unwrap_or_default())?;
                    apply_masks(&mut crd, &masks.iter().map(Vec::as_slice).collect::<Vec<_>>());
                    return Ok(crd.to_string().into());
                }
                other => return Err(format!("unknown host call {other}").into()),
            }
            Ok(Vec::new())
        };
        let host = WapcHost::new(self.0()?, Some(Box::new(host)))?;
        let response = serde_json::from_slice(&host.call(operation, payload)?)?;
        let mut answer = answer.lock().map_err(|error| anyhow!("{error}"))?;
        Ok(Answer { response, ..std::mem::take(&mut answer) })
    }

    pub fn validate(&self, request: &Value, settings: &Value, crds: Crds) -> Result<Answer> {
        self.call("validate", &payload(request, settings), crds)
    }

    /// Why the settings are refused, if they are.
    pub fn settings_error(&self, settings: &Value) -> Result<Option<String>> {
        let verdict = self.call("validate_settings", settings.to_string().as_bytes(), no_lookups())?.response;
        Ok((verdict["valid"] != true).then(|| verdict["message"].as_str().unwrap_or_default().into()))
    }
}

/// Kubewarden's field masks: dotted paths that pass through arrays.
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
