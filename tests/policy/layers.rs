//! Imports run one way: down the layers of crates, and in no circle among the files of any crate.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The folders of the product's crates. Each may depend only on those before it.
const LAYERS: [(&str, &str); 7] = [
    ("write-guard-value", "crates/value"),
    ("write-guard-server", "crates/server"),
    ("write-guard-policy", "."),
    ("write-guard-validate", "crates/validate"),
    ("write-guard-forecast", "crates/forecast"),
    ("write-guard-history", "crates/history"),
    ("write-guard", "cli"),
];

/// A module's path from its crate's root.
type Module = Vec<String>;
/// For each file, the other files of its crate whose items it names.
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The folder of every crate in the repository.
fn crates() -> Vec<PathBuf> {
    let folders = [in_project(".")].into_iter().chain(entries(&in_project("."))).chain(entries(&in_project("crates")));
    folders.filter(|folder| folder.join("Cargo.toml").is_file() && folder.join("src").is_dir()).collect()
}

fn read_sources(folder: &Path, parent: &[String], sources: &mut BTreeMap<Module, String>) {
    for path in entries(folder) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_folders_own = ["mod", "lib", "main"].contains(&name.as_str());
        let module = if is_folders_own { parent.to_vec() } else { [parent, &[name]].concat() };
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else if path.extension().is_some_and(|end| end == "rs") {
            let text = fs::read_to_string(path).unwrap().replace("pub(in crate", "pub(in ");
            // In a file's own tests, `super` is that file.
            let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
            let lines: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            sources.insert(module, lines.join("\n"));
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

fn imports(crate_folder: &Path) -> Imports {
    let mut sources = BTreeMap::new();
    read_sources(&crate_folder.join("src"), &[], &mut sources);
    let is_named_in_root = |name: &str| sources[&Module::new()].split('"').step_by(2).any(|code| code.contains(name));
    let target = |from: &Module, path: Vec<&str>| {
        let mut module = from.clone();
        for step in path {
            match step {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                name if sources.contains_key(&[&module[..], &[name.into()]].concat()) => module.push(name.into()),
                // A path that names nothing of this crate stands in a string, as in code that is being generated.
                name if module.is_empty() && !is_named_in_root(name) => return None,
                _ => break,
            }
        }
        Some(module).filter(|module| module != from)
    };
    let of = |(from, code): (&Module, &String)| {
        (from.clone(), paths(code).into_iter().filter_map(|path| target(from, path)).collect())
    };
    sources.iter().map(of).collect()
}

/// The imports that are part of some circle.
fn circles(mut left: Imports) -> Vec<String> {
    // A file is in no circle if it imports nothing that is left, or if nothing that is left imports it.
    while let Some(free) = left.keys().find(|module| {
        !left[*module].iter().any(|to| left.contains_key(to)) || !left.values().any(|targets| targets.contains(*module))
    }) {
        left.remove(&free.clone());
    }
    let edges = left.iter().flat_map(|(from, targets)| targets.iter().map(move |to| [from, to]));
    edges.filter(|[_, to]| left.contains_key(*to)).map(|ends| ends.map(|end| end.join("::")).join(" -> ")).collect()
}

#[test]
fn a_crate_depends_only_on_those_before_it() {
    assert_eq!(
        entries(&in_project("crates")).count(),
        LAYERS.iter().filter(|layer| layer.1.starts_with("crates/")).count()
    );
    for (place, (name, folder)) in LAYERS.iter().enumerate() {
        let manifest = fs::read_to_string(in_project(folder).join("Cargo.toml")).unwrap();
        let own_part = manifest.split("\n[workspace]").next().unwrap();
        let dependencies: Vec<_> = own_part.lines().filter_map(|line| line.split(['.', ' ']).next()).collect();
        let depends_on = |layer: &(&str, &str)| dependencies.contains(&layer.0);
        assert_eq!(LAYERS[..place].iter().any(depends_on), place > 0, "{name}");
        assert!(!LAYERS[place..].iter().any(depends_on), "{name}");
    }
}

#[test]
fn no_files_of_any_crate_import_one_another_in_a_circle() {
    let crates = crates();
    assert!(crates.len() > LAYERS.len());
    let found: Vec<_> =
        crates.iter().map(|folder| (folder, circles(imports(folder)))).filter(|found| !found.1.is_empty()).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn one_import_back_makes_a_circle() {
    let mut imports = imports(&in_project("cli"));
    imports.get_mut(&vec!["error".to_owned()]).unwrap().insert(vec!["gate".into()]);
    assert!(circles(imports).contains(&"error -> gate".into()));
}

#[test]
fn the_commands_flags_and_errors_import_nothing_else_of_it() {
    for leaf in ["args", "error"] {
        let is_inside = |module: &Module| module.first().is_some_and(|top| top == leaf);
        let imports = imports(&in_project("cli"));
        let files: Vec<_> = imports.iter().filter(|(from, _)| is_inside(from)).collect();
        assert!(!files.is_empty());
        assert!(files.iter().all(|(_, targets)| targets.iter().all(is_inside)), "{files:?}");
    }
}
