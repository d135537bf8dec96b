//! Globs of paths, read as `.gitignore` reads them.

use globset::{GlobBuilder, GlobMatcher};
use scholion_model::{Error, Result, text};

/// Returns the position of the first path that the glob applies to.
pub(crate) fn glob_matches(glob: &str, paths: &[&str]) -> Option<usize> {
    let matcher = matcher(glob).ok()?;
    paths.iter().position(|path| std::path::Path::new(path).ancestors().any(|part| matcher.is_match(part)))
}

/// As in `.gitignore`, a glob with no slash applies at any depth, and one that names a folder to all inside it.
pub(crate) fn matcher(glob: &str) -> Result<GlobMatcher> {
    let bad = |reason: String| {
        Error::bad_input(
            format!("`{}` is not a glob: {reason}", text::one_line(glob)),
            "write it like src/**/*.py, or ** for all files",
        )
    };
    if glob.is_empty() || glob.len() > 1000 {
        return Err(bad("it is empty or too long".to_owned()));
    }
    let built = GlobBuilder::new(&from_the_top(glob)).literal_separator(true).build();
    Ok(built.map_err(|error| bad(error.kind().to_string()))?.compile_matcher())
}

/// Returns one glob for all that any of these matches.
pub(crate) fn any_of(globs: &[String]) -> String {
    match globs {
        [only] => only.clone(),
        several => format!("{{{}}}", several.iter().map(|glob| from_the_top(glob)).collect::<Vec<_>>().join(",")),
    }
}

fn from_the_top(glob: &str) -> String {
    match glob.trim_end_matches('/') {
        path if path.contains('/') => path.trim_start_matches("./").trim_start_matches('/').to_owned(),
        name => format!("**/{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::{any_of, glob_matches};

    #[test]
    fn several_globs_are_joined_into_one() {
        let glob = any_of(&["db/**".to_owned(), "*.{sql,ddl}".to_owned()]);
        let matches = ["db/a/b.py", "a.sql", "x/a.ddl", "x/db/a.py"].map(|path| glob_matches(&glob, &[path]).is_some());
        assert_eq!(matches, [true, true, true, false]);
    }

    #[test]
    fn globs_read_as_in_gitignore() {
        let paths = ["README.md", "shop/tax/vat.py", "shop/fees.py"];
        for (glob, first) in
            [("**", Some(0)), ("*.py", Some(1)), ("shop/*.py", Some(2)), ("./shop/", Some(1)), ("*.rs", None)]
        {
            assert_eq!(glob_matches(glob, &paths), first, "{glob}");
        }
    }
}
