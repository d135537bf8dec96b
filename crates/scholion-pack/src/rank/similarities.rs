//! How near in meaning each record is to a text.

/// It is empty if semantic search is off or has failed.
#[derive(Default)]
pub struct Similarities {
    /// Each record has a value from 0, for what a model gives by chance, to 1.
    values: Vec<f32>,
    pub is_degraded: bool,
}

impl Similarities {
    /// `chance` is the cosine that the model gives two texts which have nothing in common.
    pub fn from_cosines(cosines: &[f32], chance: f32, is_degraded: bool) -> Self {
        let values = cosines.iter().map(|cosine| ((cosine - chance) / (1.0 - chance)).max(0.0)).collect();
        Self { values, is_degraded }
    }

    pub fn failed() -> Self {
        Self { values: Vec::new(), is_degraded: true }
    }

    pub(super) fn is_known(&self) -> bool {
        !self.values.is_empty()
    }

    pub(super) fn of(&self, number: usize) -> f32 {
        self.values.get(number).copied().unwrap_or(0.0)
    }
}
