//! What the proxy sees of one request and its answer.

use hyper::Method;
use hyper::body::Bytes;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use write_guard_history::{Verb, Writer};
use write_guard_policy::rule::Rule;
use write_guard_server::kinds;
use write_guard_value::time::Nanos;

/// The resource that a request goes to, and its writer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub group: String,
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    /// Empty if neither the URL nor the body gives a name.
    pub name: String,
    pub is_delete: bool,
    /// The writer's name in `managedFields`. It is empty if the AdmissionRequest does not show it.
    pub manager: String,
}

impl Target {
    /// Parses a request's path. Returns `None` unless the request reads or writes a resource.
    pub fn of_url(method: &Method, path: &str) -> Option<Self> {
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (group, rest) = match parts.as_slice() {
            ["api", _version, rest @ ..] => ("", rest),
            ["apis", group, _version, rest @ ..] => (*group, rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => ("", rest),
            ["namespaces", namespace, rest @ ..] => (*namespace, rest),
            _ => ("", rest),
        };
        let part = |index: usize| percent_decode_str(rest.get(index).unwrap_or(&"")).decode_utf8_lossy().into_owned();
        let target = Self {
            group: group.into(),
            resource: part(0),
            name: part(1),
            subresource: part(2),
            namespace: namespace.into(),
            is_delete: method == Method::DELETE,
            manager: String::new(),
        };
        let is_stored = !kinds::is_connection(&target.subresource) && !kinds::is_review_group(&target.group);
        (!target.resource.is_empty() && is_stored).then_some(target)
    }

    /// The object or the collection, as a history names it.
    pub fn in_history(&self) -> write_guard_history::Target<'_> {
        let Self { group, resource, namespace, name, .. } = self;
        write_guard_history::Target { group, resource, kind: "", namespace, name }
    }

    /// Whether `admitted`, a write as the webhook sees it, may be this one.
    pub fn covers(&self, admitted: &Self) -> bool {
        // An AdmissionRequest for a Namespace has that Namespace's name as its namespace, while the URL has none.
        let is_namespace = self.group.is_empty() && self.resource == "namespaces";
        (&self.group, &self.resource, &self.subresource, self.is_delete)
            == (&admitted.group, &admitted.resource, &admitted.subresource, admitted.is_delete)
            && (is_namespace || self.namespace == admitted.namespace)
            && (self.name.is_empty() || self.name == admitted.name)
            && (admitted.manager.is_empty() || self.manager == admitted.manager)
    }
}

/// A write as its client has sent it.
#[derive(Clone)]
pub struct Sent {
    pub target: Target,
    pub verb: Verb,
    pub url: String,
    /// Its user is not known yet.
    pub writer: Writer,
    pub body: Bytes,
    pub began: Nanos,
}

/// The server's answer to a write.
pub struct Answer {
    pub code: u16,
    pub body: Bytes,
    pub is_compressed: bool,
    pub ended: Nanos,
}

/// One call of the webhook.
pub struct Admitted {
    /// The AdmissionReview.
    pub review: Bytes,
    /// Whether it may also belong to another write that was under way.
    pub is_ambiguous: bool,
    /// The rules that have found something in it.
    pub reported: Vec<&'static Rule>,
}

/// What an HTTP method does to a resource. Returns `None` if it does not write.
pub fn verb_of(method: &Method) -> Option<Verb> {
    [Verb::Create, Verb::Update, Verb::Patch, Verb::Delete].into_iter().find(|verb| verb.method() == method)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(method: Method, path: &str) -> Option<String> {
        let Target { group, resource, subresource, namespace, name, .. } = Target::of_url(&method, path)?;
        Some([group, namespace, resource, name, subresource].join("|"))
    }

    #[test]
    fn a_url_names_its_target() {
        for (path, expected) in [
            ("/api/v1/namespaces/shop/pods/web/status", "|shop|pods|web|status"),
            ("/apis/apps/v1/namespaces/shop/deployments/", "apps|shop|deployments||"),
            ("/api/v1/namespaces", "||namespaces||"),
            ("/api/v1/namespaces/shop", "||namespaces|shop|"),
            ("/api/v1/namespaces/shop/finalize", "||namespaces|shop|finalize"),
            ("/apis/rbac.authorization.k8s.io/v1/clusterroles/a%3Ab", "rbac.authorization.k8s.io||clusterroles|a:b|"),
        ] {
            assert_eq!(parts(Method::PUT, path).as_deref(), Some(expected));
        }
    }

    #[test]
    fn reads_connections_and_reviews_are_no_writes() {
        assert_eq!(verb_of(&Method::GET), None);
        for path in [
            "/api/v1/namespaces/shop/pods/web/exec",
            "/apis/authorization.k8s.io/v1/subjectaccessreviews",
            "/api/v1",
            "/",
        ] {
            assert_eq!(parts(Method::POST, path), None);
        }
    }
}
