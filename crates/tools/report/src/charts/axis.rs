//! Axes: round ticks, and where a value falls between them.

use failsim_study::Column;
use maud::{Markup, html};

use crate::metric::{is_in_millis, metric_values};
use crate::number::{duration, unit_of};

/// An axis of a chart: what it measures, and how its values are written.
#[derive(Clone)]
pub struct ChartAxis {
    pub(super) name: String,
    show: fn(f64) -> String,
    /// Whether its values are milliseconds, whose ticks are round in minutes or hours too.
    is_time: bool,
}

impl ChartAxis {
    /// An axis whose values are written by `show`.
    pub fn new(name: &str, show: fn(f64) -> String) -> ChartAxis {
        ChartAxis { name: name.into(), show, is_time: false }
    }

    /// An axis whose values are milliseconds.
    pub fn time(name: &str) -> ChartAxis {
        ChartAxis { is_time: true, ..ChartAxis::new(name, duration) }
    }

    /// The axis of a metric.
    pub fn of(column: &Column) -> ChartAxis {
        ChartAxis {
            is_time: is_in_millis(column),
            ..ChartAxis::new(&column.name, metric_values(column))
        }
    }

    /// A value as people read it.
    pub fn show(&self, value: f64) -> String {
        (self.show)(value)
    }

    /// The shortest scale with round ends that holds all finite `values`.
    pub(super) fn scale(&self, values: impl IntoIterator<Item = f64>) -> Scale<'_> {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (least, most) = finite.fold((f64::MAX, 0.0f64), |(a, b), v| (a.min(v), b.max(v)));
        let least = least.min(most);
        // Ticks must differ within the three digits that are shown.
        let rough = ((most - least) / 7.0).max(most / 100.0);
        let rough = if rough > 0.0 { rough } else { 1.0 };
        let unit = if self.is_time { unit_of(most).0 } else { 1.0 };
        let power = unit * 10f64.powf((rough / unit).log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|n| n * power >= rough).unwrap_or(10.0);
        let low = (least / step).floor() * step;
        Scale {
            axis: self,
            low,
            step,
            steps: ((most - low) / step - 1e-9).ceil().max(1.0) as usize,
        }
    }
}

pub(super) struct Scale<'a> {
    pub(super) axis: &'a ChartAxis,
    pub(super) low: f64,
    pub(super) step: f64,
    pub(super) steps: usize,
}

/// A share of a drawing's width or height, as SVG and CSS write it.
pub(super) fn css_percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

impl Scale<'_> {
    pub(super) fn share(&self, value: f64) -> f64 {
        ((value - self.low) / (self.step * self.steps as f64)).clamp(0.0, 1.0)
    }

    pub(super) fn x(&self, value: f64) -> String {
        css_percent(self.share(value))
    }

    pub(super) fn y(&self, value: f64) -> String {
        css_percent(1.0 - self.share(value))
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (0..=self.steps).map(|index| self.low + self.step * index as f64)
    }

    pub(super) fn vertical_grid(&self) -> Markup {
        html! { @for x in self.ticks().map(|tick| self.x(tick)) { line.grid x1=(x) x2=(x) y1="0" y2="100%" {} } }
    }

    /// Under the drawing. A narrow screen shows every other one.
    pub(super) fn labels_below(&self) -> Markup {
        html! {
            @for (index, tick) in self.ticks().enumerate() {
                text.minor[index % 2 == 1] x=(self.x(tick)) y="100%" dy="16" text-anchor="middle" {
                    @if tick == 0.0 { "0" } @else { (self.axis.show(tick)) }
                }
            }
        }
    }

    /// The frame of a plot with this horizontal scale and a `vertical` one.
    pub(super) fn frame(&self, vertical: &Scale, height: u32, content: &Markup) -> Markup {
        let summary = format!("{} against {}", vertical.axis.name, self.axis.name);
        html! {
            .plot { svg height=(height) role="img" aria-label=(summary) {
                @for tick in vertical.ticks() {
                    line.grid x1="0" x2="100%" y1=(vertical.y(tick)) y2=(vertical.y(tick)) {}
                    text x="-7" y=(vertical.y(tick)) dy="4" text-anchor="end" { (vertical.axis.show(tick)) }
                }
                (self.vertical_grid()) (self.labels_below())
                text.name x="-50" y="-14" { (vertical.axis.name) }
                text.name x="100%" y="100%" dy="36" text-anchor="end" { (self.axis.name) }
                (content)
            } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_hold_every_value() {
        let axis = ChartAxis::time("");
        let ticks = |values: &[f64]| {
            let shown: Vec<_> = axis.scale(values.to_vec()).ticks().map(duration).collect();
            shown.join(", ")
        };
        assert_eq!(ticks(&[2130.0, 3070.0]), "2 s, 2.2 s, 2.4 s, 2.6 s, 2.8 s, 3 s, 3.2 s");
        assert_eq!(ticks(&[0.0, 929_000.0]), "0 ms, 5 min, 10 min, 15 min, 20 min");
        assert_eq!(ticks(&[30_901.0, 30_902.0]), "30.5 s, 31 s");
        assert_eq!(ticks(&[0.0, f64::INFINITY]), "0 ms, 1 ms");
        assert_eq!(ticks(&[]), "0 ms, 1 ms");
    }
}
