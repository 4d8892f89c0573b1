//! A list that keeps only its latest entries, so that the file which holds it stays small.

/// Its greatest length.
pub const KEPT: usize = 256;

/// Returns the value under `key`, after creating it if need be and moving it to the front. The
/// oldest entry drops out of a full list.
pub fn touch<K: PartialEq, V: Default>(list: &mut Vec<(K, V)>, key: K) -> &mut V {
    let old = list
        .iter()
        .position(|(own, _)| *own == key)
        .map(|index| list.remove(index).1);
    list.truncate(KEPT - 1);
    list.insert(0, (key, old.unwrap_or_default()));
    &mut list[0].1
}
