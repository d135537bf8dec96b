//! What a file is for, going by its path.

use crate::Goal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathRole {
    Product,
    Test,
    /// Examples, benchmarks and scripts.
    Example,
    Docs,
    /// Vendored or generated.
    Foreign,
}

impl PathRole {
    pub const ALL: [Self; 5] = [Self::Product, Self::Test, Self::Example, Self::Docs, Self::Foreign];

    pub fn of(path: &str) -> Self {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_test = |word: &str| matches!(word, "test" | "tests" | "spec" | "Test" | "Tests");
        let by_folder = |folder: &str| match folder {
            "vendor" | "vendored" | "_vendor" | "third_party" | "node_modules" | "dist" | "generated" => {
                Some(Self::Foreign)
            }
            "example" | "examples" | "samples" | "bench" | "benches" | "benchmark" | "benchmarks" | "scripts" => {
                Some(Self::Example)
            }
            "doc" | "docs" => Some(Self::Docs),
            "testing" | "testdata" | "fixtures" | "fuzz" => Some(Self::Test),
            _ => folder.split(['-', '_', '.']).any(is_test).then_some(Self::Test),
        };
        let has_test_name = stem.starts_with("test_")
            || stem == "conftest"
            || stem.split('.').skip(1).any(|part| part.starts_with("test") || part == "spec")
            || stem.rsplit('_').next().is_some_and(|end| is_test(end) && stem != "spec")
            || stem.ends_with("Test")
            || stem.ends_with("Tests");
        if let Some(role) = folders.split('/').find_map(by_folder) {
            role
        } else if has_test_name {
            Self::Test
        } else if [".min", ".pb", "_pb2", ".generated"].iter().any(|end| stem.ends_with(end)) {
            Self::Foreign
        } else if matches!(extension, "md" | "mdx" | "markdown" | "rst" | "txt") {
            Self::Docs
        } else {
            Self::Product
        }
    }

    /// Whether the goal's first line is about files of this kind, so that they are not ranked down.
    pub fn is_wanted_by(self, goal: &Goal) -> bool {
        match self {
            Self::Product => true,
            Self::Test => goal.title_has(&["test", "tests", "spec", "specs", "flaky", "fixture", "fixtures", "fuzz"]),
            Self::Example => {
                goal.title_has(&["example", "examples", "benchmark", "benchmarks", "bench", "script", "scripts"])
            }
            Self::Docs => goal.title_has(&["docs", "documentation", "document", "readme", "changelog", "guide"]),
            Self::Foreign => goal.title_has(&["vendor", "vendored"]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::PathRole::{self, *};

    #[test]
    fn roles() {
        for (path, role) in [
            ("src/latest.py", Product),
            ("src/contest/spec.rs", Product),
            ("cart_test.go", Test),
            ("src/cart.test.ts", Test),
            ("src/__tests__/cart.js", Test),
            ("src/CartTest.java", Test),
            ("examples/tests/a.rs", Example),
            ("README.md", Docs),
            ("api/cart.pb.go", Foreign),
        ] {
            assert_eq!(PathRole::of(path), role, "{path}");
        }
    }
}
