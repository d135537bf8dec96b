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
    let trimmed = glob.trim_end_matches('/');
    let pattern = if trimmed.contains('/') {
        trimmed.trim_start_matches("./").trim_start_matches('/').to_owned()
    } else {
        format!("**/{trimmed}")
    };
    let bad = |reason: String| {
        Error::bad_input(
            format!("`{}` is not a glob: {reason}", text::one_line(glob)),
            "write it like src/**/*.py, or ** for all files",
        )
    };
    if glob.is_empty() || glob.len() > 1000 {
        return Err(bad("it is empty or too long".to_owned()));
    }
    let built = GlobBuilder::new(&pattern).literal_separator(true).build();
    Ok(built.map_err(|error| bad(error.kind().to_string()))?.compile_matcher())
}

#[cfg(test)]
mod tests {
    use super::glob_matches;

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
