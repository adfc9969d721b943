//! A page of headings, paragraphs and tables, laid out for a terminal, as Markdown or as HTML.

use anstyle::Style;
use maud::html;

use crate::markup::{Markup, WIDTH, escape, printable, prose};
use crate::table::Table;

#[derive(Clone, Debug)]
enum Block {
    Heading(String),
    Conclusion(Vec<String>),
    Paragraph(String),
    Item(String),
    Detail(String),
    Code(Vec<String>),
    Table(Table),
}

/// Text for people, in blocks. Whatever it is given stays text in either markup.
#[derive(Clone, Debug, Default)]
pub struct Page(Vec<Block>);

impl Page {
    /// Adds a heading.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading(text.into()));
    }

    /// Adds what the result comes to: the verdict, and then the sentences that go with it.
    pub fn conclusion(&mut self, sentences: Vec<String>) {
        self.0.push(Block::Conclusion(sentences));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.0.push(Block::Paragraph(text.into()));
    }

    /// Adds an item of a list.
    pub fn item(&mut self, text: impl Into<String>) {
        self.0.push(Block::Item(text.into()));
    }

    /// Adds another paragraph to the last item.
    pub fn detail(&mut self, text: impl Into<String>) {
        self.0.push(Block::Detail(text.into()));
    }

    /// Adds lines that are to be copied as they are.
    pub fn code(&mut self, lines: Vec<String>) {
        self.0.push(Block::Code(lines));
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) {
        self.0.push(Block::Table(table));
    }

    /// Takes away the heading and the paragraph that it opens with, and returns their text.
    pub fn take_head(&mut self) -> [String; 2] {
        [(); 2].map(|()| match self.0.first() {
            Some(Block::Heading(text) | Block::Paragraph(text)) => {
                let text = text.clone();
                self.0.remove(0);
                text
            }
            _ => String::new(),
        })
    }

    /// Takes away the conclusion, if that is what it opens with.
    pub(crate) fn take_conclusion(&mut self) -> Vec<String> {
        let Some(Block::Conclusion(sentences)) = self.0.first().cloned() else { return Vec::new() };
        self.0.remove(0);
        sentences
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|block| match block {
            Block::Heading(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// `anchor` gives the id of a heading.
    pub(crate) fn html(&self, anchor: impl Fn(&str) -> Option<String>) -> maud::Markup {
        html! {
            @for block in &self.0 {
                @match block {
                    Block::Heading(text) => h2 id=[anchor(text)] { (text) },
                    Block::Conclusion(all) => @for text in all { p { (prose(text)) } },
                    Block::Paragraph(text) => p { (prose(text)) },
                    Block::Item(text) => p.item { (prose(text)) },
                    Block::Detail(text) => p { (prose(text)) },
                    Block::Code(lines) => pre {
                        @for (index, line) in lines.iter().enumerate() { @if index > 0 { "\n" } span { (line) } }
                    },
                    Block::Table(table) => (table.html()),
                }
            }
        }
    }

    /// The whole page, ending in a line break.
    pub fn render(&self, markup: Markup) -> String {
        let mut page = String::new();
        let mut previous = None;
        for block in &self.0 {
            let needs_no_gap = match (previous, block) {
                (None, _) | (Some(&Block::Item(_)), Block::Item(_)) => true,
                (
                    Some(Block::Item(_) | Block::Detail(_) | Block::Code(_)),
                    Block::Code(_) | Block::Item(_) | Block::Detail(_),
                )
                | (Some(Block::Heading(_)), Block::Paragraph(_) | Block::Item(_)) => {
                    markup != Markup::Markdown
                }
                _ => false,
            };
            page += if needs_no_gap { "" } else { "\n" };
            page += &block.render(markup);
            page.push('\n');
            previous = Some(block);
        }
        page
    }
}

impl Block {
    fn render(&self, markup: Markup) -> String {
        let fill = |text: &str, first, rest| {
            let options = textwrap::Options::new(WIDTH.into())
                .word_splitter(textwrap::WordSplitter::NoHyphenation)
                .word_separator(textwrap::WordSeparator::AsciiSpace);
            textwrap::fill(&printable(text), options.initial_indent(first).subsequent_indent(rest))
        };
        let bold = if markup == Markup::Colour { Style::new().bold() } else { Style::new() };
        match (self, markup) {
            (Block::Conclusion(sentences), _) => {
                let Some((verdict, reasons)) = sentences.split_first() else {
                    return String::new();
                };
                let verdict = Block::Paragraph(verdict.clone()).render(markup);
                let reasons = reasons.iter().map(|text| Block::Item(text.clone()).render(markup));
                let reasons: String = reasons.map(|item| format!("\n{item}")).collect();
                format!(
                    "{bold}{verdict}{bold:#}{}{reasons}",
                    if reasons.is_empty() { "" } else { "\n" }
                )
            }
            (Block::Detail(text), Markup::Markdown) => format!("  {}", escape(text, markup)),
            (Block::Heading(text), Markup::Markdown) => format!("## {}", escape(text, markup)),
            (Block::Paragraph(text), Markup::Markdown) => escape(text, markup),
            (Block::Item(text), Markup::Markdown) => format!("- {}", escape(text, markup)),
            (Block::Heading(text), _) => format!("{bold}{}{bold:#}", fill(text, "", "")),
            (Block::Paragraph(text), _) => fill(text, "", ""),
            (Block::Item(text), _) => fill(text, "- ", "  "),
            (Block::Detail(text), _) => fill(text, "  ", "  "),
            (Block::Code(lines), _) => {
                let indented = lines.iter().map(|line| format!("      {}", printable(line)));
                indented.collect::<Vec<_>>().join("\n")
            }
            (Block::Table(table), _) => table.render(markup),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_stays_text() {
        let mut page = Page::default();
        page.paragraph("<b>_a_ [b](c) | lost_writes\n\u{1b}[31m");
        assert_eq!(
            page.render(Markup::Markdown),
            "\\<b\\>\\_a\\_ \\[b\\](c) \\| lost_writes  \\[31m\n"
        );
        assert!(!page.render(Markup::Text).contains('\u{1b}'));
    }
}
