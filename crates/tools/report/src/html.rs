//! One self-contained HTML page: a conclusion, pictures, and the details.

use maud::{DOCTYPE, PreEscaped, html};

use crate::charts::Figure;
use crate::markup::prose;
use crate::page::Page;

/// The browser is told to fetch nothing, whatever the page holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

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
        let headline = if description.is_empty() { heading } else { description.into() };
        let source = format!("failsim {command} · {name}");
        HtmlPage {
            source,
            headline,
            facts,
            details,
            further: Vec::new(),
            conclusion: Vec::new(),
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
                    (self.body())
                    @for page in &self.further { (page.body()) }
                } }
            }
        };
        page.into_string() + "\n"
    }

    fn body(&self) -> maud::Markup {
        html! {
            header {
                p.source { (self.source) }
                h1 { (self.headline) }
                p.facts { (self.facts) }
            }
            section.conclusion { @for sentence in &self.conclusion { p { (prose(sentence)) } } }
            @for figure in &self.figures { (figure.html()) }
            section.details { (self.details.html()) }
        }
    }
}
