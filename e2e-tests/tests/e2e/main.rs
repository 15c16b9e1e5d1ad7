//! The tests of the built module and the built command. They form one program, so that they are linked only once.
//!
//! `make test` runs the tests that need no cluster and no tools. The others are ignored, each with its reason, and
//! `make e2e-tests` runs them.

mod support;

// These need only the built module.
mod install;
mod limits;
mod module;
mod readme;
mod worst_cases;

// These need a control plane or other programs, which `make e2e-tests` installs.
mod appliers;
mod cluster;
mod collisions;
mod command;
mod crd_changes;
mod crd_validation;
mod envtest;
mod example;
mod forecasts;
mod gate;
mod gitops;
mod histories;
mod kinds;
mod lock_deletions;
mod lock_recipes;
mod lock_routes;
mod owners;
mod package;
mod pod_security;
mod promises;
mod published_charts;
mod pull_request;
mod refusals;
mod refused_pods;
mod remedies;
mod repositories;
mod rollout;
mod run;
mod schemas;
mod shapes;
mod stored;
mod substitution;
mod summary;
mod watch;

// These need something that cannot be installed. `scripts/e2e-tests` leaves each out, by its name, where that is
// missing.
mod needs_corpus;
mod needs_kwctl;
mod needs_policy_server;

// The policy's own tests read the same table of kinds.
#[path = "../../../tests/policy/kind_table.rs"]
mod kind_table;
#[path = "../../../tests/policy/pointer.rs"]
mod pointer;
