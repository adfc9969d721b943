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
        HtmlPage { source, headline, facts, details, conclusion: Vec::new(), figures: Vec::new() }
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
                    header {
                        p.source { (self.source) }
                        h1 { (self.headline) }
                        p.facts { (self.facts) }
                    }
                    section.conclusion { @for sentence in &self.conclusion { p { (prose(sentence)) } } }
                    @for figure in &self.figures { (figure.html()) }
                    section.details { (self.details.html()) }
                } }
            }
        };
        page.into_string() + "\n"
    }
}
