//! Finds out which custom APIs a chart asks its cluster about.

use std::collections::BTreeSet;

use memchr::memmem;
use write_guard_server::kinds::is_builtin_group;

use super::stage::Stage;

/// Returns the names that follow `.Capabilities.APIVersions.Has`, such as `monitoring.coreos.com/v1`.
pub fn asked_by(chart: &Stage) -> BTreeSet<String> {
    const QUESTION: &[u8] = b"APIVersions.Has \"";
    let mut asked = BTreeSet::new();
    for content in chart.unpacked() {
        for at in memmem::find_iter(&content, QUESTION) {
            let name = content[at + QUESTION.len()..].split(|byte| *byte == b'"').next().unwrap_or_default();
            asked.insert(String::from_utf8_lossy(name).into_owned());
        }
    }
    asked.retain(|name| group_of(name).contains('.') && !is_builtin_group(group_of(name)));
    asked
}

pub fn group_of(name: &str) -> &str {
    name.split('/').next().unwrap_or_default()
}
