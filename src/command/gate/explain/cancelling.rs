//! Tells the rows that account for a change from those that only cancel one another.
//!
//! Pairing follows a line that has moved. But an edit can also hand a block's steps to the next
//! line, or a call's to another function, and such rows can be far larger than the true change.

use std::collections::BTreeMap;

/// Splits `rows` into those that matter and those that add up to nothing, each in their order. The
/// latter are the rows of a function whose total is unchanged, and then pairs of exact opposites.
/// If no other row is left, they all matter.
pub fn split<T>(
    rows: Vec<T>,
    changes: impl Fn(&T) -> Vec<i128>,
    function: impl Fn(&T) -> Option<String>,
) -> (Vec<T>, Vec<T>) {
    let changes = Vec::from_iter(rows.iter().map(changes));
    let functions = Vec::from_iter(rows.iter().map(function));
    let mut totals = BTreeMap::<&str, Vec<i128>>::new();
    for (function, change) in functions.iter().zip(&changes) {
        if let Some(function) = function {
            let total = totals
                .entry(function)
                .or_insert_with(|| vec![0; change.len()]);
            (total.iter_mut().zip(change)).for_each(|(total, change)| *total += change);
        }
    }
    let is_even = |function: &String| totals[&**function].iter().all(|total| *total == 0);
    let mut cancels = Vec::from_iter(
        functions
            .iter()
            .map(|own| own.as_ref().is_some_and(is_even)),
    );

    // Where more rows rose by an amount than fell by it, nothing tells which of them is the true rise.
    let mut alike = BTreeMap::<&[i128], usize>::new();
    for (change, _) in changes
        .iter()
        .zip(&cancels)
        .filter(|(_, cancels)| !**cancels)
    {
        *alike.entry(change).or_default() += 1;
    }
    for (change, cancels) in changes.iter().zip(&mut cancels) {
        let opposite = Vec::from_iter(change.iter().map(|amount| -amount));
        *cancels |= alike.get(&opposite[..]) == alike.get(&change[..]);
    }
    let is_any_left = cancels.contains(&false);
    let mut cancels = cancels.into_iter();
    rows.into_iter()
        .partition(|_| !(cancels.next() == Some(true) && is_any_left))
}

#[cfg(test)]
mod tests {
    use super::*;

    type Row = (&'static str, i128);

    fn apart(rows: &[Row]) -> (Vec<Row>, Vec<Row>) {
        split(
            rows.to_vec(),
            |row| vec![row.1],
            |row| Some(row.0.to_owned()),
        )
    }

    #[test]
    fn a_small_change_is_not_buried_by_work_that_only_moved() {
        let rows = [
            ("f", 900),
            ("g", -900),
            ("h", 700),
            ("h", -400),
            ("h", -300),
            ("f", 2),
        ];
        assert_eq!(apart(&rows).0, [("f", 2)]);
        assert_eq!(apart(&rows[..5]).0, rows[..5]);
        let rows = [("f", -1), ("g", 1), ("h", 1)];
        assert_eq!(apart(&rows).0, rows);
    }

    #[test]
    fn the_rows_that_matter_add_up_to_the_whole_change() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut has_cancelled = false;
        for _ in 0..500 {
            let row = |_| (["f", "g", "h"][random.usize(..3)], random.i128(-3..4));
            let rows = Vec::from_iter((0..8).map(row));
            let (real, cancelling) = apart(&rows);
            assert_eq!(real.len() + cancelling.len(), rows.len());
            assert_eq!(
                cancelling.iter().map(|row| row.1).sum::<i128>(),
                0,
                "{rows:?}"
            );
            has_cancelled |= !cancelling.is_empty();
        }
        assert!(has_cancelled);
    }
}
