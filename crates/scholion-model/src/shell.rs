//! Splitting a shell script into its commands. Nothing is run or expanded.

/// Stands for `>` outside quotes.
pub const WRITE: &str = "\u{1}";

/// Splits at the operators that are outside quotes, and drops the text of here-documents.
pub fn simple_commands(script: &str) -> Vec<String> {
    let (mut commands, mut current) = (Vec::new(), String::new());
    let (mut rest, mut quote, mut here_end) = (script, None, None);
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match (quote, c) {
            (None | Some('"'), '\\') => {
                let escaped = rest.chars().next().map_or("", |next| &rest[..next.len_utf8()]);
                current.extend(["\\", escaped]);
                rest = &rest[escaped.len()..];
            }
            (Some(open), _) => (quote, _) = ((c != open).then_some(open), current.push(c)),
            (None, '\'' | '"') => (quote, _) = (Some(c), current.push(c)),
            (None, '<') if let Some(after) = rest.strip_prefix('<') => {
                let after = after.trim_start_matches(['-', '<', ' ']);
                let (word, after) = after.split_at(after.find([' ', '\n']).unwrap_or(after.len()));
                (here_end, rest) = ((!rest.starts_with("<<")).then(|| word.trim_matches(['\'', '"'])), after);
            }
            (None, '<') => current.push(' '),
            (None, '>') if rest.starts_with('&') => rest = rest[1..].trim_start_matches(|c: char| c.is_ascii_digit()),
            (None, '>') => (rest, _) = (rest.trim_start_matches('>'), current.extend([" ", WRITE, " "])),
            (None, '&') if rest.starts_with('>') => {}
            (None, ';' | '&' | '|' | '(' | ')' | '`' | '\n') => {
                commands.push(std::mem::take(&mut current));
                if let Some(end) = here_end.take_if(|_| c == '\n') {
                    let text: usize =
                        rest.split_inclusive('\n').take_while(|line| line.trim() != end).map(str::len).sum();
                    rest = rest[text..].split_once('\n').map_or("", |(_, after)| after);
                }
            }
            (None, _) => current.push(c),
        }
    }
    commands.push(current);
    commands
}
