//! Renders charts and kustomizations with the user's own helm and kubectl.
//!
//! A repository is not trusted. What a rendering reads is first gathered from a [`Tree`] into a [`Stage`], and the
//! program sees only a copy of that. Equal stages render alike, which also tells what a change cannot affect.

mod capabilities;
pub mod chart;
pub mod chart_copy;
pub mod go_templates;
pub mod helm;
pub mod kustomization;
pub mod lookups;
mod memo;
mod obstacle;
mod post_render;
pub mod pull;
pub mod redact;
pub mod references;
mod renderer;
pub mod schemas;
mod scratch;
mod stage;
mod tree;
pub mod upgrade;

pub use memo::Memo;
pub use obstacle::{Gap, Obstacle};
pub use renderer::Renderer;
pub use scratch::{not_kept, private_folder};
pub use stage::{Content, Stage};
pub use tree::{Miss, Tree, missed};
