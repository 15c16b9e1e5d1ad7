//! The module's entry points, and its calls to Kubewarden.

use kubewarden_policy_sdk::logging::KubewardenDrain;
use kubewarden_policy_sdk::protocol_version_guest;
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use slog::Drain;
use wapc_guest::{CallResult, host_call, register_function};
use write_guard_value::time::Nanos;

use super::admission;
use super::host::Host;
use super::response::LogLine;
use crate::lookup::Parent;

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn wapc_init() {
    register_function("protocol_version", protocol_version_guest);
    register_function("validate_settings", validate_settings);
    register_function("validate", validate);
}

fn validate_settings(payload: &[u8]) -> CallResult {
    let message = admission::validate_settings(payload).err();
    Ok(serde_json::to_vec(&SettingsValidationResponse { valid: message.is_none(), message })?)
}

fn validate(payload: &[u8]) -> CallResult {
    let response = admission::validate(payload, &Kubewarden);
    response.log.iter().for_each(log);
    Ok(serde_json::to_vec(&response)?)
}

fn log(line: &LogLine) {
    // The SDK's own constructor panics when the host fails to log.
    let logger = slog::Logger::root(KubewardenDrain::default().ignore_res(), slog::o!());
    let logger = if line.locks.is_empty() { logger } else { logger.new(slog::o!("locks" => line.locks.clone())) };
    slog::warn!(logger, "{}", line.message;
        "rule" => line.rule, "action" => line.action, "kind" => &line.kind, "namespace" => &line.namespace,
        "name" => &line.name, "user" => &line.user, "paths" => &line.paths, "dryRun" => line.dry_run);
}

struct Kubewarden;

/// The request for a look-up. The SDK's own call would parse the whole answer, and its request type needs all of
/// k8s-openapi.
#[derive(serde::Serialize)]
struct GetResource<'a> {
    api_version: &'a str,
    kind: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'a str>,
    disable_cache: bool,
    field_masks: Option<&'a [&'a str]>,
}

impl GetResource<'_> {
    fn send(&self) -> Result<Vec<u8>, String> {
        let request = serde_json::to_vec(self).map_err(|error| error.to_string())?;
        host_call("kubewarden", "kubernetes", "get_resource", &request).map_err(|error| error.to_string())
    }
}

impl Host for Kubewarden {
    #[allow(unsafe_code)]
    fn now(&self) -> Option<Nanos> {
        // SAFETY: the call only reads the clock.
        unsafe { wasi::clock_time_get(wasi::CLOCKID_REALTIME, 1) }.ok().map(Nanos::from)
    }

    fn get_crd(&self, name: &str, field_masks: &[&str]) -> Result<Vec<u8>, String> {
        let (api_version, kind) = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        let field_masks = Some(field_masks);
        GetResource { api_version, kind, name, namespace: None, disable_cache: false, field_masks }.send()
    }

    fn get_parent(&self, parent: &Parent<'_>) -> Result<Vec<u8>, String> {
        let Parent { kind, name, namespace, .. } = *parent;
        let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
        let api_version = &parent.api_version();
        GetResource { api_version, kind, name, namespace, disable_cache: true, field_masks: None }.send()
    }
}
