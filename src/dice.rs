//! Random numbers that are the same on every machine and in every release, unlike a library's.

pub struct Dice(blake3::OutputReader);

impl Dice {
    /// Each purpose has numbers of its own.
    pub fn new(seed: u64, purpose: &str) -> Dice {
        Dice(blake3::Hasher::new().update(&seed.to_le_bytes()).update(purpose.as_bytes()).finalize_xof())
    }

    /// `end` is above zero, and so far below 2⁶⁴ that the remainder is as good as even.
    pub fn below(&mut self, end: usize) -> usize {
        let mut bytes = [0; 8];
        self.0.fill(&mut bytes);
        (u64::from_le_bytes(bytes) % end as u64) as usize
    }

    /// In a random order, which is drawn only as far as it is read.
    pub fn shuffled<T>(mut self, mut items: Vec<T>) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || (!items.is_empty()).then(|| items.swap_remove(self.below(items.len()))))
    }
}
