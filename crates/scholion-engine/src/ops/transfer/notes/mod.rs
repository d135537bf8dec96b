//! From a notes file, a rules file or a decision record, in Markdown or plain text, to notes.

mod documents;
mod front_matter;
mod items;
mod markdown;
mod note;
#[cfg(test)]
mod tests;

use scholion_model::text;

pub(crate) use self::documents::beads_line;
use self::front_matter::FrontMatter;
pub(crate) use self::note::{Note, Reading, summary_of, within_limit};

/// A client gives these to every session by itself.
const ALWAYS_LOADED: [&str; 6] =
    ["claude.md", "claude.local.md", "agents.md", "gemini.md", "copilot-instructions.md", ".cursorrules"];

/// `name` is the file's. One that `is_in_folder` was not asked for by itself, and so may be left out.
pub(crate) fn read(text: &str, name: &str, is_in_folder: bool) -> Reading {
    let (name, (front, body)) = (name.to_lowercase(), FrontMatter::split(&normalised(text)));
    let mut globs = front.globs();
    let is_for_all_files = front.get("alwaysapply").is_some_and(|it| it == "true")
        || globs.iter().any(|it| it.chars().all(|c| "*/.".contains(c)));
    if is_in_folder {
        if ["readme.", "index."].iter().any(|start| name.starts_with(start))
            || (name.contains("template") && front.get("id").is_none())
        {
            return Reading::leaving_out("index or template");
        } else if ALWAYS_LOADED.contains(&&*name) || is_for_all_files {
            return Reading::leaving_out("always-loaded file");
        } else if front.get("type").is_some_and(|kind| kind == "user") {
            return Reading::leaving_out("personal note");
        }
    }
    let blocks = markdown::blocks(&body, items::starts_note);
    let has = |keys: [&str; 3]| keys.iter().all(|key| front.get(key).is_some());
    let number = name.trim_start_matches("adr").trim_start_matches(['-', '_']);
    if documents::is_decision_record(&blocks, number.starts_with(char::is_numeric))
        && !has(["name", "description", "type"])
    {
        documents::decision_record(&body, &front, &blocks)
    } else if has(["id", "title", "status"])
        || name.strip_prefix("task-").is_some_and(|rest| rest.starts_with(char::is_numeric) && rest.contains(" - "))
    {
        documents::backlog_task(&front, &blocks)
    } else if has(["name", "description", "type"]) {
        documents::memory(&front, &blocks)
    } else {
        globs.retain(|_| !is_for_all_files);
        Reading { globs, ..items::notes(&blocks) }
    }
}

/// Returns the text with one kind of line ending, of space and of bullet.
fn normalised(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let line = |line: &str| {
        let (rest, indent) =
            (line.trim_start_matches([' ', '\t']), &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
        let bullet = rest
            .strip_prefix(['•', '◦', '▪', '‣', '–'])
            .or_else(|| rest.strip_prefix(['-', '*', '+']).filter(|it| it.starts_with('\t')));
        let rest = bullet
            .filter(|it| it.starts_with([' ', '\t']))
            .map_or(rest.to_owned(), |it| format!("- {}", it.trim_start()));
        format!("{}{}\n", indent.replace('\t', "    "), rest.trim_end())
    };
    text::printable(&text.lines().map(line).collect::<String>())
}
