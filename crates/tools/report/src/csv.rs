//! CSV in which text stays text.

use std::borrow::Cow;
use std::io;

/// A cell that a spreadsheet would run as a formula gets the apostrophe that marks it as text.
pub(crate) fn inert(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    let is_number = cell == "-" || cell.parse().is_ok_and(f64::is_finite);
    if is_formula && !is_number { format!("'{cell}").into() } else { cell.into() }
}

/// Writes rows as CSV, in which text stays text.
///
/// # Errors
/// If `out` cannot be written.
pub fn write_csv<Row: IntoIterator<Item: AsRef<str>>>(
    out: &mut dyn io::Write,
    rows: impl IntoIterator<Item = Row>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    // The library's own conversion would hide a closed pipe.
    let unwrapped = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    for row in rows {
        for cell in row {
            writer.write_field(inert(cell.as_ref()).as_bytes()).map_err(unwrapped)?;
        }
        writer.write_record(None::<&[u8]>).map_err(unwrapped)?;
    }
    writer.flush()
}
