//! The ways that languages spell a member in their docs and stack traces, each turned into `Type.member`.

/// These parts of a name say how the compiler laid the code out, and the source does not have them.
const GENERATED_PARTS: [&str; 4] = ["prototype", "Companion", "{{closure}}", "{closure}"];

/// Returns the names that `typed` may stand for. The first is `typed` itself, since a heading or a key may hold any sign.
pub(crate) fn spellings(typed: &str) -> Vec<String> {
    let parts = parts(typed);
    let mut found =
        vec![typed.to_owned(), typed.trim_end_matches("()").replace("::", ".").replace('#', "."), parts.join(".")];
    if typed.contains("operator") {
        found.insert(1, typed.replace("::", ".").replace(' ', ""));
    }
    if let Some((last, owners)) = parts.split_last() {
        let with_last = |last: &str| [owners, &[last.to_owned()]].concat().join(".");
        // A JavaScript member may be private. A Ruby writer, a C# accessor and a Rust macro each add to a name.
        found.push(with_last(&format!("#{last}")));
        found.push(with_last(last.trim_end_matches(['=', '!']).trim_start_matches("get_").trim_start_matches("set_")));
        if let Some(owner) = owners.last().filter(|_| matches!(&**last, "init" | "ctor" | "new")) {
            found.extend([owner, "constructor", "initialize"].map(with_last));
        }
    }
    found.dedup();
    found
}

fn parts(typed: &str) -> Vec<String> {
    // Rust writes `<Cart as Due>::due`, and Go `(*Cart).Due`.
    let typed = match typed.strip_prefix('<').and_then(|rest| rest.split_once(" as ")).zip(typed.rsplit_once(">::")) {
        Some(((owner, _), (_, member))) => format!("{owner}::{member}"),
        None => typed.replace("(*", "(").replace("<init>", "init"),
    };
    let (mut plain, mut depth) = (String::new(), 0_usize);
    for c in typed.replace("->", ".").chars() {
        match c {
            '(' if depth == 0 && !plain.is_empty() && !plain.ends_with('.') => break,
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            '(' | ')' | '&' => {}
            _ if depth == 0 => plain.push(c),
            _ => {}
        }
    }
    let is_number = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    // Java numbers a class that has no name, and Go a function. C# counts type parameters after a backtick.
    let is_generated = |part: &&str| GENERATED_PARTS.contains(part) || is_number(part.trim_start_matches("func"));
    let parts =
        plain.split(['.', ':', '#', '\\', '/', '$', '+']).map(|part| part.split('`').next().unwrap_or(part).trim());
    parts.filter(|part| !part.is_empty() && !is_generated(part)).map(str::to_owned).collect()
}

/// Returns the words of each parameter in the first brackets that follow a name, without any package before a type.
pub(crate) fn parameters(text: &str) -> Option<Vec<Vec<&str>>> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (open, _) = text.match_indices('(').find(|(at, _)| text[..*at].ends_with(|c| is_in_word(c) || c == '>'))?;
    let (mut found, mut depth, mut start) = (Vec::new(), 0, open + 1);
    // Swift lists its labels with no commas, as in `due(for:in:)`.
    let separator = if text.ends_with(":)") { ':' } else { ',' };
    for (at, c) in text.char_indices().skip_while(|(at, _)| *at < open) {
        let is_arrow = text[..at].ends_with(['-', '=']);
        depth += i32::from("(<[".contains(c)) - i32::from(")]".contains(c) || (c == '>' && !is_arrow));
        if depth == 0 || (depth == 1 && c == separator) {
            let words = text[start..at].split(|c| !is_in_word(c) && c != '.');
            let words: Vec<&str> = words.filter_map(|word| word.rsplit('.').find(|part| !part.is_empty())).collect();
            found.extend((!words.is_empty()).then_some(words));
            start = at + 1;
        }
        if depth == 0 {
            return Some(found);
        }
    }
    None
}
