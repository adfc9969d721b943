//! What every picture has.

use maud::{Markup, html};

/// A picture with a title, and a caption that says how to read it.
pub struct Figure {
    title: String,
    caption: String,
    drawing: Markup,
}

impl Figure {
    /// A figure of any drawing.
    pub fn new(title: &str, caption: &str, drawing: Markup) -> Figure {
        Figure { title: title.into(), caption: caption.into(), drawing }
    }

    pub(crate) fn title(&self) -> &str {
        &self.title
    }

    pub(crate) fn html(&self, id: &str) -> Markup {
        html! {
            figure {
                figcaption { h2 id=(id) { (self.title) } p.caption { (self.caption) } }
                (self.drawing)
            }
        }
    }
}
