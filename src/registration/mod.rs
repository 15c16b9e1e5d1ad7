//! Works out how to register a set of locks, so that every write that could break one reaches the module and no other
//! does. The command's `scaffold` prints the result. The module itself holds none of this.

mod cel;
mod changed;
mod kinds;
mod manifests;
mod routes;

pub use manifests::{Options, manifests};
