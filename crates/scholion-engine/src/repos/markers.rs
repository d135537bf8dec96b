//! Git's conflict markers in a file.

use crate::repos::files::File;

pub(crate) fn marker_count(file: &File) -> usize {
    marker_lines(file).len()
}

pub(crate) fn marker_lines(file: &File) -> Vec<usize> {
    let is_marker = |line: &str| {
        ["<<<<<<<", ">>>>>>>"]
            .iter()
            .any(|mark| line.strip_prefix(mark).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')))
    };
    let lines = file.text().into_iter().flat_map(str::lines).zip(1..);
    lines.filter(|(line, _)| is_marker(line)).map(|(_, number)| number).collect()
}
