//! Joins the two views of a write. The proxy knows who sent it and what the server answered; the webhook, which is
//! called in between, knows the objects.

use std::sync::{Arc, Mutex, Weak};

use hyper::Method;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::mutex::locked;
use super::tally::{Tally, Verdict};

/// The resource that a write goes to, and its writer.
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
    /// Parses a request's path. Returns `None` unless the request is a write to a resource.
    pub fn of_url(method: &Method, path: &str) -> Option<Self> {
        if ![Method::POST, Method::PUT, Method::PATCH, Method::DELETE].contains(method) {
            return None;
        }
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
        let is_connection = ["exec", "attach", "portforward", "proxy"].contains(&target.subresource.as_str());
        (!target.resource.is_empty() && !is_connection && !target.is_review()).then_some(target)
    }

    /// Whether it is a token or access review, which is POSTed but stores nothing.
    pub fn is_review(&self) -> bool {
        ["authentication.k8s.io", "authorization.k8s.io"].contains(&self.group.as_str())
    }

    /// Whether `admitted`, a write as the webhook sees it, may be this one.
    fn covers(&self, admitted: &Self) -> bool {
        // An AdmissionRequest for a Namespace has that Namespace's name as its namespace, while the URL has none.
        let is_namespace = self.group.is_empty() && self.resource == "namespaces";
        (&self.group, &self.resource, &self.subresource, self.is_delete)
            == (&admitted.group, &admitted.resource, &admitted.subresource, admitted.is_delete)
            && (is_namespace || self.namespace == admitted.namespace)
            && (self.name.is_empty() || self.name == admitted.name)
            && (admitted.manager.is_empty() || self.manager == admitted.manager)
    }
}

/// A write that the proxy has passed on, and that the server has not answered yet.
pub struct PendingWrite {
    pub target: Target,
    /// The AdmissionRequest without its objects.
    pub admitted: Mutex<Option<Value>>,
    /// The server may run admission on an outdated object first, so only the last verdict counts.
    pub verdict: Mutex<Option<Verdict>>,
    tally: Arc<Tally>,
}

impl Drop for PendingWrite {
    fn drop(&mut self) {
        if let Some(verdict) = locked(&self.verdict).take() {
            self.tally.add(verdict);
        }
    }
}

/// The writes that are on their way through the proxy.
#[derive(Default)]
pub struct PendingWrites(Mutex<Vec<Weak<PendingWrite>>>);

impl PendingWrites {
    pub fn begin(&self, target: Target, tally: Arc<Tally>) -> Arc<PendingWrite> {
        let pending = Arc::new(PendingWrite { target, admitted: Mutex::default(), verdict: Mutex::default(), tally });
        let mut pending_writes = locked(&self.0);
        pending_writes.retain(|pending| pending.strong_count() > 0);
        pending_writes.push(Arc::downgrade(&pending));
        pending
    }

    /// The pending writes that an admitted write may belong to: nearly always one, or none.
    pub fn matching(&self, admitted: &Target) -> Vec<Arc<PendingWrite>> {
        locked(&self.0).iter().filter_map(Weak::upgrade).filter(|pending| pending.target.covers(admitted)).collect()
    }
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
    fn a_write_to_the_same_object_by_somebody_else_is_not_the_pending_one() {
        let by = |manager: &str| Target { name: "web".into(), manager: manager.into(), ..Target::default() };
        let pending_writes = PendingWrites::default();
        let pending = pending_writes.begin(by("kubectl"), Arc::default());
        assert_eq!([by("kubectl"), by(""), by("operator")].map(|seen| pending_writes.matching(&seen).len()), [1, 1, 0]);
        drop(pending);
        assert!(pending_writes.matching(&by("kubectl")).is_empty());
    }

    #[test]
    fn reads_connections_and_reviews_are_no_writes() {
        assert_eq!(parts(Method::GET, "/api/v1/namespaces/shop/pods/web"), None);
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
