//! From a file's bytes to its documents, within limits that no real manifest comes near.

use std::fmt;

use serde_json::Value;

const MAX_DEPTH: usize = 64;
/// Values in a file, counting each expansion of an alias.
const MAX_VALUES: usize = 2_000_000;
/// Bytes of text in a file, counted likewise.
const MAX_TEXT: usize = 64 << 20;

/// It completes a sentence that starts with the file's name.
#[derive(Debug)]
pub struct Fault {
    document: Option<usize>,
    why: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.document.iter().try_for_each(|number| write!(formatter, ", document {number}"))?;
        write!(formatter, ": {}", self.why)
    }
}

/// Empty documents are left out, and not counted.
pub fn documents(bytes: &[u8]) -> Result<Vec<Value>, Fault> {
    let text = decode(bytes).map_err(|why| Fault { document: None, why })?;
    let text = text.trim_start_matches('\u{feff}');
    // YAML has no form for JSON values that simply follow each other.
    let json: Option<Result<Vec<Value>, _>> = (text.trim_start().starts_with('{')
        && !has_too_many_values(text))
    .then(|| serde_json::Deserializer::from_str(text).into_iter().collect());
    json.and_then(Result::ok).map_or_else(|| yaml(text), Ok)
}

/// Counts without parsing, as each value of JSON follows one of these marks. Marks in strings make the count
/// too high, so the YAML parser, which counts exactly, has the last word.
fn has_too_many_values(json: &str) -> bool {
    json.bytes().filter(|byte| b",:[".contains(byte)).count() > MAX_VALUES
}

fn decode(bytes: &[u8]) -> Result<String, String> {
    let unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes.to_vec()).map_err(|error| {
                let line = bytes
                    .iter()
                    .take(error.utf8_error().valid_up_to())
                    .filter(|&&byte| byte == b'\n')
                    .count();
                format!("line {} is not UTF-8; save the file as UTF-8", line + 1)
            });
        }
    };
    let (pairs, rest) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().map(|&pair| unit(pair)).collect();
    String::from_utf16(&units)
        .ok()
        .filter(|_| rest.is_empty())
        .ok_or("it starts as UTF-16, but is not".to_owned())
}

fn yaml(text: &str) -> Result<Vec<Value>, Fault> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_events: 2 * MAX_VALUES,
            max_total_scalar_bytes: MAX_TEXT,
            max_documents: MAX_VALUES,
            max_aliases: MAX_VALUES,
            max_anchors: MAX_VALUES,
            max_merge_keys: MAX_VALUES,
            enforce_alias_anchor_ratio: false,
        },
        // kubectl reads YAML 1.1.
        legacy_octal_numbers: true,
        emit_comments: false,
        // The lines round a fault may be a Secret's.
        with_snippet: false,
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| Fault {
        document: error.location().map(|at| document_at(text, at.line().try_into().unwrap_or(usize::MAX))),
        why: explain(&error),
    })
}

fn explain(error: &serde_saphyr::Error) -> String {
    let message = error.to_string();
    if !["budget", "limit"].iter().any(|word| message.contains(word)) {
        return message;
    }
    format!(
        "{message}; a file may nest {MAX_DEPTH} deep, and hold {MAX_VALUES} values and {} MiB of text once \
         its aliases are expanded",
        MAX_TEXT >> 20
    )
}

fn document_at(text: &str, line: usize) -> usize {
    let (mut number, mut has_content) = (1, false);
    for line in text.lines().take(line) {
        if line.starts_with("---") {
            number += usize::from(std::mem::take(&mut has_content));
        }
        let content = line.trim_start_matches("---").trim();
        has_content |= !content.is_empty() && !content.starts_with(['#', '%']);
    }
    number
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_that_kubectl_reads_gives_the_same_documents() {
        let plain = "# a\n---\n---\nkind: A\nx: &x {y: 1}\nz: {<<: *x}\n---\n# b\n---\nkind: B\n";
        let utf16 =
            |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{plain}").encode_utf16().flat_map(unit).collect();
        let expected = [json!({"kind": "A", "x": {"y": 1}, "z": {"y": 1}}), json!({"kind": "B"})];
        let spellings: [Vec<u8>; 7] = [
            plain.into(),
            format!("\u{feff}{}", plain.replace('\n', "\r\n")).into(),
            format!("{}{plain}", "# commented out\n".repeat(5000)).into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            format!("{:#}\n{}", expected[0], expected[1]).into(),
            format!("{}\n---\n{}", expected[0], expected[1]).into(),
        ];
        for bytes in spellings {
            assert_eq!(documents(&bytes).unwrap(), expected, "{}", String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn a_fault_names_the_document_and_the_line_but_no_neighbouring_text() {
        let fault =
            documents(b"---\na: 1\n---\n---\npassword: hunter2\nb: 1\nb: 2\n").unwrap_err().to_string();
        assert!(fault.starts_with(", document 2: ") && fault.contains("line 7"), "{fault}");
        assert!(!fault.contains("hunter2"), "{fault}");
        assert!(documents(b"a: 1\nb: \xe9\n").unwrap_err().to_string().contains("line 2 is not UTF-8"));
    }

    #[test]
    fn nesting_and_alias_expansion_are_refused_past_their_limits() {
        let level = |n: usize| format!("l{}: &l{} [{}]\n", n + 1, n + 1, format!("*l{n},").repeat(10));
        let bomb =
            |seed: &str, levels| format!("l0: &l0 {seed}\n{}", (0..levels).map(level).collect::<String>());
        for text in
            [bomb("x", 12), bomb(&"x".repeat(1 << 20), 4), "[".repeat(100_000), "{\"a\":".repeat(100_000)]
        {
            let fault = documents(text.as_bytes()).map(drop).unwrap_err().to_string();
            assert!(fault.contains("a file may nest 64 deep"), "{fault}");
        }
    }

    #[test]
    fn json_is_held_to_the_same_number_of_values() {
        let text = format!("{{\"items\": [{}0]}}", "0,".repeat(MAX_VALUES));
        assert!(documents(text.as_bytes()).map(drop).unwrap_err().to_string().contains("2000000 values"));
    }

    #[test]
    fn ten_thousand_objects_fit_one_file() {
        assert_eq!(documents("kind: Vpc\n---\n".repeat(10_000).as_bytes()).unwrap().len(), 10_000);
    }
}
