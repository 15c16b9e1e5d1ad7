//! Changed copies of trees.

use crate::value::json::{Arena, Json, zip_members};
use crate::value::path::Step;

impl Arena {
    /// `root` with the value at keys joined by dots replaced; `Null` removes it.
    pub fn with_at<'a>(&'a self, root: Json<'a>, path: &'a str, value: Json<'a>) -> Json<'a> {
        match path.split_once('.') {
            _ if !value.is_set() && !root.at(path).is_set() => root,
            Some((key, rest)) => self.with(root, key, self.with_at(root.get(key), rest, value)),
            None => self.with(root, path, value),
        }
    }

    /// `root` with `value` at keys joined by dots, unless it has something there.
    pub fn fill<'a>(&'a self, root: Json<'a>, path: &'a str, value: Json<'a>) -> Json<'a> {
        if root.at(path).is_set() { root } else { self.with_at(root, path, value) }
    }

    /// The members of both objects. Where both have a key, `over` wins.
    pub fn overlay<'a>(&'a self, under: Json<'a>, over: Json<'a>) -> Json<'a> {
        self.map(zip_members(under, over).map(|(key, under, over)| (key, if over.is_set() { over } else { under })))
    }

    /// `root` with the value at keys joined by dots passed through `change`, if there is one.
    pub fn change_at<'a>(
        &'a self,
        root: Json<'a>,
        path: &'a str,
        change: impl FnOnce(Json<'a>) -> Json<'a>,
    ) -> Json<'a> {
        let value = root.at(path);
        if value.is_set() { self.with_at(root, path, change(value)) } else { root }
    }

    /// `root` with each item of the list at keys joined by dots passed through `change`.
    pub fn change_items<'a>(
        &'a self,
        root: Json<'a>,
        path: &'a str,
        change: impl Fn(Json<'a>) -> Json<'a>,
    ) -> Json<'a> {
        self.change_at(root, path, |list| self.list(list.items().iter().copied().map(change)))
    }

    /// `root` without the member at the end of these steps.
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

    /// `root` without the members of the object at keys joined by dots for which `is_dropped` holds.
    pub fn drop_members<'a>(&'a self, root: Json<'a>, path: &'a str, is_dropped: impl Fn(&str) -> bool) -> Json<'a> {
        let members = root.at(path).members();
        if !members.iter().any(|member| is_dropped(member.0)) {
            return root;
        }
        self.with_at(root, path, self.map(members.iter().copied().filter(|member| !is_dropped(member.0))))
    }
}
