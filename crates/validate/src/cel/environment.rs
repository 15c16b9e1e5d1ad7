//! The variables that an expression may use, which depend on where it stands.

use std::rc::Rc;

use super::library::{AUTHORIZER, QUANTITY, RESOURCE_CHECK};
use super::types::{Contents, Declared, Type};

/// What an expression is for. Mutations and device selectors have functions of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Rule,
    Admission,
    Mutation,
    DeviceSelector,
}

#[derive(Clone)]
pub(crate) struct Environment {
    pub purpose: Purpose,
    pub variables: Vec<(&'static str, Type)>,
}

impl Environment {
    /// For a rule in a CRD.
    pub fn of_rule(own: Type, is_old_optional: bool) -> Self {
        let old = if is_old_optional { Type::optional(own.clone()) } else { own.clone() };
        Self { purpose: Purpose::Rule, variables: vec![("self", own), ("oldSelf", old)] }
    }

    /// For an admission policy or a webhook, with the variables that all of their expressions have.
    pub fn of_admission() -> Self {
        let variables = vec![
            ("object", Type::Dyn),
            ("oldObject", Type::Dyn),
            ("request", request().cel_type()),
            ("namespaceObject", namespace().cel_type()),
        ];
        Self { purpose: Purpose::Admission, variables }
    }

    pub fn of_device(device: &Rc<Declared>) -> Self {
        Self { purpose: Purpose::DeviceSelector, variables: vec![("device", device.cel_type())] }
    }

    pub fn with(mut self, name: &'static str, of: Type) -> Self {
        self.variables.push((name, of));
        self
    }

    pub fn with_authorizer(self) -> Self {
        self.with("authorizer", Type::Library(AUTHORIZER))
            .with("authorizer.requestResource", Type::Library(RESOURCE_CHECK))
    }

    pub fn variable(&self, name: &str) -> Option<&Type> {
        self.variables.iter().find(|(known, _)| *known == name).map(|(_, of)| of)
    }
}

/// An object with these string fields, and those others.
fn object<const N: usize>(texts: &'static str, others: [(&'static str, Type); N]) -> Rc<Declared> {
    let fields = texts.split_whitespace().map(|name| (name, Type::String)).chain(others);
    Declared::object(fields.map(|(name, of)| (name, Declared::plain(of))))
}

fn request() -> Rc<Declared> {
    let texts = Type::list(Type::String);
    let kind = object("group version kind", []).cel_type();
    let resource = object("group version resource", []).cel_type();
    let user = object("username uid", [("groups", texts.clone()), ("extra", Type::map(Type::String, texts))]);
    let others = [
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("userInfo", user.cel_type()),
        ("dryRun", Type::Bool),
        ("options", Type::Dyn),
    ];
    object("subResource requestSubResource name namespace operation", others)
}

fn namespace() -> Rc<Declared> {
    let finalizers = ("finalizers", Type::list(Type::String));
    let others = [
        ("labels", Type::map(Type::String, Type::String)),
        ("annotations", Type::map(Type::String, Type::String)),
        ("creationTimestamp", Type::Timestamp),
        ("deletionTimestamp", Type::Timestamp),
        ("deletionGracePeriodSeconds", Type::Int),
        ("generation", Type::Int),
        finalizers.clone(),
    ];
    let metadata = object("name generateName namespace UID resourceVersion", others);
    let condition = object("status type message reason", [("lastTransitionTime", Type::Timestamp)]);
    let status = object("phase", [("conditions", Type::list(condition.cel_type()))]);
    Declared::object([("metadata", metadata), ("spec", object("", [finalizers])), ("status", status)])
}

impl Declared {
    /// The device that a selector looks at, with the sizes that a ResourceSlice allows.
    pub fn of_device() -> Rc<Self> {
        let text = |most| Self::new(Contents::Plain(Type::String), most);
        let by_domain = |value| Self::new(Contents::Map(text(63), Self::new(Contents::Map(text(32), value), 32)), 32);
        Self::object([
            ("driver", text(63)),
            ("attributes", by_domain(Self::new(Contents::Plain(Type::Any), 64))),
            ("capacity", by_domain(Self::plain(Type::Library(QUANTITY)))),
            // A feature gate decides whether this exists, and a manifest does not show the gates.
            ("allowMultipleAllocations", Self::new(Contents::Plain(Type::Bool), 1)),
        ])
    }
}
