//! Finds room for the labels of a plot's points.

use std::ops::Range;

/// Widths of a plot in pixels. Two labels that face each other may meet at any width between.
const WIDTHS: [f64; 6] = [240.0, 275.0, 310.0, 600.0, 750.0, 900.0];
/// The places in that list of phones, and of wide screens.
const PHONES: Range<usize> = 0..3;
const WIDE: Range<usize> = 3..6;
/// Its height on any screen.
pub(super) const HEIGHT: u32 = 320;
const LETTER: [f64; 2] = [7.7, 14.0];
/// How far a label stands from the centre of its point.
const OFFSET: f64 = 7.0;

/// Where a label goes.
pub(super) struct Placement {
    /// Whether it ends at its point, or begins there.
    pub(super) is_left: bool,
    /// From the point to the label's baseline, in pixels.
    pub(super) shift: [f64; 2],
    /// Whether it also has room on a phone.
    pub(super) fits_phone: bool,
}

/// The left, top, right and bottom of something, in pixels.
type Extent = [f64; 4];

fn overlap(a: &Extent, b: &Extent) -> bool {
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

/// Takes the points in order, each as its label and its shares of the width and the height. A
/// label gets no place where it would cover a point or an earlier label.
pub(super) fn place(points: &[(&str, [f64; 2])]) -> Vec<Option<Placement>> {
    let pixels = |[x, y]: [f64; 2], width: f64| [x * width, (1.0 - y) * f64::from(HEIGHT)];
    let dot = |[x, y]: [f64; 2]| [x - 5.0, y - 5.0, x + 5.0, y + 5.0];
    let mut taken =
        WIDTHS.map(|width| Vec::from_iter(points.iter().map(|&(_, at)| dot(pixels(at, width)))));
    let mut place_one = |&(label, at): &(&str, [f64; 2])| {
        let length = label.chars().count() as f64 * LETTER[0];
        let extent = |[is_left, is_below]: [bool; 2], screen: usize| {
            let [x, y] = pixels(at, WIDTHS[screen]);
            let left = if is_left { x - OFFSET - length } else { x + OFFSET };
            let top = if is_below { y + OFFSET } else { y - OFFSET - LETTER[1] };
            [left, top, left + length, top + LETTER[1]]
        };
        let is_free = |corner, screen: usize| {
            let own = extent(corner, screen);
            let is_inside =
                own[0] >= 0.0 && own[2] <= WIDTHS[screen] + 20.0 && own[3] <= HEIGHT.into();
            is_inside && !taken[screen].iter().any(|other| overlap(&own, other))
        };
        let fits =
            |corner, mut screens: Range<usize>| screens.all(|screen| is_free(corner, screen));
        let corners = [[false, false], [true, false], [false, true], [true, true]];
        let free = corners.into_iter().filter(|&corner| length > 0.0 && fits(corner, WIDE));
        let corner = free.min_by_key(|&corner| !fits(corner, PHONES))?;
        let ([is_left, is_below], fits_phone) = (corner, fits(corner, PHONES));
        for screen in PHONES.filter(|_| fits_phone).chain(WIDE) {
            taken[screen].push(extent(corner, screen));
        }
        let shift = [
            if is_left { -OFFSET } else { OFFSET },
            if is_below { OFFSET + LETTER[1] - 3.0 } else { -OFFSET - 3.0 },
        ];
        Some(Placement { is_left, shift, fits_phone })
    };
    points.iter().map(&mut place_one).collect()
}
