//! Records given on the line of `submit`.

use scholion_model::{Error, Kind, Result, text};

use crate::records::draft::NewRecord;

/// `KIND: SUMMARY @ ANCHOR`, where the anchor is optional and may be several, separated by commas or more ` @ `.
pub(crate) fn parse_inline(typed: &str) -> Result<NewRecord> {
    let (kind, mut summary) = typed.split_once(':').filter(|(kind, _)| Kind::parse(kind).is_ok()).ok_or_else(|| {
        let message = format!("`{}` does not start with a kind", text::cut_at_word(&text::one_line(typed), 60));
        Error::bad_input(message, "write it as \"decision: WHY @ path:Symbol\"; the kind may also be attempt or note")
    })?;
    // An `@` in a sentence, as in "retries @ 5 per second", is no anchor.
    let is_path = |anchor: &str| {
        let first = anchor.split_whitespace().next().unwrap_or("");
        let is_file = |name: &str| name.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
        let name = anchor.split(':').next().unwrap_or("");
        (first == anchor.trim() && (first.contains('/') || first.ends_with("file")))
            || is_file(name.rsplit(['/', ' ']).next().unwrap_or(""))
    };
    let mut anchors = Vec::new();
    while let Some((before, list)) =
        summary.rsplit_once(" @ ").filter(|(_, list)| list.split(',').all(|anchor| is_path(anchor.trim())))
    {
        anchors.splice(0..0, list.split(',').map(|anchor| anchor.trim().to_owned()));
        summary = before;
    }
    Ok(NewRecord { kind: kind.to_owned(), summary: summary.trim().to_owned(), anchors, ..NewRecord::default() })
}

#[cfg(test)]
mod tests {
    use super::parse_inline;

    #[test]
    fn inline_records() {
        for (typed, summary, anchors) in [
            ("decision: Waive: always @ shop/fees.py:Cart::total", "Waive: always", &["shop/fees.py:Cart::total"][..]),
            ("Note:mail a@b.c @ my docs/a.md, Makefile @ src/", "mail a@b.c", &["my docs/a.md", "Makefile", "src/"]),
            ("attempt: retries @ 5 per second", "retries @ 5 per second", &[]),
            ("attempt: fails @ 49.99 @ a.py", "fails @ 49.99", &["a.py"]),
        ] {
            let record = parse_inline(typed).unwrap();
            assert_eq!(
                (record.summary.as_str(), record.anchors),
                (summary, anchors.iter().map(|a| (*a).to_owned()).collect())
            );
        }
        assert!(parse_inline("because: so").is_err() && parse_inline("").is_err());
    }
}
