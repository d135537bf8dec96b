//! Taking keys, tokens and passwords out of text before it is stored.
//!
//! `leakguard` knows the providers' formats. The rules here go by context instead, and leave hashes and commit ids
//! alone: a value is a secret because of the name it is given, never because it looks random.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};

pub const MASK: &str = "[redacted]";

static FORMATS: LazyLock<Redactor> = LazyLock::new(|| {
    Redactor::only(&[
        Kind::AwsAccessKey,
        Kind::AzureConnectionString,
        Kind::DiscordToken,
        Kind::GitHubToken,
        Kind::GoogleApiKey,
        Kind::Jwt,
        Kind::OpenAiKey,
        Kind::PrivateKey,
        Kind::SlackToken,
        Kind::StripeKey,
        Kind::TelegramToken,
        Kind::UrlCredentials,
    ])
});

/// Formats that `leakguard` lacks, or knows at one length only. Each is followed by at least 16 more characters.
const PREFIXES: &[&str] = &[
    "glpat-",
    "npm_",
    "hf_",
    "pypi-Ag",
    "xai-",
    "gsk_",
    "SG.",
    "dop_v1_",
    "shpat_",
    "whsec_",
    "ya29.",
    "hvs.",
    "sk-",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "xapp-",
    "GOCSPX-",
    "AIza",
    "lin_api_",
    "AGE-SECRET-KEY-",
    crate::TOKEN_PREFIX,
];
const PASSWORD_NAMES: &[&str] = &["password", "passwd", "passphrase", "_pass", "_pwd"];
const KEY_NAMES: &[&str] =
    &["secret", "token", "apikey", "api_key", "access_key", "secret_key", "private_key", "account_key"];

/// Returns whether `text` holds a key in a format that some provider is known to use.
pub fn has_known_key(text: &str) -> bool {
    let mut words = text.split(|c| !is_word(c));
    FORMATS.find(text).iter().any(|found| found.kind != Kind::UrlCredentials) || words.any(has_key_prefix)
}

/// Where the secrets in `text` are, in no order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = FORMATS.find(text).iter().map(|found| found.start..found.end).collect();
    found.extend(by_context(text));
    found.retain(|range| !text[range.clone()].contains(MASK.trim_matches(['[', ']'])) || range.len() > 40);
    found
}

/// Borrowed if there was nothing to take out.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut found = find(text);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    found.sort_by_key(|range| range.start);
    let (mut clean, mut read) = (String::new(), 0);
    for range in found {
        if range.start >= read {
            clean.extend([&text[read..range.start], MASK]);
        }
        read = read.max(range.end);
    }
    Cow::Owned(clean + &text[read..])
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}

fn has_key_prefix(word: &str) -> bool {
    PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix)).any(|rest| rest.len() >= 16 && is_mixed(rest))
}

fn by_context(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(skipped) = text[at..].find(is_word) {
        let start = at + skipped;
        at = text[start..].find(|c| !is_word(c)).map_or(text.len(), |length| start + length);
        let word = text[start..at].trim_end_matches('.');
        if has_key_prefix(word) {
            found.push(start..start + word.len());
        } else if word == "PRIVATE"
            && text[at..].starts_with(" KEY")
            && text[..start].rsplit("-----").next().is_some_and(|line| line.starts_with("BEGIN"))
        {
            // A key that was cut short has no end line.
            let body =
                text[at..].find(|c: char| !c.is_ascii_alphanumeric() && !c.is_whitespace() && !"+/=-\\".contains(c));
            let end = text[at..].find("-----END").or(body).map_or(text.len(), |length| at + length);
            found.extend((end - at > 40).then_some(start..end));
            at = end;
        } else if let Some(value) = value_after(word, &text[at..]) {
            found.push(at + value.start..at + value.end);
            at += value.end;
        }
    }
    found
}

/// Where in `rest` the secret is that `name` introduces.
fn value_after(name: &str, rest: &str) -> Option<Range<usize>> {
    let name = name.to_ascii_lowercase();
    let (is_flag, name) = (name.starts_with("--"), name.replace('-', "_"));
    let is_password = PASSWORD_NAMES.iter().any(|end| name.ends_with(end));
    let is_scheme = name == "bearer" || name == "basic";
    if !is_password && !is_scheme && !KEY_NAMES.iter().any(|end| name.ends_with(end)) {
        return None;
    }
    let after_name = rest.trim_start_matches(['"', '\'', '\\']).trim_start_matches(' ');
    let sign = ["=>", ":=", "=", ":"].iter().find_map(|sign| after_name.strip_prefix(sign));
    let lead = sign.or(after_name.strip_prefix("is ")).unwrap_or(after_name).trim_start_matches([' ', '\\']);
    let quote = lead.chars().next().filter(|c| "\"'`".contains(*c));
    let lead = &lead[quote.map_or(0, char::len_utf8)..];
    let ends = |c: char| {
        c == '\\' || quote.map_or(c.is_whitespace() || ",;&\"'`".contains(c), |quote| c == quote || c == '\n')
    };
    let value = lead[..lead.find(ends).unwrap_or(lead.len())].trim_end_matches(['.', ')', '}']);

    let is_code = value.starts_with(['$', '<', '[', '{', '%', '*', '=', ':', '/']) || value.contains(['(', '[', '<']);
    let is_path = || {
        value.contains("::")
            || value.split('.').skip(1).any(|part| part.starts_with(char::is_lowercase) && !is_mixed(part))
    };
    // `NAME=value`, `--name value` and a quoted value are how settings are written; the rest may be prose or code.
    let is_setting =
        (sign.is_some() && quote.is_some()) || is_flag || (rest.starts_with('=') && !rest.starts_with("= "));
    let is_word =
        ["true", "false", "none", "null", "password", "string"].contains(&value.to_ascii_lowercase().as_str());
    let is_secret = match (is_password, sign.is_some() || is_flag) {
        _ if is_code || is_word || (quote.is_none() && is_path()) || lead.len() == rest.len() => false,
        (true, _) => value.len() >= 6 && ((is_setting && !is_flag && !value.contains('_')) || is_mixed(value)),
        (false, true) => {
            !value.contains(' ') && ((value.len() >= 8 && is_mixed(value)) || (is_setting && value.len() >= 24))
        }
        // "the token 3e5e25f5…" may name a commit.
        (false, false) => value.len() >= 16 && is_mixed(value) && (is_scheme || !crate::is_hex(value)),
    };
    let start = rest.len() - lead.len();
    is_secret.then_some(start..start + value.len())
}

/// Words and names seldom mix letters with digits, or change case as often as keys do.
fn is_mixed(value: &str) -> bool {
    let turns =
        value.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)) || turns * 5 > value.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_their_surroundings_stay() {
        // Made up, and put together here so that no scanner takes this file for a leak.
        let random = "q7Zp2LmX9vRt4KwB8nYc3HdF6sJg1AeU5oIx";
        let pem = |kind: &str| format!("-----{kind} RSA PRIVATE KEY-----");
        for (before, secret, after) in [
            ("use ", format!("ghp_{random}"), " to push"),
            ("", format!("AKIA{}", "QW3RTY7UIOP2ASDF"), "."),
            ("key ", format!("sk-ant-api03-{random}"), ""),
            ("", format!("glpat-{}", &random[..20]), ", then"),
            ("DB_PASSWORD=", "hunter".to_owned(), " ./run"),
            ("the password is ", "Tr0ub4dor".to_owned(), ", sadly"),
            ("{\"apiKey\": \"", random.to_owned(), "\"}"),
            ("aws_secret_access_key = ", format!("{random}/K7+"), "\n"),
            ("Authorization: Bearer ", random.to_owned(), " gave 401"),
            ("--token ", random.to_owned(), " --verbose"),
            ("postgres://", "shop:s3cr3tpw".to_owned(), "@db/shop"),
            ("", format!("{}\n{random}\n{random}\n{}", pem("BEGIN"), pem("END")), "\nfails"),
        ] {
            let text = format!("{before}{secret}{after}");
            let clean = redact(&text);
            assert_eq!(clean, format!("{before}{MASK}{after}"));
            assert_eq!(redact(&clean), clean);
        }
        assert!(!redact(&format!("{}\n{random}\n{random}", pem("BEGIN"))).contains(random));
    }

    #[test]
    fn code_prose_and_hashes_stay() {
        for text in [
            "fixed in 3e5e25f5a1b2c3d4e5f60718293a4b5c6d7e8f90, sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
            "the token 3e5e25f5a1b2c3d4e5f60718293a4b5c6d7e8f90 commit",
            "password = request.form.password2",
            "token = next_token(lexer); secret: Option<String>; password=None",
            "The password is required, and the token expires. PASSWORD=$DB_PASSWORD",
            "max_token=4096 and Token::Utf8String; npm_config_registry_setting; task-based sk-learn",
            "パスワード password は空",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
