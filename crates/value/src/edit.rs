//! Makes changed copies of JSON trees. A `path` here is a list of keys joined by dots, such as `spec.replicas`.

use crate::json::{Arena, Json, zip_members};
use crate::path::Step;

impl Arena {
    /// Returns a copy of `root` with `value` at `path`. A `Null` value removes the member.
    pub fn with_at<'a>(&'a self, root: Json<'a>, path: &'a str, value: Json<'a>) -> Json<'a> {
        match path.split_once('.') {
            _ if !value.is_set() && !root.at(path).is_set() => root,
            Some((key, rest)) => self.with(root, key, self.with_at(root.get(key), rest, value)),
            None => self.with(root, path, value),
        }
    }

    /// Returns a copy of `root` with `value` at `path`, unless something is already set there.
    pub fn fill<'a>(&'a self, root: Json<'a>, path: &'a str, value: Json<'a>) -> Json<'a> {
        if root.at(path).is_set() { root } else { self.with_at(root, path, value) }
    }

    /// Merges the members of two objects. Where both set a key, the value in `over` wins.
    pub fn overlay<'a>(&'a self, under: Json<'a>, over: Json<'a>) -> Json<'a> {
        self.map(zip_members(under, over).map(|(key, under, over)| (key, if over.is_set() { over } else { under })))
    }

    /// Returns a copy of `root` in which `change` has replaced the value at `path`, if that is set.
    pub fn change_at<'a>(
        &'a self,
        root: Json<'a>,
        path: &'a str,
        change: impl FnOnce(Json<'a>) -> Json<'a>,
    ) -> Json<'a> {
        let value = root.at(path);
        if value.is_set() { self.with_at(root, path, change(value)) } else { root }
    }

    /// Returns a copy of `root` in which `change` has replaced each item of the list at `path`.
    pub fn change_items<'a>(
        &'a self,
        root: Json<'a>,
        path: &'a str,
        change: impl Fn(Json<'a>) -> Json<'a>,
    ) -> Json<'a> {
        self.change_at(root, path, |list| self.list(list.items().iter().copied().map(change)))
    }

    /// Returns a copy of `root` without the member that `steps` lead to.
    pub fn without<'a>(&'a self, root: Json<'a>, steps: &[Step<'a>]) -> Json<'a> {
        match steps.split_first() {
            Some((Step::Key(key), rest)) => self.with(root, key, self.without(root.get(key), rest)),
            Some((Step::Index(index), rest)) => {
                let items = root.items().iter().enumerate();
                self.list(items.map(|(at, item)| if at == *index { self.without(*item, rest) } else { *item }))
            }
            _ => Json::Null,
        }
    }

    /// Returns a copy of `root` in which the object at `path` has lost the members whose keys pass `is_dropped`.
    pub fn drop_members<'a>(&'a self, root: Json<'a>, path: &'a str, is_dropped: impl Fn(&str) -> bool) -> Json<'a> {
        let members = root.at(path).members();
        if !members.iter().any(|(key, _)| is_dropped(key)) {
            return root;
        }
        self.with_at(root, path, self.map(members.iter().copied().filter(|(key, _)| !is_dropped(key))))
    }
}
