//! Models a forced server-side apply: what is stored before it, and what the server would then validate.

mod assumed;
mod defaults;
mod merge;
mod ownership;
mod shape;

use serde_json::Value;
use write_guard_policy::builtin::Kind;
use write_guard_policy::builtin::types::SERVER_METADATA;

pub use shape::Shape;

/// Something that the model cannot know, which becomes `not-checked`.
pub struct Doubt {
    pub path: &'static str,
    pub problem: String,
    pub remedy: &'static str,
}

impl Doubt {
    pub fn new(path: &'static str, problem: String, remedy: &'static str) -> Self {
        Self { path, problem, remedy }
    }
}

/// Makes a manifest of a stored object.
pub fn forget_server_state(object: &mut Value) {
    remove(object, "status");
    forget_server_metadata(object);
}

fn forget_server_metadata(object: &mut Value) {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| !SERVER_METADATA.contains(&key.as_str()));
    }
}

fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.remove(key)
}

pub struct Apply<'m, 'a> {
    pub kind: Option<&'static Kind>,
    pub shape: Shape<'a>,
    pub field_manager: Option<&'m str>,
}

impl Apply<'_, '_> {
    /// The stored object and the applied one. `crd_defaults` completes a custom resource as its old CRD did.
    pub fn run(
        &self,
        mut old: Value,
        is_stored: bool,
        mut manifest: Value,
        crd_defaults: &dyn Fn(&mut Value),
        doubts: &mut Vec<Doubt>,
    ) -> [Value; 2] {
        forget_server_metadata(&mut manifest);
        remove(&mut manifest["metadata"], "namespace");
        let complete = |object: &mut Value| match self.shape {
            Shape::BuiltIn => defaults::complete(self.kind, object),
            Shape::Custom(_) => crd_defaults(object),
        };
        let owned = if is_stored {
            ownership::of_stored(&old, self.field_manager, self.shape)
        } else {
            let status = remove(&mut old, "status");
            let owned = ownership::of_manifest(&old, self.shape);
            // Without the status subresource, status is stored like any other field.
            if let (Some(status), Shape::Custom(_)) = (status, self.shape) {
                old["status"] = status;
            }
            Some(owned)
        };
        complete(&mut old);
        if let (false, Some(kind)) = (is_stored, self.kind) {
            assumed::after_creation(kind, &mut old, &manifest, doubts);
        }
        let mut new = old.clone();
        if let Some(owned) = &owned {
            merge::withdraw(&mut new, &manifest, &owned.mine, &owned.others.iter().collect::<Vec<_>>(), self.shape, "");
        }
        merge::merge(&mut new, &manifest, self.shape, "");
        if let Shape::BuiltIn = self.shape {
            complete(&mut new);
            assumed::after_admission(&old, &mut new);
        }
        if owned.is_none() {
            complete(&mut manifest);
            if let Some(field) = merge::first_omitted(&new, &manifest) {
                let problem = format!("NEW omits {field}, and OLD does not tell whether the apply would remove it");
                doubts.push(Doubt::new(
                    "",
                    problem,
                    "Read OLD with --show-managed-fields, and name the --field-manager.",
                ));
            }
        }
        [old, new]
    }
}
