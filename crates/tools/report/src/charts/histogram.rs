//! How the values of a metric are spread over runs.

use maud::html;

use super::axis::{ChartAxis, css_percent};
use super::figure::Figure;
use crate::number::{counted, percent};

const BARS_PER_TICK: f64 = 10.0;

impl Figure {
    /// A histogram of values with their `counts`, and a named line at each of the `marks`.
    pub fn histogram(
        title: &str,
        axis: &ChartAxis,
        counts: &[(f64, u64)],
        marks: &[(&str, f64)],
    ) -> Figure {
        let values = || counts.iter().map(|&(value, _)| value);
        // Where few values are possible, as with whole rounds, each has a bar centred on it.
        let smallest_gap =
            values().zip(values().skip(1)).map(|(a, b)| b - a).fold(f64::MAX, f64::min);
        let smallest_gap = smallest_gap.min(axis.scale(values()).step);
        let horizontal = axis.scale(
            values().flat_map(|value| [(value - smallest_gap).max(0.0), value + smallest_gap]),
        );
        let is_discrete = smallest_gap > horizontal.step / BARS_PER_TICK;
        let width = if is_discrete { smallest_gap / 2.0 } else { horizontal.step / BARS_PER_TICK };
        let runs: u64 = counts.iter().map(|(_, count)| count).sum();
        let bar_of = |&(value, _): &(f64, u64)| ((value - horizontal.low) / width + 1e-9).floor();
        let bar = |values: &[(f64, u64)]| {
            let count: u64 = values.iter().map(|(_, count)| count).sum();
            let from = if is_discrete {
                values[0].0 - width / 2.0
            } else {
                horizontal.low + bar_of(&values[0]) * width
            };
            (from, count as f64 / runs as f64)
        };
        let bars: Vec<_> = counts.chunk_by(|a, b| bar_of(a) == bar_of(b)).map(bar).collect();
        let vertical = ChartAxis::new("share of runs", percent);
        let vertical = vertical.scale(bars.iter().map(|&(_, share)| share).chain([0.0]));
        let bar_share = horizontal.share(horizontal.low + width);
        let content = html! {
            @for &(from, share) in &bars {
                // The rarest value must still be seen.
                @let height = vertical.share(share).max(0.008);
                rect.bar x=(css_percent(horizontal.share(from).min(1.0 - bar_share))) width=(css_percent(bar_share * 0.9))
                    y=(css_percent(1.0 - height)) height=(css_percent(height)) {
                    title { "about " (axis.show(from + width / 2.0)) ": " (percent(share)) }
                }
            }
            @for (index, &(name, value)) in marks.iter().enumerate() {
                @let is_right = horizontal.share(value) > 0.6;
                line.mark x1=(horizontal.x(value)) x2=(horizontal.x(value)) y1="0" y2="100%" {}
                text.name x=(horizontal.x(value)) dx=(if is_right { -6 } else { 6 }) y=(13 + 16 * index)
                    text-anchor=[is_right.then_some("end")] { (name) " " (axis.show(value)) }
            }
        };
        Figure::new(
            title,
            &format!("Over the {} that have a value.", counted(&runs, "run")),
            horizontal.frame(&vertical, 190, &content),
        )
    }
}
