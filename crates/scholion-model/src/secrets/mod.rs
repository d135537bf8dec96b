//! Taking keys, tokens and passwords out of text before it is stored.
//!
//! `leakguard` knows the providers' formats. The rules here go by context instead, and leave hashes and commit ids
//! alone: a value is a secret because of the name it is given, never because it looks random.

mod by_name;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};

use self::by_name::{is_mixed, login_in_url, password_after_user, value_after};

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
/// No private key is longer than this.
const LONGEST_KEY_BYTES: usize = 16 << 10;

/// Returns whether `text` holds a key in a format that some provider is known to use.
pub fn has_known_key(text: &str) -> bool {
    let mut words = text.split(|c| !is_word(c));
    !FORMATS.find(text).is_empty() || words.any(has_key_prefix)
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
        } else if word == "PRIVATE" && text[at..].starts_with(" KEY") && is_after_begin(&text[..start]) {
            // A key that was cut short has no end line.
            let rest = &text[at..text.floor_char_boundary(at + LONGEST_KEY_BYTES)];
            let body = rest.find(|c: char| !c.is_ascii_alphanumeric() && !c.is_whitespace() && !"+/=-\\".contains(c));
            let end = at + rest.find("-----END").or(body).unwrap_or(rest.len());
            found.extend((end - at > 40).then_some(start..end));
            at = end;
        } else if let Some(secret) =
            secret_after(&text[text.floor_char_boundary(start.saturating_sub(64))..start], word, &text[at..])
        {
            found.push(at + secret.start..at + secret.end);
            at += secret.end;
        }
    }
    found
}

fn is_after_begin(before: &str) -> bool {
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(32))..];
    near.rsplit("-----").next().is_some_and(|line| line.starts_with("BEGIN"))
}

/// Returns where in `rest` the secret is that `word` introduces. `before` is the text just before that word.
fn secret_after(before: &str, word: &str, rest: &str) -> Option<Range<usize>> {
    match rest.strip_prefix("://") {
        Some(url) => login_in_url(url).map(|login| login.start + 3..login.end + 3),
        None if word == "-u" || word == "--user" => password_after_user(rest),
        None => value_after(before, word, rest),
    }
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
            ("redis://", ":Kd93/x#q+7w@Z".to_owned(), "@cache:6379 is down"),
            ("{\"password\": \"", "river_stone_lamp".to_owned(), "\"}"),
            ("{\"db_password\": \"", "hunter2 pass".to_owned(), "\"}"),
            ("'client_secret': '", "wintergardenkey".to_owned(), "'"),
            ("db:\n  password: ", "orangebicycle".to_owned(), "\n  port: 5"),
            ("Authorization: Token ", "9f3c1a7be2d04c58a6b1e0f7d2c94a35".to_owned(), ""),
            ("{\"Authorization\": \"Basic ", "c2hvcDpwYTU1".to_owned(), "\"}"),
            ("curl -u shop:", "Tz4kWq81nB".to_owned(), " https://api.example.com"),
            ("https://api.example.com/?api_key=", "plumtree4812".to_owned(), "&page=2"),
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
            "connect(user=user, password=secret); login(password=newPassword); first_pass = stage1_result",
            "token: Base64Token\npassword: String\nconst secret = sha256Digest; eos_token = tokenizer_v2_eos",
            "<input type=\"password\" autocomplete=\"current-password\"> {\"password\": \"Password is required\"}",
            "https://example.com:8080/@scope/name postgres://shop:${DB_PASSWORD}@db docker run -u 1000:1000",
            "Authorization: Bearer <token>\napi_key: YOUR_API_KEY\npassword: !secret db",
            "パスワード password は空",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
