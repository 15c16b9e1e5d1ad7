//! A policy that does nothing: `validate` reads the request with the SDK and accepts.
#![cfg(target_arch = "wasm32")]

use kubewarden_policy_sdk as sdk;
use sdk::request::ValidationRequest;

#[unsafe(no_mangle)]
extern "C" fn wapc_init() {
    wapc_guest::register_function("validate", |payload| {
        let _request = std::hint::black_box(ValidationRequest::<serde_json::Value>::new(payload)?);
        sdk::accept_request()
    });
    wapc_guest::register_function("validate_settings", |_| Ok(serde_json::json!({"valid": true}).to_string().into()));
    wapc_guest::register_function("protocol_version", sdk::protocol_version_guest);
}
