//! Pictures for a [`HtmlPage`](crate::HtmlPage).

mod axis;
mod figure;
mod histogram;
mod rows;
mod scatter;

pub use axis::ChartAxis;
pub use figure::Figure;
pub use rows::{Band, Range};
pub use scatter::{Mark, Point};
