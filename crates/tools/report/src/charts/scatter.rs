//! Two costs against one another, with their intervals.

use failsim_study::Interval;
use maud::{Markup, PreEscaped, html};

use super::axis::ChartAxis;
use super::figure::Figure;
use super::labels::{self, HEIGHT, Placement};

/// The shapes of series. The style sheet has a number of colours that shares no factor with theirs.
const SHAPES: [&str; 4] = [
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M0-5.5L5.5 4.5H-5.5Z",
    "M-4-4H4V4H-4Z",
    "M0-6L6 0L0 6L-6 0Z",
];
const COLOURS: usize = 7;

/// How a point is drawn, from the most striking to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// A large diamond.
    Chosen,
    /// A dot in a square.
    Present,
    /// A dot.
    Plain,
    /// A ring, with no intervals and no label.
    Faint,
}

/// One setting.
pub struct Point {
    /// What is written beside it, if there is room.
    pub label: String,
    /// What it stands for, in full.
    pub detail: String,
    /// Its two costs.
    pub at: [Interval; 2],
    /// Its shape.
    pub mark: Mark,
    /// The name of its series. The points of one are joined, and share a colour and a shape.
    pub series: Option<String>,
}

impl Figure {
    /// The first axis is the horizontal one.
    pub fn scatter(title: &str, caption: &str, axes: &[ChartAxis; 2], points: &[Point]) -> Figure {
        let [horizontal, vertical] = [0, 1].map(|index| {
            let ends = |point: &Point| {
                let Interval { value, low, high } = point.at[index];
                if point.mark == Mark::Faint { [value; 3] } else { [value, low.max(0.0), high] }
            };
            axes[index].scale(points.iter().flat_map(ends))
        });
        let place =
            |point: &Point| [horizontal.x(point.at[0].value), vertical.y(point.at[1].value)];
        let mut series: Vec<_> = points.iter().map(|point| &point.series).collect();
        series.dedup();
        let index_of =
            |point: &Point| series.iter().position(|name| **name == point.series).unwrap_or(0);
        let colour = |index: usize| format!("series-{}", index % COLOURS);
        let mut ranked: Vec<_> = points.iter().collect();
        ranked.sort_by_key(|point| point.mark);
        let shares = |point: &Point| {
            [horizontal.share(point.at[0].value), vertical.share(point.at[1].value)]
        };
        let placements = labels::place(&Vec::from_iter(
            ranked.iter().map(|point| (&*point.label, shares(point))),
        ));
        let content = html! {
            @for pair in points.windows(2).filter(|pair| pair[0].series.is_some() && pair[0].series == pair[1].series) {
                @let ([x1, y1], [x2, y2]) = (place(&pair[0]), place(&pair[1]));
                line.curve.(colour(index_of(&pair[0]))) x1=(x1) y1=(y1) x2=(x2) y2=(y2) {}
            }
            @for (rank, &point) in ranked.iter().enumerate().rev() {
                @let ([across, up], [x, y]) = (point.at, place(point));
                g.(colour(index_of(point))) {
                    @if point.mark != Mark::Faint {
                        line.whisker x1=(horizontal.x(across.low)) x2=(horizontal.x(across.high)) y1=(y) y2=(y) {}
                        line.whisker x1=(x) x2=(x) y1=(vertical.y(up.low)) y2=(vertical.y(up.high)) {}
                    }
                    svg data-point=(rank) x=(x) y=(y) { (shape(point.mark, index_of(point))) }
                }
            }
            @for (&point, placement) in ranked.iter().zip(placements) {
                @if let Some(Placement { is_left, shift: [dx, dy], fits_phone }) = placement {
                    @let [x, y] = place(point);
                    text.name.(colour(index_of(point))).minor[!fits_phone] x=(x) y=(y) dx=(dx) dy=(dy)
                        text-anchor=[is_left.then_some("end")] { (point.label) }
                }
            }
            circle.picked r="11" {}
        };
        let figures = |point: &Point| {
            let [across, up] = [0, 1].map(|index| {
                format!("{} {}", axes[index].name, axes[index].show(point.at[index].value))
            });
            format!("{across}, {up}")
        };
        let drawing = html! {
            @if series.len() > 1 {
                .legend { @for (index, name) in series.iter().enumerate() {
                    span { svg.(colour(index)) viewBox="-7 -7 14 14" { (shape(Mark::Plain, index)) } (name.as_deref().unwrap_or_default()) }
                } }
            }
            (horizontal.frame(&vertical, HEIGHT, &content))
            // A list reaches every point, even one that lies under another.
            label.picker { "Point "
                select { @for &point in &ranked { option data-figures=(figures(point)) { (point.detail) } } }
            }
            p.readout aria-live="polite" {}
            script { (PreEscaped(include_str!("scatter.js"))) }
        };
        Figure::new(title, caption, drawing)
    }
}

fn shape(mark: Mark, series: usize) -> Markup {
    let dot = html! { path.dot d=(SHAPES[series % SHAPES.len()]) {} };
    match mark {
        Mark::Chosen => html! { path.chosen d="M0-9L9 0L0 9L-9 0Z" {} },
        Mark::Present => html! { path.present d="M-7-7H7V7H-7Z" {} (dot) },
        Mark::Plain => dot,
        Mark::Faint => html! { circle.faint r="3" {} },
    }
}
