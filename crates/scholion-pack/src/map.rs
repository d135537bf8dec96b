//! The Map section: the folders that matter to the goal with their files, then the rest of the top level.

use std::collections::BTreeMap;

use scholion_code::has_symbols;
use scholion_model::text;

use crate::rank::PathRole;
use crate::tokens::count_tokens;

const OPENED_FOLDERS: usize = 2;

/// One line of at most `limit` tokens. `paths` is sorted, and `likely` is best first.
pub(crate) fn line(paths: &[&str], likely: &[&str], limit: usize) -> Option<String> {
    let mut folders: Vec<&str> = Vec::new();
    for folder in likely.iter().map(|path| split(path).0) {
        if folders.len() < OPENED_FOLDERS && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    let mut top_level: Vec<&str> = paths.iter().filter_map(|path| path.find('/').map(|at| &path[..=at])).collect();
    top_level.dedup();
    top_level.retain(|folder| !folder.starts_with('.'));
    if folders.is_empty() {
        // With no goal, the folders with the most product code show best where it is.
        let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
        for path in paths.iter().filter(|path| PathRole::of(path) == PathRole::Product && has_symbols(path)) {
            *sizes.entry(split(path).0).or_default() += 1;
        }
        let mut fullest: Vec<(&str, usize)> =
            sizes.into_iter().filter(|(folder, _)| !folder.is_empty() && !folder.starts_with('.')).collect();
        fullest.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
        folders.extend(fullest.into_iter().map(|(folder, _)| folder).take(OPENED_FOLDERS).chain([""]));
    }
    top_level.retain(|folder| !folders.contains(folder));

    let mut groups: Vec<(String, Vec<&str>)> =
        folders.iter().map(|folder| (label(folder), entries(paths, likely, folder))).collect();
    groups.push((String::new(), top_level));
    groups.retain(|(_, names)| !names.is_empty());
    // Each round shows one more name of every group, so no group crowds out the others.
    let mut shown = vec![0; groups.len()];
    let mut best = None;
    for round in 0..groups.iter().map(|(_, names)| names.len()).max()?.min(100) {
        for at in (0..groups.len()).filter(|&at| round < groups[at].1.len()) {
            shown[at] += 1;
            let line = render(&groups, &shown);
            if count_tokens(&line) > limit {
                return best;
            }
            best = Some(line);
        }
    }
    best
}

fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |at| at + 1))
}

fn label(folder: &str) -> String {
    format!("{}: ", if folder.is_empty() { "./" } else { folder })
}

/// What is directly in `folder`, the likeliest first.
fn entries<'a>(paths: &[&'a str], likely: &[&'a str], folder: &str) -> Vec<&'a str> {
    let inside =
        paths[paths.partition_point(|path| *path < folder)..].iter().map_while(|path| path.strip_prefix(folder));
    let mut names: Vec<&str> = inside.map(|rest| rest.find('/').map_or(rest, |at| &rest[..=at])).collect();
    names.dedup();
    // The top level's folders have a group of their own.
    names.retain(|name| !(name.starts_with('.') || (folder.is_empty() && name.ends_with('/'))));
    names
        .sort_by_cached_key(|name| likely.iter().position(|path| split(path) == (folder, *name)).unwrap_or(usize::MAX));
    names
}

fn render(groups: &[(String, Vec<&str>)], shown: &[usize]) -> String {
    let group = |((label, names), &count): (&(String, Vec<&str>), &usize)| {
        let more = if count < names.len() { format!(" +{}", names.len() - count) } else { String::new() };
        (count > 0).then(|| format!("{label}{}{more}", names[..count].join(" ")))
    };
    let line = text::one_line(&groups.iter().zip(shown).filter_map(group).collect::<Vec<_>>().join(" · "));
    format!("{}{line}\n", if line.starts_with(['#', '-', '`', '>']) { "./" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn likely_files_come_first_and_the_rest_are_counted() {
        let paths = [".ci/run", "README.md", "shop/cart.py", "shop/fees.py", "shop/invoice.py", "tests/test_fees.py"];
        assert_eq!(line(&paths, &["shop/fees.py"], 50).unwrap(), "shop/: fees.py cart.py invoice.py · tests/\n");
        assert_eq!(line(&paths, &["shop/fees.py"], 10).unwrap(), "shop/: fees.py +2 · tests/\n");
        assert_eq!(line(&paths, &[], 50).unwrap(), "shop/: cart.py fees.py invoice.py · ./: README.md · tests/\n");
    }
}
