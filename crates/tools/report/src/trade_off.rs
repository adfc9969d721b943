//! What each setting of a sweep trades for what, in words and in pictures.

use failsim_study::{Cell, Comparison, Interval, Title};

use crate::charts::{ChartAxis, Figure, Mark, Point, Range, RangeRow};
use crate::html::HtmlPage;
use crate::number::percent;
use crate::page::Page;
use crate::sweep::{named, unrecovered, write_tables};
use crate::title;

/// With more settings than this, the charts with a row for each are left out.
const MAX_ROWS: usize = 60;

/// A metric whose mean is not the same in all settings.
struct VaryingMetric {
    axis: ChartAxis,
    name: String,
    means: Vec<Option<Interval>>,
    /// The share of runs that each mean covers.
    coverage: Vec<f64>,
    /// The recovering settings that could have the lowest mean.
    contenders: Vec<usize>,
}

/// What a sweep's conclusion and its pictures rest on.
struct TradeOff<'a> {
    comparison: &'a Comparison,
    varying: Vec<VaryingMetric>,
    recovering: Vec<usize>,
    labels: Vec<String>,
}

/// A conclusion, and a table for each metric with a row for each setting.
pub fn sweep_page(title: &Title, comparison: &Comparison) -> Page {
    TradeOff::of(title, comparison).page(title)
}

/// The same as a web page, with the trade-off curve.
pub fn sweep_html(title: &Title, comparison: &Comparison) -> HtmlPage {
    let trade_off = TradeOff::of(title, comparison);
    let TradeOff { varying, recovering, labels, .. } = &trade_off;
    let mut html = title::html_page("sweep", title, trade_off.page(title));
    html.conclusion.extend(varying.iter().filter_map(|metric| metric.extent(recovering, labels)));
    let pair =
        most_opposed(&trade_off.decided()).or_else(|| most_opposed(&Vec::from_iter(varying)));
    html.figures.extend(pair.map(|pair| curve(pair, comparison, labels)));
    let rows = varying.iter().filter(|_| labels.len() <= MAX_ROWS);
    html.figures.extend(rows.map(|metric| metric.figure(labels)));
    html
}

impl<'a> TradeOff<'a> {
    fn of(title: &Title, comparison: &'a Comparison) -> TradeOff<'a> {
        let recovering = comparison.recovering();
        let label = |(setting, values): (usize, &Vec<String>)| {
            let fails = comparison.never_recovered_share(setting) > Some(0.0)
                && !recovering.contains(&setting);
            values.join(", ") + if fails { " (does not recover)" } else { "" }
        };
        let labels = comparison.labels.iter().enumerate().map(label).collect();
        TradeOff { comparison, varying: varying(comparison, title.seeds.count), recovering, labels }
    }

    /// A metric is decided if it rules some recovering setting out, or if only one setting recovers.
    fn decided(&self) -> Vec<&VaryingMetric> {
        let contenders = 1..self.recovering.len().max(2);
        self.varying.iter().filter(|metric| contenders.contains(&metric.contenders.len())).collect()
    }

    fn page(&self, title: &Title) -> Page {
        let TradeOff { comparison, varying, recovering, labels } = self;
        let keys = comparison.keys.join(" and ");
        let verdict = if recovering.is_empty() {
            format!("No {keys} is known to recover, so none is best.")
        } else {
            let among = among(recovering, labels);
            format!("{}{among}.", headline(&keys, &self.decided(), !varying.is_empty(), labels))
        };
        let mut page = title::page(title, &comparison.keys);
        page.conclusion([verdict].into_iter().chain(unrecovered(comparison)).collect());
        write_tables(&mut page, comparison, title.seeds.count);
        page
    }
}

fn among(recovering: &[usize], labels: &[String]) -> &'static str {
    if recovering.len() < labels.len() { ", of the settings that recover" } else { "" }
}

/// `decided` are the metrics in which some recovering setting is clearly worse than another.
fn headline(keys: &str, decided: &[&VaryingMetric], is_varying: bool, labels: &[String]) -> String {
    let lowest = |metric: &VaryingMetric| metric.lowest(&format!("{keys} = "), labels);
    match (most_opposed(decided), decided) {
        (Some([a, b]), _) if a.contenders.len() == 1 && a.contenders == b.contenders => {
            let best = &labels[a.contenders[0]];
            format!("At {keys} = {best}, both {} and {} are lowest", a.name, b.name)
        }
        (Some([a, b]), _) if a.contenders.iter().any(|it| b.contenders.contains(it)) => {
            format!("The {}, and the {}", lowest(a), b.lowest("", labels))
        }
        (Some([a, b]), _) => {
            let [a, b] = [a, b].map(|metric| metric.lowest("", labels));
            format!("No setting of {keys} is best at everything: the {a}, and the {b}")
        }
        (None, [only]) => format!("The {}", lowest(only)),
        _ if is_varying => format!("{keys} made no difference beyond noise"),
        _ => format!("{keys} made no difference"),
    }
}

fn varying(comparison: &Comparison, runs: u64) -> Vec<VaryingMetric> {
    let metrics = comparison.columns.iter().enumerate().map(|(index, column)| {
        let (cells, unit) = (comparison.cells(index), &column.unit);
        let mean_and_coverage = |cell: &Cell| match cell.statistics(unit) {
            Some(all) => (Some(cell.mean(unit)), all.runs as f64 / runs as f64),
            None => (None, 0.0),
        };
        let (means, coverage) = cells.map(mean_and_coverage).unzip();
        let (axis, name) = (ChartAxis::of(column), column.name.clone());
        VaryingMetric { axis, name, means, coverage, contenders: comparison.contenders(index) }
    });
    let value = |mean: &Option<Interval>| mean.map(|mean| mean.value);
    metrics.filter(|all| all.means.iter().any(|mean| value(mean) != value(&all.means[0]))).collect()
}

/// The two metrics that most often move in opposite directions.
fn most_opposed<'a>(varying: &[&'a VaryingMetric]) -> Option<[&'a VaryingMetric; 2]> {
    let pairs = varying
        .iter()
        .enumerate()
        .flat_map(|(index, &up)| varying[index + 1..].iter().map(move |&across| [across, up]));
    pairs.min_by_key(|[across, up]| across.agreement(up))
}

fn curve([across, up]: [&VaryingMetric; 2], comparison: &Comparison, labels: &[String]) -> Figure {
    let point = |(setting, label): (usize, &String)| {
        let (last, others) = comparison.labels[setting].split_last()?;
        let others =
            comparison.keys.iter().zip(others).map(|(key, value)| format!("{key} = {value}"));
        Some(Point {
            at: [across.means[setting]?, up.means[setting]?],
            label: last.clone(),
            detail: label.clone(),
            mark: if setting == comparison.baseline { Mark::Present } else { Mark::Plain },
            series: Some(others.collect::<Vec<_>>().join(", ")),
        })
    };
    let points: Vec<_> = labels.iter().enumerate().filter_map(point).collect();
    let caption = format!(
        "A point for each setting, with the 95% intervals of its means. Its label is the value of {}. \
         The baseline is in a square.",
        comparison.keys.last().map_or("", String::as_str)
    );
    Figure::scatter("The trade-off", &caption, &[across.axis.clone(), up.axis.clone()], &points)
}

impl VaryingMetric {
    /// How often the two move the same way from one setting to the next, less how often they part.
    fn agreement(&self, other: &VaryingMetric) -> i64 {
        let step =
            |pair: &[Option<Interval>]| Some(pair[1]?.value.total_cmp(&pair[0]?.value) as i64);
        let steps = self.means.windows(2).zip(other.means.windows(2));
        steps.filter_map(|(mine, theirs)| Some(step(mine)? * step(theirs)?)).sum()
    }

    /// Names one setting only if it is clearly below every other. It follows a "the".
    fn lowest(&self, keys: &str, labels: &[String]) -> String {
        let (name, settings) = (&self.name, named(&self.contenders, |it| labels[it].clone()));
        match self.contenders.len() {
            1 => format!("mean {name} is lowest at {keys}{settings}"),
            _ => format!("settings with the least {name} cannot be told apart ({keys}{settings})"),
        }
    }

    /// The range of its means. Where it is lowest is said only if that is more than noise.
    fn extent(&self, recovering: &[usize], labels: &[String]) -> Option<String> {
        let known = self.means.iter().zip(&self.coverage);
        let known = known.filter_map(|(mean, &share)| Some((mean.as_ref()?.value, share)));
        let least = known.clone().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let most = known.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let [low, high] = [least, most].map(|(mean, share)| match share {
            1.0 => self.axis.show(mean),
            _ => format!(
                "{} (in the {} of runs that have one)",
                self.axis.show(mean),
                percent(share)
            ),
        });
        let (best, among) =
            (named(&self.contenders, |it| labels[it].clone()), among(recovering, labels));
        let verdict = match self.contenders.len() {
            _ if recovering.len() < 2 || self.contenders.is_empty() => String::new(),
            all if all == recovering.len() => format!("; none can be told from the best{among}"),
            1 => format!("; it is lowest at {best}{among}"),
            _ => format!("; the best cannot be told apart ({best}){among}"),
        };
        Some(format!("{} runs from {low} to {high}{verdict}.", self.name))
    }

    fn figure(&self, labels: &[String]) -> Figure {
        let row = |(label, mean): (&String, &Option<Interval>)| {
            let range = mean.map(|mean| Range {
                whisker: [mean.low, mean.high],
                core: None,
                centre: mean.value,
            });
            let value = mean.map_or("no value".into(), |mean| self.axis.show(mean.value));
            RangeRow { label: label.clone(), range, value, ..RangeRow::default() }
        };
        let rows: Vec<_> = labels.iter().zip(&self.means).map(row).collect();
        Figure::ranges(
            &format!("The mean of {}", self.name),
            "For each setting, with its 95% interval.",
            &self.axis,
            &rows,
        )
    }
}
