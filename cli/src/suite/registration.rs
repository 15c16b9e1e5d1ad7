//! Creates and removes a run's MutatingWebhookConfiguration, and deals with those of other runs on the same cluster.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, anyhow};
use hyper::{StatusCode, Uri};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::exchange::Target;
use super::https::{self, SelfSigned};
use crate::args::Host;
use crate::cluster::connect::{Api, Failure};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
const PROBE_SUFFIX: &str = "-probe";
const LABEL_KEY: &str = "app.kubernetes.io/managed-by";
const LABEL_VALUE: &str = "write-guard-run";
/// A run on another machine cannot be asked whether it is alive. Its configuration is removed once it is this old.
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
    /// The secret URL path that the webhook answers on, so that nobody else can send it writes.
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

    /// Returns the scope of the configuration whose URL has this path.
    pub fn scope_of(&self, path: &str) -> Option<Scope> {
        [Scope::Probe, Scope::Everything].into_iter().find(|scope| self.path_for(*scope) == path)
    }

    /// The labels of this run's probes.
    pub fn probe_labels(&self) -> Value {
        json!({"write-guard.invalid/probe": self.name})
    }

    pub async fn create(&self, scope: Scope, port: u16, identity: &SelfSigned) -> Result<()> {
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
        let configuration = json!({"metadata": {"name": self.name_for(scope), "labels": {LABEL_KEY: LABEL_VALUE}}, "webhooks": [webhook]});
        // A run that could register but not clean up would leave its webhook behind.
        let may_delete = self.api.delete(&format!("{CONFIGURATIONS}/{}?dryRun=All", self.name)).await;
        let created = match may_delete {
            Err(failure) if !failure.is(StatusCode::NOT_FOUND) => Err(failure),
            _ => self.api.post(CONFIGURATIONS, &configuration).await,
        };
        created.map(drop).map_err(|failure| {
            if failure.is(StatusCode::FORBIDDEN) {
                anyhow!(
                    "cannot register the webhook, which takes create, list and delete on \
                     mutatingwebhookconfigurations: {failure}"
                )
            } else {
                anyhow!("cannot register the webhook: {failure}")
            }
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

    /// Removes the configurations that killed runs have left behind.
    pub async fn sweep(&self) {
        for other in self.others().await {
            let is_dead = match self.ask(&other, &Target::default()).await {
                // A connection error means that nothing listens there, or something without that run's key. A run that
                // is merely slow gives a timeout instead.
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

    /// Whether this write is passing through the proxy of another run, which then reports it.
    pub async fn belongs_to_other_run(&self, target: &Target) -> bool {
        for other in self.others().await {
            if matches!(self.ask(&other, target).await, Some(Ok(true))) {
                return true;
            }
        }
        false
    }

    async fn others(&self) -> Vec<Value> {
        let list = self.api.get_value(&format!("{CONFIGURATIONS}?labelSelector={LABEL_KEY}%3D{LABEL_VALUE}")).await;
        let all = list.ok().and_then(|mut list| list.get_mut("items")?.as_array_mut().map(std::mem::take));
        all.into_iter().flatten().filter(|other| other["metadata"]["name"] != *self.name).collect()
    }

    /// Asks another run whether it is passing a write on. `None` if that run is not on this machine.
    async fn ask(&self, other: &Value, target: &Target) -> Option<Result<bool, Failure>> {
        let endpoint = &other["webhooks"][0]["clientConfig"];
        let url: Uri = endpoint["url"].as_str()?.parse().ok()?;
        let host = Host::parse(url.host()?).ok()?;
        let are_both_loopback = host.listen_address().is_loopback() && self.host.listen_address().is_loopback();
        if !are_both_loopback && host.name() != self.host.name() {
            return None;
        }
        let address = SocketAddr::new(host.local_address(), url.port_u16()?);
        let mut config = https::local_config(address, endpoint["caBundle"].as_str()?).ok()?;
        config.tls_server_name = Some("127.0.0.1".into());
        let answer = Api::new(config, Duration::from_secs(2)).ok()?.post(url.path(), &json!({"isYours": target})).await;
        Some(answer.map(|body| body == "true"))
    }
}
