//! Takes back the changes at the places that a pattern matches, so that a comparison finds only the others.

use crate::json::{Arena, Json, zip_members};
use crate::pairing::pair_items;
use crate::path::{Path, Step};
use crate::pattern::{ListKeys, Pattern, Token, named_items, selected_key};

/// Returns `new` with the old value at each match of the pattern. An item that is added or removed stays so, unless the
/// pattern ends at that item.
pub fn undone<'a>(
    arena: &'a Arena,
    pattern: &Pattern<'a>,
    [old, new]: [Json<'a>; 2],
    keys: &mut ListKeys<'_, 'a>,
) -> Json<'a> {
    Undo { arena, keys }.value(&pattern.0, &mut Path::default(), old, new)
}

struct Undo<'u, 'k, 'a> {
    arena: &'a Arena,
    keys: &'u mut ListKeys<'k, 'a>,
}

impl<'a> Undo<'_, '_, 'a> {
    fn value(&mut self, tokens: &[Token<'a>], path: &mut Path<'a>, old: Json<'a>, new: Json<'a>) -> Json<'a> {
        let Some((&token, rest)) = tokens.split_first() else { return old };
        let undone = match (old.read(), new.read()) {
            _ if old.is_plainly_equal(new) => return new,
            (Json::Map(_) | Json::Null, Json::Map(_) | Json::Null) => self.members(token, rest, path, old, new),
            (Json::List(_) | Json::Null, Json::List(_) | Json::Null) => self.items(token, rest, path, old, new),
            _ => return new,
        };
        let is_empty = |value: Json<'a>| value.members().is_empty() && value.items().is_empty();
        match undone {
            // Nothing was taken back, so an empty value that comes or goes is still a change.
            _ if is_empty(undone) && is_empty(new) => new,
            // The map or the list was only made to hold what has been taken back.
            _ if is_empty(undone) && !old.is_set() => old,
            _ => undone,
        }
    }

    fn members(
        &mut self,
        token: Token<'a>,
        rest: &[Token<'a>],
        path: &mut Path<'a>,
        old: Json<'a>,
        new: Json<'a>,
    ) -> Json<'a> {
        let arena = self.arena;
        let members = zip_members(old, new).map(|(key, old, new)| {
            let undo = |path: &mut Path<'a>| self.value(rest, path, old, new);
            (key, if token.selects(key) { path.within(Step::Key(key), undo) } else { new })
        });
        arena.map(members.filter(|(_, value)| value.is_set()))
    }

    fn items(
        &mut self,
        token: Token<'a>,
        rest: &[Token<'a>],
        path: &mut Path<'a>,
        old: Json<'a>,
        new: Json<'a>,
    ) -> Json<'a> {
        let pairs = match token {
            _ if rest.is_empty() => return self.with_old_items(token, old, new),
            Token::Key(pattern) => named_items(pattern, old, new, rest),
            Token::Index(index) => vec![(Step::Index(index), old.item(index), new.item(index))],
            Token::Any => pair_items(old, new, &(self.keys)(path)),
        };
        let mut items = new.items().to_vec();
        for (step, before, after) in pairs.into_iter().filter(|(_, before, _)| before.is_set()) {
            if let Step::Index(index) = step
                && let Some(item) = items.get_mut(index)
            {
                *item = path.within(step, |path| self.value(rest, path, before, after));
            }
        }
        self.arena.list(items)
    }

    /// Builds a list that has the selected items of `old` in their old places, and the other items of `new` around them.
    fn with_old_items(&self, token: Token<'a>, old: Json<'a>, new: Json<'a>) -> Json<'a> {
        let is_selected = |&(index, item): &(usize, Json<'a>)| match token {
            Token::Key(pattern) => selected_key(pattern, item).is_some(),
            Token::Index(wanted) => index == wanted,
            Token::Any => true,
        };
        let numbered = |list: Json<'a>| list.items().iter().copied().enumerate();
        let mut others = numbered(new).filter(|item| !is_selected(item)).map(|(_, item)| item);
        let in_place = |item: (usize, Json<'a>)| if is_selected(&item) { Some(item.1) } else { others.next() };
        let mut items: Vec<_> = numbered(old).filter_map(in_place).collect();
        items.extend(others);
        self.arena.list(items)
    }
}
