//! Printing. Whatever came from AWS or a manifest stays text: it can move no cursor and open no markup.

use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Yaml,
}

impl Format {
    pub fn print(self, data: &impl Serialize, page: impl FnOnce() -> Page) -> anyhow::Result<()> {
        match self {
            Self::Text => page().print(),
            Self::Json => print(&json(data)?),
            Self::Yaml => print(&yaml(data)?),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Good,
    Notable,
    Bad,
}

#[derive(Default)]
pub struct Page {
    lines: Vec<(Tone, String)>,
}

impl Page {
    pub fn line(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.lines.push((tone, harmless(text.as_ref().trim_end())));
    }

    /// An empty line, unless the page is empty or ends in one.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|(_, text)| !text.is_empty()) {
            self.line(Tone::Plain, "");
        }
    }

    /// Columns as kubectl prints them. The first row is the heading.
    pub fn table(&mut self, rows: impl IntoIterator<Item = (Tone, Vec<String>)>) {
        let (mut table, mut tones) = (comfy_table::Table::new(), Vec::new());
        table.load_style(comfy_table::presets::NOTHING);
        for (tone, cells) in rows {
            tones.push(tone);
            table.add_row(cells.iter().map(|cell| harmless(cell)));
        }
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 3)));
        tones.into_iter().zip(table.lines()).for_each(|(tone, line)| self.line(tone, line));
    }

    pub fn print(&self) -> anyhow::Result<()> {
        let coloured = io::stdout().is_terminal() && colour_is_welcome();
        let line = |(tone, text): &(Tone, String)| {
            let style = if coloured { tone.style() } else { Style::new() };
            format!("{style}{text}{style:#}\n")
        };
        print(&self.lines.iter().map(line).collect::<String>())
    }

    /// A code block that no line of it can close.
    pub fn fenced(&self, language: &str) -> String {
        let text: String = self.lines.iter().map(|(_, text)| format!("{text}\n")).collect();
        let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
        let fence = "`".repeat(longest.max(2) + 1);
        format!("{fence}{language}\n{text}{fence}\n")
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Notable => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }
}

pub fn colour_is_welcome() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// To standard output. A reader that has had enough, as `head` does, is no error.
pub fn print(text: &str) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// To standard error, where a failure to print has nowhere left to be reported.
pub fn note(text: &str) {
    for line in text.split('\n') {
        let _ = writeln!(io::stderr(), "{}", harmless(line));
    }
}

pub fn json(data: &impl Serialize) -> anyhow::Result<String> {
    // serde escapes only the first 32 control characters. The others can only stand in strings.
    let escape = |character: char| match character {
        '\n' => character.to_string(),
        _ if is_harmful(character) => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    Ok(serde_json::to_string_pretty(data)?.chars().map(escape).collect::<String>() + "\n")
}

/// Only double quotes can hold an escape, so a document with a character that needs one is written as
/// JSON, which is YAML too.
pub fn yaml(data: &impl Serialize) -> anyhow::Result<String> {
    let text = serde_saphyr::to_string(&serde_json::to_value(data)?)?;
    if text.chars().any(|character| character != '\n' && is_harmful(character)) {
        json(data)
    } else {
        Ok(text)
    }
}

pub fn harmless(text: &str) -> String {
    let shown = |character: char| match character {
        _ if is_harmful(character) => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(shown).collect()
}

/// Control characters, line separators, and those that turn the direction of writing.
fn is_harmful(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_steer_a_terminal_or_close_a_code_block() {
        let mut page = Page::default();
        page.line(Tone::Plain, "é\u{1b}[2J\u{9b}\u{202e}\n````");
        assert_eq!(page.fenced("diff"), "`````diff\né\\u{1b}[2J\\u{9b}\\u{202e}\\n````\n`````\n");
        assert_eq!(yaml(&"a\u{202e}").unwrap(), "\"a\\u202e\"\n");
        assert_eq!(json(&"\u{9b}\n").unwrap(), "\"\\u009b\\n\"\n");
    }
}
