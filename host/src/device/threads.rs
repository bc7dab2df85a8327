//! Work on all cores, for generic code. rayon's scheduler is compiled again for each closure that it is given, so
//! these hand it only trait objects.

use std::sync::Mutex;

use rayon::prelude::*;

/// Calls `task` with each index below `count`.
pub fn for_each_index(count: usize, task: &(dyn Fn(usize) + Sync)) {
    // Handing a lone task to the pool would only make its caller wait.
    if count == 1 { task(0) } else { (0..count).into_par_iter().for_each(task) }
}

/// Calls `task` with each item. An item should be worth a lock.
pub fn for_each<T>(items: impl ExactSizeIterator<Item = T> + Send, task: impl Fn(T) + Sync) {
    let count = items.len();
    let queue = Mutex::new(items);
    for_each_index(count, &|_| {
        let item = queue.lock().expect("taking an item does not panic").next();
        task(item.expect("an item for each index"));
    });
}

/// The result of `task` for each item, in their order.
pub fn map<T, R: Send>(
    items: impl ExactSizeIterator<Item = T> + Send,
    task: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut results = Vec::new();
    results.resize_with(items.len(), || None);
    for_each(items.zip(&mut results), |(item, result)| *result = Some(task(item)));
    results.into_iter().map(|result| result.expect("every task has run")).collect()
}

/// Does two things, at once if a thread is free.
pub fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(first, second);
}

/// What `task` gives for each item, in their order. A thread takes `share` items at a time, and a few shares are not
/// worth waking the others.
pub fn filter_map<T: Sync, R: Send>(
    items: &[T],
    share: usize,
    task: impl Fn(&T) -> Option<R> + Sync,
) -> Vec<R> {
    let in_turn = |items: &[T]| items.iter().filter_map(&task).collect::<Vec<R>>();
    if items.len() <= 3 * share {
        return in_turn(items);
    }
    map(items.chunks(share), in_turn).into_iter().flatten().collect()
}
