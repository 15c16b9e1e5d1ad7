//! The library's imports run one way: down its layers, and in no circle among its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const LAYERS: [&str; 5] = ["value", "server", "review", "kubewarden", "released"];

/// A module's path from the crate's root.
type Module = Vec<String>;

fn read_sources(folder: &Path, parent: &[String], sources: &mut BTreeMap<Module, String>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if name == "mod" { parent.to_vec() } else { [parent, &[name]].concat() };
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else if module != ["lib"] {
            let text = std::fs::read_to_string(path).unwrap().replace("pub(in crate", "pub(in ");
            sources.insert(
                module,
                text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"),
            );
        }
    }
}

/// Every path in the code, with the groups of `use` spelt out.
fn paths(code: &str) -> Vec<Vec<&str>> {
    let (mut found, mut groups, mut path, mut rest) = (Vec::new(), Vec::<Vec<&str>>::new(), Vec::new(), code);
    while let Some(next) = rest.chars().next() {
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        if word > 0 {
            path.push(&rest[..word]);
            rest = &rest[word..];
        } else if let Some(after) = rest.strip_prefix("::{") {
            groups.push(path.clone());
            rest = after;
        } else if let Some(after) = rest.strip_prefix("::") {
            rest = after;
        } else {
            let outer = groups.last().map_or(0, Vec::len);
            found.extend((path.len() > outer.max(1)).then(|| path.clone()));
            groups.truncate(groups.len().saturating_sub(usize::from(next == '}')));
            path = groups.last().cloned().unwrap_or_default();
            rest = &rest[next.len_utf8()..];
        }
    }
    found
}

/// For each file, the others whose items it names.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut sources = BTreeMap::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut sources);
    let target = |from: &Module, path: Vec<&str>| {
        let mut module = from.clone();
        for step in path {
            match step {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                name if sources.contains_key(&[&module[..], &[name.into()]].concat()) => module.push(name.into()),
                _ => break,
            }
        }
        Some(module).filter(|module| module != from && !module.is_empty())
    };
    let of = |(from, code): (&Module, &String)| {
        (from.clone(), paths(code).into_iter().filter_map(|path| target(from, path)).collect())
    };
    sources.iter().map(of).collect()
}

#[test]
fn a_layer_uses_only_those_before_it() {
    let layer = |module: &Module| LAYERS.iter().position(|layer| *layer == module[0]).expect("a file in a layer");
    let imports = imports();
    let all = imports.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)));
    assert!(all.clone().any(|(from, to)| layer(to) < layer(from)));
    assert_eq!(all.filter(|(from, to)| layer(to) > layer(from)).collect::<Vec<_>>(), []);
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    let mut left = imports();
    // What imports nothing that is left, or is imported by nothing that is, is in no circle.
    while let Some(free) = left.keys().find(|module| {
        !left[*module].iter().any(|to| left.contains_key(to)) || !left.values().any(|targets| targets.contains(*module))
    }) {
        left.remove(&free.clone());
    }
    let edges = left.iter().flat_map(|(from, targets)| targets.iter().map(move |to| [from, to]));
    let edges = edges.filter(|[_, to]| left.contains_key(*to)).map(|ends| ends.map(|end| end.join("::")).join(" -> "));
    assert!(left.is_empty(), "{:#?}", edges.collect::<Vec<_>>());
}
