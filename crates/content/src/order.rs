//! Sorting for short lists. The standard library's sort adds 5 KB to the content script for each use.

/// The items from the lowest rank to the highest. Equal ones keep their order.
pub fn by_rank<T>(items: impl IntoIterator<Item = T>, rank: impl Fn(&T) -> usize) -> Vec<T> {
    let (mut ranks, mut sorted) = (Vec::new(), Vec::new());
    for item in items {
        sorted.insert(place(&mut ranks, rank(&item)), item);
    }
    sorted
}

fn place(ranks: &mut Vec<usize>, rank: usize) -> usize {
    let at = ranks.partition_point(|other| *other <= rank);
    ranks.insert(at, rank);
    at
}

/// A rank in which each flaw weighs more than all those after it.
pub fn flaws(flaws: &[bool]) -> usize {
    flaws.iter().fold(0, |rank, flaw| 2 * rank + usize::from(*flaw))
}
