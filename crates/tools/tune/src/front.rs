//! The Pareto front: the settings that no other beats in one cost without losing in another.

/// Costs this close count as equal, so that noise does not fill the front with near twins.
const TOLERANCE: f64 = 1.05;

/// The places of the front's points, by their first cost. Of points that are as good as equal,
/// the earliest stands for all.
pub(crate) fn find(costs: &[[f64; 3]]) -> Vec<usize> {
    let covers = |a: usize, b: usize, factor: f64| {
        (0..3).all(|axis| costs[a][axis] <= costs[b][axis] * factor)
    };
    let all = 0..costs.len();
    let is_beaten = |b: usize| all.clone().any(|a| covers(a, b, 1.0) && costs[a] != costs[b]);
    let stand_in = |best: usize| all.clone().find(|&simpler| covers(simpler, best, TOLERANCE));
    let mut front: Vec<_> =
        all.clone().filter(|&index| !is_beaten(index)).filter_map(stand_in).collect();
    front.sort_unstable();
    front.dedup();
    // A stand-in may itself be covered, by a point that is clearly better in something else.
    for index in front.clone().into_iter().rev() {
        if front.iter().any(|&other| other != index && covers(other, index, TOLERANCE)) {
            front.retain(|&other| other != index);
        }
    }
    front.sort_by(|&a, &b| costs[a][0].total_cmp(&costs[b][0]));
    front
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_trade_offs_and_the_earliest_of_near_twins() {
        let costs = [
            [9.0, 9.0, 9.0],
            [5.1, 1.0, 0.0],
            [5.0, 1.0, 0.0],
            [1.0, 5.0, 0.0],
            [1.0, 5.0, 1.0],
            [8.0, 0.0, 7.0],
        ];
        assert_eq!(super::find(&costs), [3, 1, 5]);
    }
}
