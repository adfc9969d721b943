//! Turns results into text: tables and pictures for people, CSV and JSON for programs.

mod charts;
mod html;
mod number;
mod page;
mod rows;
mod run;
mod sweep;
mod table;
mod title;
mod trade_off;

pub use charts::{Band, Figure, Mark, Point, Range, Ruler};
pub use html::HtmlPage;
pub use number::{counted, duration, listed, percent, rounded, rounds, share};
pub use page::{Markup, Page, command_line, printable};
pub use rows::{csv_header, write_csv_row};
pub use run::{idle_fault_notes, run_json, run_page, run_sheet};
pub use sweep::{sweep_json, sweep_page, sweep_rows};
pub use table::{Table, write_csv};
pub use title::{title_json, title_page};
pub use trade_off::sweep_sheet;

/// The version of every JSON document that failsim writes.
pub const JSON_VERSION: u32 = 1;
