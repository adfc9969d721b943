//! Pictures for a [`HtmlPage`](crate::HtmlPage).

mod axis;
mod figure;
mod histogram;
mod labels;
mod rows;
mod scatter;

pub use axis::ChartAxis;
pub use figure::Figure;
pub use rows::{Band, BandRow, Range, RangeRow};
pub use scatter::{Mark, Point};
