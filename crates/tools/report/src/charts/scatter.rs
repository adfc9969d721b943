//! Two costs against one another, with their intervals.

use failsim_study::Interval;
use maud::html;

use super::axis::ChartAxis;
use super::figure::Figure;

/// How near, as shares of the plot's width and height, two labels would run into each other.
const LABEL_ROOM: [f64; 2] = [0.22, 0.055];

/// How a point is drawn, from the most striking to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// A large diamond.
    Chosen,
    /// A hollow square.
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
    /// What a pointer over it shows.
    pub detail: String,
    /// Its two costs.
    pub at: [Interval; 2],
    /// Its shape.
    pub mark: Mark,
    /// Whether a line leads to it from the point before.
    pub is_joined: bool,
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
        let place = |point: &Point| {
            [horizontal.share(point.at[0].value), vertical.share(point.at[1].value)]
        };
        let mut ranked: Vec<_> = points.iter().collect();
        ranked.sort_by_key(|point| point.mark);
        let mut labelled: Vec<&Point> = Vec::new();
        for &point in ranked.iter().filter(|point| !point.label.is_empty()) {
            let is_clear = |other: &&Point| {
                (0..2)
                    .any(|axis| (place(point)[axis] - place(other)[axis]).abs() > LABEL_ROOM[axis])
            };
            labelled.extend(labelled.iter().all(is_clear).then_some(point));
        }
        let content = html! {
            @for pair in points.windows(2).filter(|pair| pair[1].is_joined) {
                line.curve x1=(horizontal.x(pair[0].at[0].value)) y1=(vertical.y(pair[0].at[1].value))
                    x2=(horizontal.x(pair[1].at[0].value)) y2=(vertical.y(pair[1].at[1].value)) {}
            }
            @for Point { at: [across, up], mark, detail, .. } in ranked.iter().rev() {
                @let (x, y) = (horizontal.x(across.value), vertical.y(up.value));
                @if *mark != Mark::Faint {
                    line.whisker x1=(horizontal.x(across.low)) x2=(horizontal.x(across.high)) y1=(y) y2=(y) {}
                    line.whisker x1=(x) x2=(x) y1=(vertical.y(up.low)) y2=(vertical.y(up.high)) {}
                }
                svg x=(x) y=(y) {
                    title { (detail) ": " (horizontal.axis.show(across.value)) ", " (vertical.axis.show(up.value)) }
                    @match mark {
                        Mark::Chosen => path.chosen d="M0-9L9 0L0 9L-9 0Z" {},
                        Mark::Present => path.present d="M-5-5H5V5H-5Z" {},
                        Mark::Plain => circle.dot r="4.5" {},
                        Mark::Faint => circle.faint r="3" {},
                    }
                }
            }
            @for point in labelled {
                @let is_right = place(point)[0] > 0.7;
                text.name x=(horizontal.x(point.at[0].value)) y=(vertical.y(point.at[1].value)) dy="-8"
                    dx=(if is_right { -8 } else { 8 }) text-anchor=[is_right.then_some("end")] { (point.label) }
            }
        };
        Figure::new(title, caption, horizontal.frame(&vertical, 320, &content))
    }
}
