//! The order in which people expect names: `rows/9` comes before `rows/10`.

use std::cmp::Ordering;

/// Compares two names, and each run of digits in them as a number.
pub fn order(a: &str, b: &str) -> Ordering {
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}

/// A key for each number in `name`, and for each byte outside one. A number sorts where the digit
/// `0` does, and then by its length and its digits, so it may be of any size.
fn pieces(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
    name.as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
        .map(|piece| {
            let zeros = piece.iter().take_while(|&&digit| digit == b'0').count();
            if piece[0].is_ascii_digit() {
                (b'0', piece.len() - zeros, &piece[zeros..])
            } else {
                (piece[0], 0, piece)
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_as_numbers_from_any_order() {
        let sorted = [
            "a",
            "a/0",
            "a/09",
            "a/9",
            "a/9/2",
            "a/9/11",
            "a/10",
            "a/99999999999999999999999",
            "a/x",
            "b",
            "é",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let mut names = sorted;
            random.shuffle(&mut names);
            names.sort_by(|a, b| order(a, b));
            assert_eq!(names, sorted);
        }
    }
}
