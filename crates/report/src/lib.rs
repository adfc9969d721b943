//! Turns results into text: tables for people, CSV and JSON for programs.

mod number;
mod page;
mod rows;
mod run;
mod sweep;
mod table;
mod title;

pub use number::{duration, percent, rounded, share};
pub use page::{Markup, Page, printable};
pub use rows::{csv_header, write_csv_row};
pub use run::{idle_fault_notes, run_json, run_page};
pub use sweep::{sweep_json, sweep_page, sweep_rows};
pub use table::Table;

/// The version of every JSON document that failsim writes.
pub const JSON_VERSION: u32 = 1;
