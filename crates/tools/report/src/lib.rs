//! Turns results into text: tables and pictures for people, CSV and JSON for programs.

mod charts;
mod csv;
mod html;
mod markup;
mod message;
mod metric;
mod number;
mod page;
mod run;
mod run_rows;
mod sweep;
mod table;
mod title;
mod trade_off;

pub use crate::csv::write_csv;
pub use charts::{Band, BandRow, ChartAxis, Figure, Mark, Point, Range, RangeRow};
pub use html::HtmlPage;
pub use markup::{Markup, command_line, printable};
pub use message::message_words;
pub use metric::{metric_values, metric_words};
pub use number::{
    counted, duration, fine_duration, listed, percent, plain, rounded, rounds, separated, share,
};
pub use page::Page;
pub use run::{idle_fault_notes, run_html, run_json, run_page};
pub use run_rows::{csv_header, write_csv_row};
pub use sweep::{sweep_json, sweep_rows};
pub use table::Table;
pub use title::{JSON_VERSION, title_json, title_page};
pub use trade_off::{sweep_html, sweep_page};
