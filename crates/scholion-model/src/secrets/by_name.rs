//! Values that are secrets because of the name that they are given, as in `DB_PASSWORD=…`.
//!
//! Code gives the same names to variables and types, so how a value is written decides whether it is one.

use std::ops::Range;

/// No value is looked at for longer than this, which keeps the whole search linear.
const MOST_BYTES: usize = 2048;
const PASSWORD_NAMES: &[&str] = &["password", "passwd", "passphrase", "_pass", "_pwd"];
const KEY_NAMES: &[&str] = &[
    "secret",
    "apikey",
    "api_key",
    "access_key",
    "secret_key",
    "secretkey",
    "private_key",
    "account_key",
    "access_token",
    "accesstoken",
    "auth_token",
    "authtoken",
    "api_token",
    "refresh_token",
];
/// These stand where a value would, in code and in docs.
const NO_VALUES: &str = "true false none null undefined string boolean number object required optional missing invalid \
    hidden include omitted provided changed example";
/// A value that has one of these only says what belongs there.
const PLACEHOLDERS: [&str; 9] = ["password", "secret", "token", "your", "xxx", "...", "***", "redacted", "apikey"];

#[derive(Clone, Copy, PartialEq)]
enum Name {
    Password,
    Key,
    /// A parser has tokens too.
    Token,
    /// This is `Bearer`, or the like in an `Authorization` header.
    Scheme,
}

#[derive(Clone, Copy, PartialEq)]
enum Written {
    Quoted,
    /// This is `NAME=value`, as in an environment, a URL or a properties file.
    Setting,
    /// This is `name: value` at the start of a line, as in YAML.
    Key,
    /// This is `--name value`.
    Flag,
    /// This is any other assignment, which is most likely code.
    Assigned,
    /// This is "the password is …", or a value with no sign before it.
    Prose,
}

/// Returns where in `rest` the secret is that `name` introduces. `before` is the text up to that name.
pub(super) fn value_after(before: &str, name: &str, rest: &str) -> Option<Range<usize>> {
    let kind = kind_of(before, name)?;
    let rest = &rest[..rest.floor_char_boundary(MOST_BYTES)];
    // In `type="password"` the name is itself a value.
    let after_name = rest.trim_start_matches(['"', '\'', '\\']).trim_start_matches([' ', '\t']);
    let sign = ["=>", ":=", "=", ":"].into_iter().find(|sign| after_name.starts_with(sign));
    if sign.is_none() && rest.starts_with(['"', '\'', '\\']) {
        return None;
    }
    let lead = after_name[sign.map_or(0, str::len)..].trim_start_matches([' ', '\t', '\\']);
    let lead = if sign.is_none() { lead.strip_prefix("is ").unwrap_or(lead) } else { lead };
    let quote = lead.chars().next().filter(|c| "\"'`".contains(*c));
    let lead = &lead[quote.map_or(0, char::len_utf8)..];
    let ends = |c: char| {
        c == '\\' || quote.map_or(c.is_whitespace() || ",;&\"'`".contains(c), |quote| c == quote || c == '\n')
    };
    let value = lead[..lead.find(ends).unwrap_or(lead.len())].trim_end_matches(['.', ')', '}']);

    let line_start = before.trim_end_matches([' ', '\t', '-']);
    let is_argument = line_start.ends_with(['(', ',']) || lead[value.len()..].starts_with([')', ',']);
    let is_in_capitals = !name.contains(char::is_lowercase);
    let written = match sign {
        Some(_) if quote.is_some() => Written::Quoted,
        Some("=") if !rest.starts_with("= ") && rest.starts_with('=') && (is_in_capitals || !is_argument) => {
            Written::Setting
        }
        Some(":") if !is_argument && !lead[value.len()..].starts_with(';') && is_yaml_key(line_start, name) => {
            Written::Key
        }
        _ if name.starts_with("--") => Written::Flag,
        Some(_) => Written::Assigned,
        None => Written::Prose,
    };
    let start = rest.len() - lead.len();
    (start > 0 && !is_code(value, written) && is_secret(kind, written, is_in_capitals, value))
        .then_some(start..start + value.len())
}

fn kind_of(before: &str, name: &str) -> Option<Name> {
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(32))..].to_ascii_lowercase().replace('-', "_");
    let header = || before.trim_end_matches([' ', '"', '\'', ':', '=', ',']);
    let is_in_header =
        || header().get(header().len().saturating_sub(13)..).is_some_and(|it| it.eq_ignore_ascii_case("authorization"));
    let ends_in = |names: &[&str]| names.iter().any(|end| name.ends_with(end));
    match name.as_str() {
        "bearer" | "basic" | "token" | "apikey" | "key" | "bot" if is_in_header() => Some(Name::Scheme),
        _ if ends_in(PASSWORD_NAMES) => Some(Name::Password),
        _ if ends_in(KEY_NAMES) => Some(Name::Key),
        _ => (ends_in(&["token"]) || matches!(&*name, "bearer" | "basic" | "authorization")).then_some(Name::Token),
    }
}

/// `Password: …` with a capital starts a sentence or a prompt.
fn is_yaml_key(line_start: &str, name: &str) -> bool {
    (line_start.is_empty() || line_start.ends_with('\n'))
        && (!name.starts_with(char::is_uppercase) || !name.contains(char::is_lowercase))
}

fn is_code(value: &str, written: Written) -> bool {
    let in_lower_case = value.to_ascii_lowercase();
    let is_member = value.contains("::")
        || value.split('.').skip(1).any(|part| !is_random(part) && part.starts_with(char::is_alphabetic));
    let is_expression = value.contains(['(', '[', '<']) || is_member || value.contains("->");
    value.starts_with(['$', '<', '[', '{', '%', '*', '=', ':', '/', '~'])
        || value.contains("${")
        || value.contains("#{")
        || value.contains("{{")
        || (written != Written::Quoted && (is_expression || value.starts_with(['@', '!', '#', '|', '>'])))
        || NO_VALUES.split(' ').any(|word| word == in_lower_case)
        || (PLACEHOLDERS.iter().any(|word| in_lower_case.contains(word)) && !is_random(value))
}

fn is_secret(name: Name, written: Written, is_name_in_capitals: bool, value: &str) -> bool {
    let length = value.len();
    if length < if name == Name::Password { 6 } else { 8 } {
        return false;
    }
    let is_one_word = !value.contains(char::is_whitespace);
    // A setting may name the variable that holds the value.
    let is_variable = value.contains('_') && value.chars().all(|c| c == '_' || c.is_ascii_uppercase());
    match (name, written) {
        (Name::Scheme, _) => is_one_word && !is_variable && (is_mixed(value) || length >= 20),
        // "the token 3e5e25f5…" may name a commit.
        (Name::Key | Name::Token, Written::Prose) => length >= 16 && is_random(value) && !crate::is_hex(value),
        (Name::Token, Written::Quoted | Written::Setting) => {
            is_one_word && (is_random(value) || (length >= 24 && !is_identifier(value)))
        }
        (Name::Password, Written::Quoted) if !is_one_word => {
            let is_phrase = length >= 20 && value.chars().all(|c| c == ' ' || c.is_ascii_lowercase());
            is_phrase
                || (value.split(' ').count() <= 3 && value.split(' ').any(|word| word.len() >= 5 && is_random(word)))
        }
        (Name::Password | Name::Key, Written::Quoted) => is_one_word && !is_variable && value.is_ascii(),
        (Name::Password | Name::Key, Written::Setting) => {
            !is_variable && (is_name_in_capitals || !is_identifier(value))
        }
        // A word with a capital is a type, as in `password: Password`.
        (Name::Password | Name::Key, Written::Key) => {
            is_random(value)
                || (!is_identifier(value) && value.starts_with(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit()))
        }
        _ => is_one_word && is_random(value),
    }
}

/// Words and names seldom mix letters with digits, or change case as often as keys do.
pub(super) fn is_mixed(value: &str) -> bool {
    let turns =
        value.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)) || turns * 5 > value.len()
}

fn is_random(value: &str) -> bool {
    is_mixed(value) && !is_identifier(value)
}

/// Recognises words that are joined as a programmer joins them, as in `sha256Digest` or `stage1_result`.
fn is_identifier(value: &str) -> bool {
    let bytes = value.as_bytes();
    let starts_word = |pair: &&[u8]| {
        pair[1].is_ascii_alphabetic()
            && (!pair[0].is_ascii_alphabetic() || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()))
    };
    let is_joined = bytes.contains(&b'_')
        || bytes.windows(2).any(|pair| !pair[0].is_ascii_uppercase() && pair[1].is_ascii_uppercase());
    let (words, letters) =
        (1 + bytes.windows(2).filter(starts_word).count(), bytes.iter().filter(|it| it.is_ascii_alphabetic()).count());
    let digits_in_a_row = value.split(|c: char| !c.is_ascii_digit()).map(str::len).max().unwrap_or(0);
    is_joined
        && letters >= 4 * words
        && digits_in_a_row <= 3
        && bytes.iter().all(|it| it.is_ascii_alphanumeric() || *it == b'_')
}

/// Returns where the login is in the `rest` of a URL after its `://`. A password may hold any sign, even `/` or `#`.
pub(super) fn login_in_url(rest: &str) -> Option<Range<usize>> {
    let rest = &rest[..rest.floor_char_boundary(MOST_BYTES / 8)];
    let url = rest.split(|c: char| c.is_whitespace() || "\"'`<>".contains(c)).next()?;
    let (login, _) = url.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    // This is a host's port, and then a path that has an `@` in it.
    let is_port = password.split_once(['/', '?']).is_some_and(|(port, _)| port.chars().all(|c| c.is_ascii_digit()));
    (!user.contains(['/', '[']) && !is_port && is_password(password)).then_some(0..login.len())
}

/// Returns where the password is in the `rest` of a command after `-u`, as in `curl -u user:password`.
pub(super) fn password_after_user(rest: &str) -> Option<Range<usize>> {
    let rest = &rest[..rest.floor_char_boundary(MOST_BYTES / 8)];
    let login = rest.strip_prefix([' ', '='])?.trim_start_matches(['"', '\'']);
    let (user, password) = login.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next()?.split_once(':')?;
    // Docker takes a user and a group in the same way.
    let is_group = user == password || password.chars().all(|c| c.is_ascii_digit());
    let start = rest.len() - login.len() + user.len() + 1;
    (password.len() >= 6 && !is_group && !user.contains('$') && is_password(password))
        .then_some(start..start + password.len())
}

fn is_password(value: &str) -> bool {
    let is_stand_in = ["password", "pass", "pwd", "secret", "token"].contains(&value.to_ascii_lowercase().as_str());
    !value.is_empty() && !is_stand_in && !value.starts_with(['$', '{', '%', '*', '[', '/']) && !value.starts_with("#{")
}
