//! Formats, hashes and sorts on a second thread, until it is ended.
use std::collections::{BTreeMap, HashMap};

fn round(seed: u64) -> usize {
    let mut counts: HashMap<String, u64> = HashMap::new();
    for number in 0..100_000u64 {
        let key = format!("{:x}", number.wrapping_mul(seed) % 40_009);
        *counts.entry(key).or_default() += number;
    }
    let mut rows: Vec<(String, u64)> = counts.into_iter().collect();
    rows.sort();
    rows.into_iter().collect::<BTreeMap<String, u64>>().len()
}

fn main() {
    let worker = std::thread::spawn(|| (1..).all(|seed: u64| round(seed * 2 + 1) > 0));
    worker.join().unwrap();
}
