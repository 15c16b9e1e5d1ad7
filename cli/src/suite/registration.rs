//! A run's webhook configuration, and those of other runs on the same cluster.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, anyhow};
use hyper::{StatusCode, Uri};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::https::{self, Identity};
use super::pending::Target;
use crate::args::Host;
use crate::cluster::connect::{Api, Failure};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
const PROBE_SUFFIX: &str = "-probe";
const LABEL: (&str, &str) = ("app.kubernetes.io/managed-by", "write-guard-run");
/// A run on another machine cannot be asked whether it is alive, so it is given this long.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(24);

/// What a webhook configuration matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Only this run's own probes, until the server has been seen to reach this machine.
    Probe,
    Everything,
}

pub struct Registration {
    api: Api,
    host: Host,
    name: String,
    /// The webhook answers only here, so that nobody else can feed it writes.
    path: String,
}

impl Registration {
    pub fn new(api: Api, host: Host) -> Result<Self> {
        // Webhooks are called in the order of their names, and the last sees what the others made of a write.
        let name = format!("zz-write-guard-run-{:016x}", getrandom::u64()?);
        Ok(Self { api, host, name, path: format!("/{}", https::secret()?) })
    }

    /// Where the server is told to call.
    pub fn address(&self, port: u16) -> String {
        let host = self.host.name();
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }

    fn name_for(&self, scope: Scope) -> String {
        format!("{}{}", self.name, if scope == Scope::Probe { PROBE_SUFFIX } else { "" })
    }

    fn path_for(&self, scope: Scope) -> String {
        format!("{}{}", self.path, if scope == Scope::Probe { PROBE_SUFFIX } else { "" })
    }

    /// The configuration that calls this path.
    pub fn scope_of(&self, path: &str) -> Option<Scope> {
        [Scope::Probe, Scope::Everything].into_iter().find(|scope| self.path_for(*scope) == path)
    }

    /// The labels of this run's probes.
    pub fn probe_labels(&self) -> Value {
        json!({"write-guard.invalid/probe": self.name})
    }

    pub async fn create(&self, scope: Scope, port: u16, identity: &Identity) -> Result<()> {
        let url = format!("https://{}{}", self.address(port), self.path_for(scope));
        let mut webhook = json!({
            "name": "run.write-guard.invalid",
            "clientConfig": {"url": url, "caBundle": identity.bundle()},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*/*"], "operations": ["CREATE", "UPDATE", "DELETE"]}],
            "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Ignore", "timeoutSeconds": 10,
        });
        if scope == Scope::Probe {
            let rule = |group, resource| json!({"apiGroups": [group], "apiVersions": ["v1"], "resources": [resource], "operations": ["CREATE"]});
            webhook["rules"] =
                json!([rule("", "configmaps"), rule("authorization.k8s.io", "selfsubjectaccessreviews")]);
            webhook["objectSelector"] = json!({"matchLabels": self.probe_labels()});
        }
        let configuration =
            json!({"metadata": {"name": self.name_for(scope), "labels": {LABEL.0: LABEL.1}}, "webhooks": [webhook]});
        // A run that could register but not clean up would leave its webhook behind.
        let may_delete = self.api.delete(&format!("{CONFIGURATIONS}/{}?dryRun=All", self.name)).await;
        let created = match may_delete {
            Err(failure) if !failure.is(StatusCode::NOT_FOUND) => Err(failure),
            _ => self.api.post(CONFIGURATIONS, &configuration).await,
        };
        created.map(drop).map_err(|failure| match failure.is(StatusCode::FORBIDDEN) {
            true => anyhow!("cannot register the webhook, which takes create, list and delete on mutatingwebhookconfigurations: {failure}"),
            false => anyhow!("cannot register the webhook: {failure}"),
        })
    }

    pub async fn remove(&self, scope: Scope) -> Result<()> {
        let name = self.name_for(scope);
        match self.api.delete(&format!("{CONFIGURATIONS}/{name}")).await {
            Err(failure) if !failure.is(StatusCode::NOT_FOUND) => Err(anyhow!(
                "cannot remove the MutatingWebhookConfiguration {name}, which the next run will: {failure}"
            )),
            _ => Ok(()),
        }
    }

    /// Removes what killed runs have left.
    pub async fn sweep(&self) {
        for other in self.others().await {
            let is_dead = match self.ask(&other, &Target::default()).await {
                // Nothing listens there, or something without the run's key. A run that is merely slow times out.
                Some(answer) => matches!(answer, Err(Failure::Connection(_))),
                None => {
                    let created = other["metadata"]["creationTimestamp"].as_str().and_then(|time| time.parse().ok());
                    created.is_some_and(|created| Timestamp::now().duration_since(created) > LONGEST_RUN)
                }
            };
            if is_dead && let Some(name) = other["metadata"]["name"].as_str() {
                // Another run may have been quicker.
                let _ = self.api.delete(&format!("{CONFIGURATIONS}/{name}")).await;
            }
        }
    }

    /// Whether this write is passing through the proxy of another run, whose business it then is.
    pub async fn is_anothers(&self, target: &Target) -> bool {
        for other in self.others().await {
            if matches!(self.ask(&other, target).await, Some(Ok(true))) {
                return true;
            }
        }
        false
    }

    async fn others(&self) -> Vec<Value> {
        let list = self.api.get_value(&format!("{CONFIGURATIONS}?labelSelector={}%3D{}", LABEL.0, LABEL.1)).await;
        let all = list.ok().and_then(|mut list| list.get_mut("items")?.as_array_mut().map(std::mem::take));
        all.into_iter().flatten().filter(|other| other["metadata"]["name"] != *self.name).collect()
    }

    /// Asks another run whether it is passing a write on. `None` if that run is not on this machine.
    async fn ask(&self, other: &Value, target: &Target) -> Option<Result<bool, Failure>> {
        let endpoint = &other["webhooks"][0]["clientConfig"];
        let url: Uri = endpoint["url"].as_str()?.parse().ok()?;
        let host = Host::parse(url.host()?).ok()?;
        let are_both_loopback = host.listens_on().is_loopback() && self.host.listens_on().is_loopback();
        if !are_both_loopback && host.name() != self.host.name() {
            return None;
        }
        let address = SocketAddr::new(host.locally(), url.port_u16()?);
        let mut config = https::local_config(address, endpoint["caBundle"].as_str()?).ok()?;
        config.tls_server_name = Some("127.0.0.1".into());
        let answer = Api::new(config, Duration::from_secs(2)).ok()?.post(url.path(), &json!({"isYours": target})).await;
        Some(answer.map(|body| body == "true"))
    }
}
