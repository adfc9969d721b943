//! How the values of a metric are spread over runs.

use maud::html;

use super::ruler::along;
use super::{Figure, Ruler};
use crate::percent;

const BARS_PER_TICK: f64 = 10.0;

impl Figure {
    /// A histogram of values with their `counts`, and a named line at each of the `marks`.
    pub fn histogram(
        title: &str,
        ruler: &Ruler,
        counts: &[(f64, u64)],
        marks: &[(&str, f64)],
    ) -> Figure {
        let values = || counts.iter().map(|&(value, _)| value);
        // Where few values are possible, as with whole rounds, each has a bar centred on it.
        let grain = values().zip(values().skip(1)).map(|(a, b)| b - a).fold(f64::MAX, f64::min);
        let grain = grain.min(ruler.scale(values()).step);
        let foot =
            ruler.scale(values().flat_map(|value| [(value - grain).max(0.0), value + grain]));
        let is_discrete = grain > foot.step / BARS_PER_TICK;
        let width = if is_discrete { grain / 2.0 } else { foot.step / BARS_PER_TICK };
        let runs: u64 = counts.iter().map(|(_, count)| count).sum();
        let bar_of = |&(value, _): &(f64, u64)| ((value - foot.low) / width + 1e-9).floor();
        let bar = |values: &[(f64, u64)]| {
            let count: u64 = values.iter().map(|(_, count)| count).sum();
            let from = if is_discrete {
                values[0].0 - width / 2.0
            } else {
                foot.low + bar_of(&values[0]) * width
            };
            (from, count as f64 / runs as f64)
        };
        let bars: Vec<_> = counts.chunk_by(|a, b| bar_of(a) == bar_of(b)).map(bar).collect();
        let side = Ruler::new("share of runs", percent);
        let side = side.scale(bars.iter().map(|&(_, share)| share).chain([0.0]));
        let breadth = foot.share(foot.low + width);
        let content = html! {
            @for &(from, share) in &bars {
                // The rarest value must still be seen.
                @let height = side.share(share).max(0.008);
                rect.bar x=(along(foot.share(from).min(1.0 - breadth))) width=(along(breadth * 0.9))
                    y=(along(1.0 - height)) height=(along(height)) {
                    title { "about " (ruler.show(from + width / 2.0)) ": " (percent(share)) }
                }
            }
            @for (index, &(name, value)) in marks.iter().enumerate() {
                @let is_right = foot.share(value) > 0.6;
                line.mark x1=(foot.x(value)) x2=(foot.x(value)) y1="0" y2="100%" {}
                text.name x=(foot.x(value)) dx=(if is_right { -6 } else { 6 }) y=(13 + 16 * index)
                    text-anchor=[is_right.then_some("end")] { (name) " " (ruler.show(value)) }
            }
        };
        Figure::new(
            title,
            &format!("Over the {runs} runs that have a value."),
            foot.frame(&side, 190, &content),
        )
    }
}
