//! A sweep as pictures: what each setting trades for what.

use failsim_study::{Cell, Comparison, Interval, Title};

use crate::{Figure, Mark, Point, Range, Ruler, Sheet, percent, sweep_page, title};

/// Past this many settings, a row for each is no longer a picture.
const MAX_ROWS: usize = 60;
/// A mean over fewer runs than this share of another's may have left its worst ones out.
const FAIR_COVERAGE: f64 = 0.95;

/// A metric whose mean is not the same in all settings.
struct Varying {
    ruler: Ruler,
    name: String,
    means: Vec<Option<Interval>>,
    /// The share of runs that each mean covers.
    coverage: Vec<f64>,
    /// Whether any setting differs from the baseline, run by run, by more than noise.
    differs_in_pairs: bool,
}

/// The page of [`sweep_page`], with a conclusion and the trade-off curve.
pub fn sweep_sheet(title: &Title, comparison: &Comparison) -> Sheet {
    let mut sheet = title::sheet("sweep", title, sweep_page(title, comparison));
    let labels: Vec<_> = comparison.labels.iter().map(|values| values.join(", ")).collect();
    let varying = varying(comparison, title.seeds.count);
    let keys = comparison.keys.join(" and ");
    let clear: Vec<_> = varying.iter().filter(|metric| metric.is_more_than_noise()).collect();
    let clear_rivals = rivals(&clear);
    sheet.conclusion.push(match (clear_rivals, clear.as_slice()) {
        (Some(pair), _) => {
            let ([first, second], [a, b]) =
                (pair.map(|metric| &metric.name), pair.map(Varying::lowest));
            match a.iter().find(|setting| b.contains(setting)) {
                Some(&best) => {
                    format!("At {keys} = {}, both {first} and {second} are lowest.", labels[best])
                }
                None => format!(
                    "No {keys} is best at everything: {first} is lowest at {}, and {second} at {}.",
                    labels[a[0]], labels[b[0]]
                ),
            }
        }
        (_, [only]) => format!("{} is lowest at {keys} = {}.", only.name, labels[only.lowest()[0]]),
        _ if varying.is_empty() => format!("{keys} made no difference."),
        _ => format!("{keys} made no difference beyond noise."),
    });
    sheet.conclusion.extend(varying.iter().filter_map(|metric| metric.extremes(&labels)));
    let rivals = clear_rivals.or_else(|| rivals(&Vec::from_iter(&varying)));
    sheet.figures.extend(rivals.map(|pair| curve(pair, comparison, &labels)));
    let rows = varying.iter().filter(|_| labels.len() <= MAX_ROWS);
    sheet.figures.extend(rows.map(|metric| metric.figure(&labels)));
    sheet
}

fn varying(comparison: &Comparison, runs: u64) -> Vec<Varying> {
    let metrics = comparison.columns.iter().enumerate().map(|(index, column)| {
        let (cells, unit) = (comparison.cells(index), &column.unit);
        let mean_and_coverage = |cell: &Cell| match cell.statistics(unit) {
            Some(all) => (Some(cell.mean(unit)), all.runs as f64 / runs as f64),
            None => (None, 0.0),
        };
        let (means, coverage) = cells.clone().map(mean_and_coverage).unzip();
        Varying {
            ruler: Ruler::of(column),
            name: column.name.clone(),
            means,
            coverage,
            differs_in_pairs: cells
                .filter_map(|cell| cell.difference(unit))
                .any(|change| change.is_clear),
        }
    });
    let value = |mean: &Option<Interval>| mean.map(|mean| mean.value);
    metrics.filter(|all| all.means.iter().any(|mean| value(mean) != value(&all.means[0]))).collect()
}

/// The two metrics that pull hardest against one another.
fn rivals<'a>(varying: &[&'a Varying]) -> Option<[&'a Varying; 2]> {
    let pairs = varying
        .iter()
        .enumerate()
        .flat_map(|(index, &up)| varying[index + 1..].iter().map(move |&across| [across, up]));
    pairs.min_by_key(|[across, up]| across.agreement(up))
}

fn curve([across, up]: [&Varying; 2], comparison: &Comparison, labels: &[String]) -> Figure {
    let series = |setting: usize| comparison.labels[setting].split_last().map(|(_, rest)| rest);
    let point = |(setting, label): (usize, &String)| {
        Some(Point {
            at: [across.means[setting]?, up.means[setting]?],
            label: label.clone(),
            detail: label.clone(),
            mark: if setting == comparison.baseline { Mark::Present } else { Mark::Plain },
            is_joined: setting > 0 && series(setting) == series(setting - 1),
        })
    };
    let points: Vec<_> = labels.iter().enumerate().filter_map(point).collect();
    let caption = format!(
        "A point for each {}, with the 95% intervals of its means. The square is the baseline.",
        comparison.keys.join(" and ")
    );
    Figure::scatter("The trade-off", &caption, &[across.ruler.clone(), up.ruler.clone()], &points)
}

impl Varying {
    fn is_more_than_noise(&self) -> bool {
        let lowest_high =
            self.means.iter().flatten().fold(f64::INFINITY, |least, mean| least.min(mean.high));
        self.differs_in_pairs
            || self.means.iter().any(|mean| mean.is_none_or(|mean| mean.low > lowest_high))
    }

    /// How much more often the two rise together from one setting to the next than they part.
    fn agreement(&self, other: &Varying) -> i64 {
        let step =
            |pair: &[Option<Interval>]| Some(pair[1]?.value.total_cmp(&pair[0]?.value) as i64);
        let steps = self.means.windows(2).zip(other.means.windows(2));
        steps.filter_map(|(mine, theirs)| Some(step(mine)? * step(theirs)?)).sum()
    }

    /// Every setting that has the lowest mean, of those with a fair coverage.
    fn lowest(&self) -> Vec<usize> {
        let fair = self.coverage.iter().copied().fold(0.0, f64::max) * FAIR_COVERAGE;
        let means = self.means.iter().zip(&self.coverage).map(|(mean, &coverage)| {
            mean.filter(|_| coverage >= fair).map_or(f64::INFINITY, |mean| mean.value)
        });
        let least = means.clone().fold(f64::INFINITY, f64::min);
        means.enumerate().filter(|&(_, mean)| mean == least).map(|(setting, _)| setting).collect()
    }

    fn extremes(&self, labels: &[String]) -> Option<String> {
        let label = |setting: usize| match self.coverage[setting] {
            1.0 => labels[setting].clone(),
            share => {
                format!("{}, in the {} of runs that have one", labels[setting], percent(share))
            }
        };
        let known = self.means.iter().enumerate();
        let known = known.filter_map(|(setting, mean)| Some((mean.as_ref()?, label(setting))));
        let (least, best) = known.clone().min_by(|a, b| a.0.value.total_cmp(&b.0.value))?;
        let (most, worst) = known.max_by(|a, b| a.0.value.total_cmp(&b.0.value))?;
        let [low, high] = [least, most].map(|mean| self.ruler.show(mean.value));
        let doubt = if least.high >= most.low { ", though their intervals overlap" } else { "" };
        Some(format!("{} runs from {low} (at {best}) to {high} (at {worst}){doubt}.", self.name))
    }

    fn figure(&self, labels: &[String]) -> Figure {
        let row = |(label, mean): (&String, &Option<Interval>)| {
            let range = mean.map(|mean| Range {
                whisker: [mean.low, mean.high],
                core: None,
                centre: mean.value,
            });
            (
                label.clone(),
                range,
                mean.map_or("no value".into(), |mean| self.ruler.show(mean.value)),
            )
        };
        let rows: Vec<_> = labels.iter().zip(&self.means).map(row).collect();
        Figure::ranges(
            &self.name,
            "The mean of each setting, with its 95% interval.",
            &self.ruler,
            &rows,
        )
    }
}
