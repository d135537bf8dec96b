//! Reading JSON Lines as people and programs really write them: any encoding, blank lines, objects spread over
//! several lines, or one array of them all.

use scholion_model::{Error, Result, limits, text};
use serde_json::Value;

/// Visits each object with the number of the line it starts on. An error from `visit` gets that number.
pub(crate) fn read(input: &[u8], mut visit: impl FnMut(usize, Value) -> Result<()>) -> Result<()> {
    const HINT: &str = "give one JSON object on each line; nothing was stored";
    if input.len() > limits::INPUT_BYTES {
        return Err(limits::exceeded("the input", "256 MiB", "split it into several files"));
    }
    let text = text::decode(input).ok_or_else(|| Error::bad_input("the input is not text", HINT))?;
    limits::check_json(&text)?;
    let (mut rest, mut line, mut open_arrays) = (&*text, 1, 0_usize);
    loop {
        // An array is read one element at a time, so that it costs no more memory than lines do.
        let start = rest.find(|c: char| !c.is_whitespace() && !",[]\u{feff}".contains(c)).unwrap_or(rest.len());
        line += rest[..start].matches('\n').count();
        open_arrays =
            (open_arrays + rest[..start].matches('[').count()).saturating_sub(rest[..start].matches(']').count());
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let value = match values.next() {
            None if open_arrays == 0 => return Ok(()),
            None => {
                return Err(Error::bad_input(
                    "the input ends inside an array",
                    "it may have been cut short; nothing was stored",
                ));
            }
            Some(Ok(value @ Value::Object(_))) => value,
            Some(Ok(_)) => return Err(Error::bad_input(format!("line {line}: not a JSON object"), HINT)),
            Some(Err(error)) => {
                let reason = error.to_string();
                let reason = reason.split(" at line ").next().unwrap_or(&reason);
                return Err(Error::bad_input(format!("line {line}: not valid JSON ({reason})"), HINT));
            }
        };
        visit(line, value).map_err(|error| error.at(format!("line {line}")))?;
        line += rest[..values.byte_offset()].matches('\n').count();
        rest = &rest[values.byte_offset()..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(input: &str) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        read(input.as_bytes(), |line, _| {
            found.push(line);
            Ok(())
        })
        .map(|()| found)
    }

    #[test]
    fn objects_are_found_however_they_are_laid_out() {
        assert_eq!(lines("\u{feff}{\"a\": \"[\"}\r\n\r\n{\r\n}\r\n{}"), Ok(vec![1, 3, 5]));
        assert_eq!(lines("[\n {},\n {},\n]\n"), Ok(vec![2, 3]));
    }

    #[test]
    fn faults_name_their_line() {
        assert_eq!(lines("{}\n{\"a\": }").unwrap_err().message, "line 2: not valid JSON (expected value)");
        assert_eq!(lines("{}\n\n7").unwrap_err().message, "line 3: not a JSON object");
        assert_eq!(lines("[{},").unwrap_err().message, "the input ends inside an array");
        assert!(lines(&"[".repeat(65)).unwrap_err().message.contains("64 levels"));
    }
}
