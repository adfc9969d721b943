//! Charts with a labelled row for each thing, over one scale.

use maud::{Markup, html};

use super::axis::{ChartAxis, Scale, css_percent};
use super::figure::Figure;

/// One row's spread.
pub struct Range {
    /// The ends of its line.
    pub whisker: [f64; 2],
    /// The ends of its box, if it has one.
    pub core: Option<[f64; 2]>,
    /// Its dot.
    pub centre: f64,
}

/// A row of [`Figure::ranges`].
#[derive(Default)]
pub struct RangeRow {
    /// Its name.
    pub label: String,
    /// What that name means.
    pub meaning: String,
    /// Its spread, if there is one to draw.
    pub range: Option<Range>,
    /// What lies beyond any scale, such as an outage that never ends.
    pub beyond: Option<String>,
    /// Its figure.
    pub value: String,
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

/// A row of [`Figure::bands`].
pub struct BandRow {
    /// Its name.
    pub label: String,
    /// The anchor that it leads to.
    pub anchor: String,
    /// Its stretches.
    pub bands: Vec<Band>,
    /// What follows them without end, if anything does.
    pub beyond: Option<String>,
    /// Its figure.
    pub value: String,
}

impl Figure {
    /// A spread for each row.
    pub fn ranges(title: &str, caption: &str, axis: &ChartAxis, rows: &[RangeRow]) -> Figure {
        let ranges = rows.iter().filter_map(|row| row.range.as_ref());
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
        let drawn = html! {
            @for RangeRow { label, meaning, range, beyond, value } in rows {
                .label { (label) @if !meaning.is_empty() { " " small { (meaning) } } }
                div {
                    @if range.is_some() || beyond.is_none() {
                        .track { svg height="24" { (scale.vertical_grid()) @if let Some(range) = range { (draw(range)) } } }
                    }
                    @if let Some(words) = beyond { .track { (endless(0.0, words)) } }
                }
                .value { (value) }
            }
        };
        Figure::new(
            title,
            caption,
            table(&scale, &drawn, rows.iter().any(|row| row.range.is_some())),
        )
    }

    /// Bands for each row. `legend` gives the words for each state.
    pub fn bands(
        title: &str,
        caption: &str,
        axis: &ChartAxis,
        rows: &[BandRow],
        legend: &[(&str, &str)],
    ) -> Figure {
        let all = || rows.iter().flat_map(|row| &row.bands);
        let end = |row: &BandRow| row.bands.last().map_or(0.0, |band| band.until);
        // What never ends gets at least half of its row.
        let reach = |row: &BandRow| end(row) * if row.beyond.is_some() { 2.0 } else { 1.0 };
        let scale = axis.scale(rows.iter().map(reach).chain([0.0]));
        let drawn = html! {
            @for row in rows {
                .label { a href={ "#" (row.anchor) } { (row.label) } }
                a.track href={ "#" (row.anchor) } tabindex="-1" {
                    svg height="24" { (scale.vertical_grid()) }
                    @for &Band { state, from, until } in &row.bands {
                        div.band.(state) style={ "left:" (scale.x(from)) ";width:" (css_percent(scale.share(until) - scale.share(from))) }
                            title={ (state) ", " (axis.show(until - from)) } {}
                    }
                    @if let Some(words) = &row.beyond { (endless(scale.share(end(row)), words)) }
                }
                .value { (row.value) }
            }
        };
        let used = legend.iter().filter(|(state, _)| all().any(|band| band.state == *state));
        let drawing = html! {
            (table(&scale, &drawn, all().next().is_some()))
            .legend { @for (state, words) in used { span { i.(state) {} (words) } } }
        };
        Figure::new(title, caption, drawing)
    }
}

/// An arrow from a share of the row out of the scale.
fn endless(from: f64, words: &str) -> Markup {
    html! { .endless style={ "left:" (css_percent(from)) } { (words) } }
}

fn table(scale: &Scale, rows: &Markup, has_ruler: bool) -> Markup {
    html! { .rows { (rows) @if has_ruler { .ruler { svg height="1" { (scale.labels_below()) } } } } }
}
