// Built for its debug information, and never run.
use std::collections::BTreeMap;

mod shelf {
    pub fn digest(text: &str) -> u32 {
        text.bytes().fold(1, |state: u32, letter| state.rotate_left(5) ^ u32::from(letter))
    }

    #[inline(never)]
    pub fn weigh(items: &mut [u32]) -> u32 {
        items.sort_unstable_by_key(|item| item % 9);
        items.iter().filter(|item| **item > 3).map(|item| item / 3).sum()
    }
}

fn main() {
    let mut groups: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for word in std::env::args() {
        let digest = shelf::digest(&word);
        groups.entry(digest % 7).or_default().push(digest);
    }
    println!("{}", groups.values_mut().map(|items| shelf::weigh(items)).sum::<u32>());
}
