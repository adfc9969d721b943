//! Charts with a labelled row for each thing, over one scale.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::axis::{ChartAxis, Scale, css_percent};
use super::figure::Figure;

/// The share of a row that an eye can still tell apart.
const RESOLUTION: f64 = 0.002;

/// One row's spread.
pub struct Range {
    /// The ends of its line.
    pub whisker: [f64; 2],
    /// The ends of its box, if it has one.
    pub core: Option<[f64; 2]>,
    /// Its dot.
    pub centre: f64,
}

/// A stretch of one row that is in some state.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    /// The state: a class of the style sheet.
    pub state: &'static str,
    /// Where it begins.
    pub from: f64,
    /// Where it ends.
    pub until: f64,
}

impl Figure {
    /// Each row has a label, a spread if there is one to draw, and a remark.
    pub fn ranges(
        title: &str,
        caption: &str,
        axis: &ChartAxis,
        rows: &[(String, Option<Range>, String)],
    ) -> Figure {
        let ranges = rows.iter().filter_map(|(_, range, _)| range.as_ref());
        let scale = axis.scale(ranges.flat_map(|r| [0.0, r.centre, r.whisker[1]]));
        let draw = |&Range { whisker, core, centre }: &Range| {
            html! {
                line.whisker x1=(scale.x(whisker[0])) x2=(scale.x(whisker[1])) y1="12" y2="12" {}
                @for x in whisker.map(|end| scale.x(end)) { line.whisker x1=(x) x2=(x) y1="8" y2="16" {} }
                @if let Some([low, high]) = core {
                    rect.box x=(scale.x(low)) width=(css_percent(scale.share(high) - scale.share(low))) y="5" height="14" {}
                }
                circle.dot cx=(scale.x(centre)) cy="12" r="4" {}
            }
        };
        let rows = rows.iter().map(|(label, range, remark)| {
            let track = html! { svg height="24" { (scale.vertical_grid()) @if let Some(range) = range { (draw(range)) } } };
            (label, track, remark.as_str())
        });
        Figure::new(title, caption, table(&scale, rows))
    }

    /// Each row has a label, bands of which later ones cover earlier ones, and a remark. `legend`
    /// gives the words for each state.
    pub fn bands(
        title: &str,
        caption: &str,
        axis: &ChartAxis,
        rows: &[(String, Vec<Band>, String)],
        legend: &[(&str, &str)],
    ) -> Figure {
        let all = || rows.iter().flat_map(|(_, bands, _)| bands);
        let scale = axis.scale(all().flat_map(|band| [band.from, band.until]));
        let drawn = rows.iter().map(|(label, bands, remark)| {
            let track = html! {
                svg height="24" { (scale.vertical_grid()) }
                @for Band { state, from, until } in visible(bands, &scale) {
                    div.band.(state) style={ "left:" (scale.x(from)) ";width:" (css_percent(scale.share(until) - scale.share(from))) }
                        data-from=(from) title={ (state) ", " (axis.show(from)) " to " (axis.show(until)) } {}
                }
            };
            (label, track, remark.as_str())
        });
        let used = legend.iter().filter(|(state, _)| all().any(|band| band.state == *state));
        let drawing = html! {
            (table(&scale, drawn))
            .legend { @for (state, words) in used { span { i.(state) {} (words) } } }
        };
        Figure::new(title, caption, drawing)
    }
}

/// Leaves out a band that an earlier one of its state covers to the eye, to keep the file small.
fn visible(bands: &[Band], scale: &Scale) -> Vec<Band> {
    let place = |value| (scale.share(value) / RESOLUTION) as u32;
    let mut taken = BTreeSet::new();
    let is_new = |band: &&Band| taken.insert((band.state, place(band.from), place(band.until)));
    bands.iter().filter(is_new).copied().collect()
}

fn table<'a>(scale: &Scale, rows: impl Iterator<Item = (&'a String, Markup, &'a str)>) -> Markup {
    html! {
        .rows {
            @for (label, track, remark) in rows { .label { (label) } .track { (track) } .value { (remark) } }
            .ruler style="height:22px" { svg height="1" { (scale.labels_below()) } }
        }
    }
}
