//! `colliding-objects`: objects that cannot all hold.

pub mod aggregated_role;
pub mod name;
pub mod node_port;
pub mod replicas;
