//! Code in a file whose name does not give its language: a component, a script or a notebook.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::languages::{self, Language, extension};

pub(super) fn is_component(path: &str) -> bool {
    matches!(extension(path).as_str(), "vue" | "svelte")
}

/// Returns the language of a component's script blocks, and its text with all else turned to spaces.
pub(super) fn script_blocks(text: &str) -> Option<(&'static Language, String)> {
    let blank = |part: &str| part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>();
    let (mut kept, mut extension) = (String::new(), "js");
    while let Some(start) = text[kept.len()..].find("<script").map(|at| kept.len() + at) {
        // An attribute such as `generic="T extends Map<K, V>"` may hold the sign that ends a tag.
        let mut is_quoted = false;
        let ends_tag = |c: char| {
            is_quoted ^= c == '"';
            c == '>' && !is_quoted
        };
        let Some(inside) = text[start..].find(ends_tag).map(|at| start + at + 1) else { break };
        let tag = text[start..inside].replace(['"', '\''], "");
        extension = ["tsx", "ts"].into_iter().find(|it| tag.contains(&format!("lang={it}"))).unwrap_or(extension);
        let end = text[inside..].find("</script").map_or(text.len(), |at| inside + at);
        kept += &blank(&text[kept.len()..inside]);
        kept += if tag.ends_with("/>") { "" } else { &text[inside..end] };
    }
    kept += &blank(&text[kept.len()..]);
    Some((languages::with_extension(extension)?, kept))
}

/// Returns the language that a first line such as `#!/usr/bin/env python3` names.
pub(super) fn of_shebang(text: &str) -> Option<&'static Language> {
    let extension = |word: &str| match word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "pypy" | "uv" => Some("py"),
        "sh" | "bash" | "dash" | "ksh" | "zsh" => Some("sh"),
        "node" | "nodejs" => Some("js"),
        "deno" | "bun" | "tsx" | "ts-node" => Some("ts"),
        "ruby" => Some("rb"),
        "php" => Some("php"),
        _ => None,
    };
    let first_line = text.strip_prefix("#!")?.lines().next()?;
    languages::with_extension(first_line.split([' ', '\t', '/']).find_map(extension)?)
}

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    #[serde(borrow)]
    source: &'a RawValue,
}

/// Returns a notebook's code cells as one script, and for each line of that the notebook's line that holds it.
pub(super) fn notebook_code(text: &str) -> Option<(String, Vec<u32>)> {
    let (mut code, mut lines, mut counted, mut line) = (String::new(), Vec::new(), 0, 1);
    for cell in serde_json::from_str::<Notebook<'_>>(text).ok()?.cells.iter().filter(|cell| cell.cell_type == "code") {
        let strings = serde_json::from_str::<Vec<&RawValue>>(cell.source.get()).unwrap_or_else(|_| vec![cell.source]);
        for string in strings {
            // A raw value is a slice of the notebook's text.
            let start = string.get().as_ptr() as usize - text.as_ptr() as usize;
            line += text.get(counted..start)?.matches('\n').count() as u32;
            counted = start;
            for written in serde_json::from_str::<String>(string.get()).ok()?.lines() {
                // These start a command for the notebook itself, which is not Python.
                let is_command = written.trim_start().starts_with(['%', '!']);
                code.extend([if is_command { "" } else { written }, "\n"]);
                lines.push(line);
            }
        }
    }
    Some((code, lines))
}
