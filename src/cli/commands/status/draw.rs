//! The tree, for a terminal and for Mermaid.

use std::collections::BTreeMap;

use super::tree::{Node, Standing};
use crate::{
    api::{Key, State},
    cli::support::{
        output::{Page, Tone, count},
        selection::Selection,
    },
};

pub fn page(nodes: &[Node], selection: &Selection) -> Page {
    let mut children: BTreeMap<Option<&Key>, Vec<&Node>> = BTreeMap::new();
    nodes.iter().for_each(|node| children.entry(node.parent.as_ref()).or_default().push(node));
    let mut rows = vec![(Tone::Strong, ["OBJECT", "ID", "STATE", "DETAIL"].map(str::to_owned).to_vec())];
    // Each with what leads up to its own line, and to the lines below it.
    let mut stack: Vec<(&Node, String, String)> = children
        .get(&None)
        .into_iter()
        .flatten()
        .rev()
        .map(|&root| (root, String::new(), String::new()))
        .collect();
    while let Some((node, lead, indent)) = stack.pop() {
        let Standing { key, state, .. } = &node.standing;
        let (name, id) =
            (format!("{lead}{}", selection.name(key)), node.id.clone().unwrap_or_else(|| "-".to_owned()));
        rows.push((tone(node), vec![name, id, format!("{state:?}"), detail(node, selection)]));
        for (from_last, &child) in children.get(&Some(key)).into_iter().flatten().rev().enumerate() {
            let (branch, trunk) = if from_last == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            stack.push((child, format!("{indent}{branch}"), format!("{indent}{trunk}")));
        }
    }
    let mut page = Page::default();
    if !nodes.is_empty() {
        page.table(rows);
    }
    page.gap();
    let ready = nodes.iter().filter(|node| node.standing.state == State::Ready).count();
    page.line(
        Tone::Strong,
        format!("{ready} of {} {} Ready.", count(nodes.len(), "object"), selection.place()),
    );
    page
}

fn tone(node: &Node) -> Tone {
    match node.standing.state {
        State::Ready if !node.drifted => Tone::Good,
        State::Stalled => Tone::Bad,
        _ => Tone::Notable,
    }
}

fn detail(node: &Node, selection: &Selection) -> String {
    match &node.root_cause {
        Some(cause) => format!("waits for {}, {}", selection.name(&cause.key), why(cause)),
        None if node.standing.state != State::Ready => why(&node.standing),
        None if node.drifted => "has drifted".to_owned(),
        None => String::new(),
    }
}

pub fn why(standing: &Standing) -> String {
    format!("{}: {}", standing.reason, standing.message)
}

pub fn mermaid(nodes: &[Node], selection: &Selection) -> String {
    let numbers: BTreeMap<&Key, usize> = nodes.iter().map(|node| &node.standing.key).zip(0..).collect();
    let mut text = "flowchart LR\n".to_owned();
    for (number, node) in nodes.iter().enumerate() {
        let Standing { key, state, .. } = &node.standing;
        let lines = [Some(selection.name(key)), node.id.clone(), Some(format!("{state:?}"))];
        let label: Vec<String> = lines.iter().flatten().map(|line| literal(line)).collect();
        text += &format!("  n{number}[\"{}\"]\n", label.join("<br>"));
    }
    for (number, node) in nodes.iter().enumerate() {
        for parent in node.refers_to.iter().filter_map(|key| numbers.get(key)) {
            text += &format!("  n{parent} --> n{number}\n");
        }
    }
    text
}

/// Mermaid reads quotes, HTML and Markdown in a label, but shows an entity code as its character.
fn literal(text: &str) -> String {
    let shown = |character: char| match character {
        _ if character.is_ascii_alphanumeric() || " -./".contains(character) => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    };
    text.chars().map(shown).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_cannot_end_itself_or_hold_markup() {
        assert_eq!(super::literal("a\"]<b>\n`#"), "a#34;#93;#60;b#62;#10;#96;#35;");
    }
}
