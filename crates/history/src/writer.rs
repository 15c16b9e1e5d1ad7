//! Who has made a write.

use write_guard_value::text::shorten;

use crate::state::fingerprint;

/// The field managers of Kubernetes' own programs. k3s runs them all in one.
const OWN_MANAGERS: [&str; 8] = [
    "api-priority-and-fairness-config-consumer-v1",
    "cloud-controller-manager",
    "clusterrole-aggregation-controller",
    "k3s",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
];

/// What a test and a controller in one program need, so that they can be told apart.
pub const NAME_THE_CONTROLLER: &str =
    "Give the controller a name of its own, with UserAgent in its rest.Config, so that it can be told from the test.";

/// What kind of program a writer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The API server, which keeps its own books.
    Server,
    /// One of Kubernetes' controllers, or a node.
    Kubernetes,
    /// An operator, a tool or a person.
    Other,
    /// A test program, which may also run the controllers that it tests.
    Test,
    /// `managedFields` do not tell who it is.
    Unknown,
}

/// The program behind a write.
#[derive(Clone, Debug)]
pub struct Writer {
    /// Its name in `managedFields`.
    pub manager: String,
    /// The name in its user agent. Reads and deletions have no field manager, so only this ties them to a writer.
    pub client: String,
    /// Its user, which is empty if the source does not show it.
    pub user: String,
    /// The user's groups.
    pub groups: Vec<String>,
    /// What kind of program it is.
    pub role: Role,
}

impl Writer {
    /// The writer of a request with this `fieldManager` option, user agent and user.
    pub fn new(field_manager: Option<&str>, user_agent: &str, user: &str, groups: Vec<String>) -> Self {
        // The server derives a field manager in the same way.
        let client = user_agent.split('/').next().filter(|name| !name.is_empty()).unwrap_or("unknown");
        let client = client.get(..client.floor_char_boundary(128)).unwrap_or_default();
        let manager = field_manager.filter(|manager| !manager.is_empty()).unwrap_or(client);
        let role = match user {
            "system:apiserver" => Role::Server,
            _ if client == "kube-apiserver" => Role::Server,
            _ if is_own_manager(client) => Role::Kubernetes,
            _ if user.starts_with("system:kube-") || user.starts_with("system:node:") => Role::Kubernetes,
            // `go test` gives its programs such a name.
            _ if client.ends_with(".test") => Role::Test,
            _ => Role::Other,
        };
        Self { manager: manager.into(), client: client.into(), user: user.into(), groups, role }
    }

    /// A writer of whom only the name in `managedFields` is known, if that.
    pub fn of_manager(manager: Option<&str>, user: &str, groups: Vec<String>) -> Self {
        let writer = Self::new(manager, manager.unwrap_or_default(), user, groups);
        let is_nameless = manager.is_none() && writer.role == Role::Other;
        Self { role: if is_nameless { Role::Unknown } else { writer.role }, ..writer }
    }

    /// Its name and its user, as a report shows them.
    pub fn describe(&self) -> String {
        match (self.role, self.user.as_str()) {
            (_, "") => self.name(),
            (Role::Unknown, user) => format!("user {user}"),
            (_, user) => format!("{} (user {user})", self.manager),
        }
    }

    /// Its name in a message.
    pub(crate) fn name(&self) -> String {
        if self.role == Role::Unknown { "an unknown writer".into() } else { shorten(&self.manager, 40) }
    }

    pub(crate) fn id(&self) -> u64 {
        fingerprint((&self.manager, &self.user))
    }

    pub(crate) fn client_id(&self) -> u64 {
        fingerprint(&self.client)
    }

    pub(crate) fn is_kubernetes(&self) -> bool {
        matches!(self.role, Role::Server | Role::Kubernetes)
    }

    /// Whether its writes may be those of a test as well as those of a controller.
    pub(crate) fn may_be_test(&self) -> bool {
        self.role == Role::Test && self.manager == self.client
    }

    /// Roughly how much memory it holds.
    pub(crate) fn bytes(&self) -> usize {
        let texts = [&self.manager, &self.client, &self.user].into_iter().chain(&self.groups);
        texts.map(|text| 48 + text.len()).sum()
    }
}

/// Whether a field manager is one of Kubernetes' own programs.
pub(crate) fn is_own_manager(manager: &str) -> bool {
    OWN_MANAGERS.contains(&manager)
}
