//! The module in Kubewarden's policy-server.
