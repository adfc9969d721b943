//! One self-contained HTML page: a conclusion, pictures, and the details.

use maud::{DOCTYPE, PreEscaped, html};

use crate::charts::Figure;
use crate::markup::prose;
use crate::page::Page;

/// The browser is told to fetch nothing, whatever the page holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// A page with so many headings lists them at its top.
const HEADINGS_FOR_CONTENTS: usize = 5;

/// A result as a web page. Whatever it is given stays text.
pub struct HtmlPage {
    source: String,
    headline: String,
    facts: String,
    details: Page,
    /// The results that follow it on the same page.
    further: Vec<HtmlPage>,
    /// What the result comes to, the most important sentence first.
    pub conclusion: Vec<String>,
    /// The pictures.
    pub figures: Vec<Figure>,
}

impl HtmlPage {
    /// The result of `command` on the scenario `name`. The headline is its `description`, or else
    /// the heading that `details` opens with.
    pub fn new(command: &str, name: &str, description: &str, mut details: Page) -> HtmlPage {
        let [heading, facts] = details.take_head();
        let conclusion = details.take_conclusion();
        let headline = if description.is_empty() { heading } else { description.into() };
        let source = format!("failsim {command} · {name}");
        HtmlPage {
            source,
            headline,
            facts,
            details,
            further: Vec::new(),
            conclusion,
            figures: Vec::new(),
        }
    }

    /// One result after another.
    ///
    /// # Panics
    /// If there is none.
    pub fn joined(pages: impl IntoIterator<Item = HtmlPage>) -> HtmlPage {
        let mut pages = pages.into_iter();
        let first = pages.next().expect("there is a result");
        HtmlPage { further: pages.collect(), ..first }
    }

    /// The whole file.
    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (self.headline) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body { main {
                    @for (index, page) in [self].into_iter().chain(&self.further).enumerate() { (page.body(index)) }
                } }
            }
        };
        page.into_string() + "\n"
    }

    /// The result that is `index`th on the page.
    fn body(&self, index: usize) -> maud::Markup {
        let titles = self.figures.iter().map(Figure::title);
        let headings: Vec<_> = titles.chain(self.details.headings()).collect();
        let id = |place: usize| format!("part-{}-{}", index + 1, place + 1);
        let anchor = |heading: &str| {
            let mut places = self.figures.len()..headings.len();
            places.find(|&place| headings[place] == heading).map(id)
        };
        html! {
            header {
                p.source { (self.source) }
                h1 { (self.headline) }
                p.facts { (self.facts) }
            }
            @if !self.conclusion.is_empty() {
                section.conclusion { @for sentence in &self.conclusion { p { (linked(sentence, anchor)) } } }
            }
            @if headings.len() >= HEADINGS_FOR_CONTENTS {
                nav aria-label="On this page" {
                    @for (place, heading) in headings.iter().enumerate() { a href={ "#" (id(place)) } { (heading) } }
                }
            }
            @for (place, figure) in self.figures.iter().enumerate() { (figure.html(&id(place))) }
            section.details { (self.details.html(anchor)) }
        }
    }
}

/// A sentence in which each heading that stands in quotes is a link.
fn linked(sentence: &str, anchor: impl Fn(&str) -> Option<String>) -> maud::Markup {
    html! {
        @for (index, part) in sentence.split('"').enumerate() {
            @if index > 0 { "\"" }
            @match anchor(part) {
                Some(id) => a href={ "#" (id) } { (part) },
                None => (prose(part)),
            }
        }
    }
}
