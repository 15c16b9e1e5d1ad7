//! The report, in each of its forms.

mod count;
mod diagnostic;
mod escape;
mod github;
mod json;
mod location;
mod outcome;
mod sarif;
mod text;
mod units;
pub mod writes;

pub use count::count;
pub use diagnostic::Diagnostic;
pub use escape::{error_text, json_text};
pub use location::Location;
pub use outcome::{Outcome, UnitCounts};
pub use text::error_line;

use crate::args::Format;

pub fn render(outcome: &Outcome, format: Format) -> String {
    match format {
        Format::Text if outcome.units.is_some() => units::render(outcome),
        Format::Text => text::render(outcome),
        Format::Json => json_text(&json::render(outcome)),
        Format::Github => github::render(outcome),
        Format::Sarif => json_text(&sarif::render(outcome)),
    }
}
