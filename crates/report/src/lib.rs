//! Turns results into text: tables for people, CSV and JSON for programs.

mod number;
mod page;
mod rows;
mod run;
mod table;

pub use number::{duration, rounded, share};
pub use page::{Markup, Page, printable};
pub use rows::{csv_header, write_csv_row};
pub use run::{idle_fault_notes, run_json, run_page};
pub use table::Table;

/// The version of every JSON document that failsim writes.
pub const JSON_VERSION: u32 = 1;
