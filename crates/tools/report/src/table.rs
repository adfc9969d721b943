//! A table of text.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use comfy_table::{
    Cell, CellAlignment, Color, ColumnConstraint, ContentArrangement, LineStyle, presets,
};
use serde_json::Value;
use textwrap::core::display_width;

use crate::csv::write_csv;
use crate::markup::{Markup, WIDTH, escape};

/// A table may exceed the page's width if its text columns would otherwise be narrower than this.
const TIGHT_TEXT_WIDTH: usize = 14;
/// Its text columns then get this width.
const ROOMY_TEXT_WIDTH: usize = 32;
/// A longer word than this is broken.
const LONGEST_WORD: usize = 40;
/// No more columns than this fit side by side on a phone.
const PHONE_COLUMNS: usize = 3;

/// Rows under a header. Columns of figures align to the right.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The name of each column.
    pub header: Vec<String>,
    /// The cells, row by row.
    pub rows: Vec<Vec<String>>,
    /// The rows that stand out.
    highlighted: BTreeSet<usize>,
    /// Where on a web page some rows lead.
    links: BTreeMap<usize, String>,
}

impl Table {
    /// A table with these columns and no rows.
    pub fn new<S: ToString>(header: impl IntoIterator<Item = S>) -> Table {
        Table {
            header: header.into_iter().map(|name| name.to_string()).collect(),
            ..Table::default()
        }
    }

    /// Adds a row.
    pub fn row<S: ToString>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// Makes the last row stand out in colour, if it `is_bad`.
    pub fn highlight(&mut self, is_bad: bool) {
        self.highlighted.extend(self.rows.len().checked_sub(1).filter(|_| is_bad));
    }

    /// Makes the last row lead to an anchor of its web page.
    pub fn link(&mut self, anchor: String) {
        self.links.extend(self.rows.len().checked_sub(1).map(|row| (row, anchor)));
    }

    /// Writes the header and the rows as CSV.
    ///
    /// # Errors
    /// If `out` cannot be written.
    pub fn write_csv(&self, out: &mut dyn io::Write) -> io::Result<()> {
        write_csv(out, [&self.header].into_iter().chain(&self.rows))
    }

    /// An object for each row. Cells that are numbers become numbers.
    pub fn to_json(&self) -> Value {
        let cell =
            |text: &String| text.parse().map_or_else(|_| text.as_str().into(), Value::Number);
        let row = |row: &Vec<String>| {
            self.header.iter().cloned().zip(row.iter().map(cell)).collect::<Value>()
        };
        self.rows.iter().map(row).collect()
    }

    pub(crate) fn render(&self, markup: Markup) -> String {
        let escaped =
            |cells: &[String]| cells.iter().map(|cell| escape(cell, markup)).collect::<Vec<_>>();
        let row = |(index, cells): (usize, &Vec<String>)| {
            let is_red = markup == Markup::Colour && self.highlighted.contains(&index);
            let cells = escaped(cells).into_iter().map(Cell::new);
            cells.map(move |cell| if is_red { cell.fg(Color::DarkRed) } else { cell })
        };
        let mut table = comfy_table::Table::new();
        table.set_header(escaped(&self.header)).add_rows(self.rows.iter().enumerate().map(row));
        table.force_no_tty().enforce_styling().style_text_only();
        match markup {
            Markup::Markdown => table.load_style(presets::ASCII_MARKDOWN),
            Markup::Text | Markup::Colour => table
                .load_style(presets::NOTHING.header_separator(LineStyle::none().fill('-')))
                .set_content_arrangement(ContentArrangement::Dynamic)
                .set_width(self.width()),
        };
        for (index, column) in table.column_iter_mut().enumerate() {
            if self.has_figures(index) {
                column.set_cell_alignment(CellAlignment::Right);
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        table.trim_fmt()
    }

    pub(crate) fn html(&self) -> maud::Markup {
        let has_figures: Vec<_> =
            (0..self.header.len()).map(|index| self.has_figures(index)).collect();
        maud::html! {
            .scrolls tabindex="0" { table.wide[self.header.len() > PHONE_COLUMNS] {
                thead { tr { @for (name, &figure) in self.header.iter().zip(&has_figures) { th.figure[figure] { (name) } } } }
                @for (index, row) in self.rows.iter().enumerate() {
                    tr.worst[self.highlighted.contains(&index)] {
                        @for (column, (cell, name)) in row.iter().zip(&self.header).enumerate() {
                            td.figure[has_figures[column]] data-name=(name) {
                                @match self.links.get(&index).filter(|_| column == 0) {
                                    Some(anchor) => a href={ "#" (anchor) } { (cell) },
                                    None => (cell),
                                }
                            }
                        }
                    }
                }
            } }
        }
    }

    fn width(&self) -> u16 {
        let fits = self.width_with(TIGHT_TEXT_WIDTH) <= WIDTH;
        if fits { WIDTH } else { self.width_with(ROOMY_TEXT_WIDTH) }
    }

    /// Its width if no figure is wrapped, and text only to `text_width`.
    fn width_with(&self, text_width: usize) -> u16 {
        let width = |column: usize| {
            let cells = self.rows.iter().chain([&self.header]).filter_map(|row| row.get(column));
            let whole = cells.clone().map(|cell| display_width(cell)).max().unwrap_or(0);
            let word = cells.flat_map(|cell| cell.split(' ')).map(display_width).max().unwrap_or(0);
            let wrapped = whole.min(word.clamp(text_width, LONGEST_WORD));
            // With a space on either side.
            2 + if self.has_figures(column) { whole } else { wrapped }
        };
        (0..self.header.len()).map(width).sum::<usize>().try_into().unwrap_or(u16::MAX)
    }

    fn has_figures(&self, column: usize) -> bool {
        let mut cells = self.rows.iter().filter_map(|row| row.get(column));
        let is_figure = |cell: &String| {
            cell.len() < 26 && cell.starts_with(|c: char| c.is_ascii_digit() || "-+<>".contains(c))
        };
        cells.clone().any(is_figure) && cells.all(|cell| is_figure(cell) || cell.len() < 12)
    }
}
