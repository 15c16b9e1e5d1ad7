//! The globs of `--exclude`, which leave out files and folders.

use std::path::{Component, Path, PathBuf, is_separator};
use std::str::FromStr;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// One `--exclude` glob. It may fit anywhere in a path, unless it begins with `/`.
#[derive(Clone)]
pub struct Exclusion(Gitignore);

impl FromStr for Exclusion {
    type Err = String;

    fn from_str(glob: &str) -> Result<Self, String> {
        let cause = |error| match error {
            // The whole message would quote the gitignore line, which the user did not write.
            ignore::Error::Glob { err, .. } => err,
            other => other.to_string(),
        };
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        builder.add_line(None, &gitignore_line(glob)).map_err(cause)?;
        builder.build().map(Self).map_err(cause)
    }
}

/// Writes a glob as the line of a `.gitignore` that has the same meaning.
fn gitignore_line(glob: &str) -> String {
    let glob = glob.trim_start_matches("./").trim_end_matches('/');
    let mut line = String::new();
    // This prefix lets `a/b` fit at any depth, and makes a leading `!` or `#` an ordinary character.
    if !glob.is_empty() && !glob.starts_with('/') {
        line.push_str("**/");
    }
    for character in glob.chars() {
        match character {
            _ if is_separator(character) => line.push('/'),
            // These stand for themselves, as in a folder named `{{project}}`.
            '{' | '}' | '\\' | ' ' => line.extend(['\\', character]),
            _ => line.push(character),
        }
    }
    line
}

/// All the `--exclude` globs.
#[derive(Clone, Copy, Default)]
pub struct Exclusions<'e>(pub &'e [Exclusion]);

impl Exclusions<'_> {
    /// Whether a glob fits the path, or one of the folders that the path names.
    pub fn cover(self, path: &Path) -> bool {
        if self.0.is_empty() {
            return false;
        }
        // The matcher takes only relative paths.
        let is_name = |part: &Component<'_>| matches!(part, Component::Normal(_) | Component::ParentDir);
        let relative: PathBuf = path.components().filter(is_name).collect();
        // No line ends in `/`, so files and folders are matched alike.
        let is_folder = false;
        self.0.iter().any(|Exclusion(matcher)| matcher.matched_path_or_any_parents(&relative, is_folder).is_ignore())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row has a glob, the paths that it covers, and paths that it does not.
    const CASES: &[(&str, &[&str], &[&str])] = &[
        ("vendor", &["vendor", "./a/vendor/b.yaml", "/a/vendor/b", "../vendor/b"], &["vendors", "a/my-vendor", "."]),
        ("vendor/", &["vendor", "a/vendor/b.yaml"], &["vendor.yaml"]),
        ("./apps", &["apps/a.yaml", "b/apps/a.yaml"], &["a.yaml"]),
        ("shop/vendor", &["shop/vendor", "apps/shop/vendor/a.yaml", "/shop/./vendor"], &["shop/a/vendor"]),
        ("/apps/shop", &["apps/shop/a.yaml", "./apps/shop", "/apps/shop/a.yaml"], &["a/apps/shop", "../apps/shop"]),
        ("../base", &["../base/a.yaml", "../../base", "a/../base"], &["base", "a/base"]),
        ("*.test.yaml", &["a.test.yaml", "/a/.b.test.yaml", "a.test.yaml/b"], &["a.yaml", "a.TEST.yaml"]),
        ("apps/*.yaml", &["apps/a.yaml", "b/apps/a.yaml"], &["apps/shop/a.yaml"]),
        ("apps/*/vendor", &["apps/shop/vendor/a.yaml"], &["apps/vendor", "apps/a/b/vendor"]),
        ("apps/**", &["apps/a.yaml", "/b/apps/c/a.yaml"], &["apps"]),
        ("apps/**/*.yaml", &["apps/a.yaml", "apps/b/c/a.yaml"], &["apps/a.json"]),
        ("**/vendor/**", &["vendor/a.yaml", "../a/vendor/b/c"], &["a/vendor"]),
        ("*", &["a", "/a/b"], &[]),
        ("**", &["a", "/a/b"], &[]),
        ("a?.y[a-m]ml", &["b/a1.yaml"], &["a.yaml", "a/.yaml", "a1.yxml"]),
        ("[!a].yaml", &["b.yaml"], &["a.yaml"]),
        ("!keep", &["!keep", "a/!keep/b"], &["keep", "other"]),
        ("#draft#", &["a/#draft#"], &["draft"]),
        ("{{project}}", &["a/{{project}}/b.yaml"], &["project"]),
        ("*.{yaml,yml}", &["a.{yaml,yml}"], &["a.yaml"]),
        ("my app ", &["my app /a.yaml"], &["my app/a.yaml"]),
        #[cfg(unix)]
        (r"a\b", &[r"a\b"], &["ab", "a/b"]),
        ("", &[], &["a", "/a", "."]),
        ("/", &[], &["a", "/a"]),
        (".", &[], &["a", "./a"]),
    ];

    #[test]
    fn a_glob_fits_any_run_of_a_paths_parts() {
        for (glob, covered, others) in CASES {
            let exclusions = [glob.parse().unwrap()];
            let covers = |path| Exclusions(&exclusions).cover(Path::new(path));
            for path in *covered {
                assert!(covers(path), "{glob} must cover {path}");
            }
            for path in *others {
                assert!(!covers(path), "{glob} must not cover {path}");
            }
        }
    }

    #[test]
    fn no_glob_takes_back_an_earlier_one() {
        let exclusions = ["*.yaml", "!a.yaml"].map(|glob| glob.parse().unwrap());
        assert!(Exclusions(&exclusions).cover(Path::new("a.yaml")));
    }
}
