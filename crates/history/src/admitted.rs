//! Works out what a write has stored from its AdmissionRequest, where its answer does not show that.

use write_guard_server::kinds;
use write_guard_value::json::{Arena, Json};

/// The members of `metadata` that the server fills in after admission.
const ASSIGNED: [&str; 3] = ["name", "uid", "resourceVersion"];

/// Returns the stored object, or `Null` if admission has not seen the write. `answered` is as much of the answer's
/// metadata as there is.
pub fn stored<'a>(arena: &'a Arena, admitted: Json<'a>, answered: Json<'a>) -> Json<'a> {
    let (old, new) = (admitted.get("oldObject"), admitted.get("object"));
    if !new.is_map() {
        return Json::Null;
    }
    let is_built_in = kinds::is_builtin_group(admitted.at("resource.group").text());
    let object = match admitted.get("subResource").text() {
        "status" if is_built_in => arena.with(new, "spec", old.get("spec")),
        "status" => arena.with(old, "status", new.get("status")),
        "" => arena.with(new, "status", old.get("status")),
        _ => new,
    };
    let assign = |metadata, key| match answered.get(key) {
        Json::Null if key != "resourceVersion" => metadata,
        value => arena.with(metadata, key, value),
    };
    // A PUT need not repeat what the server keeps for it.
    let keep = |metadata, key| arena.with(metadata, key, old.get("metadata").get(key));
    let kept =
        ["uid", "deletionTimestamp", "deletionGracePeriodSeconds"].into_iter().fold(object.get("metadata"), keep);
    arena.with(object, "metadata", ASSIGNED.into_iter().fold(kept, assign))
}
