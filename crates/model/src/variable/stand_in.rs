//! Characters that stand in for variables while a selector is built around a text, so that nothing escapes their braces.

use super::{Part, join};

/// For private use, so that no page has them.
const FIRST: u32 = 0x10_fe00;

#[derive(Default)]
pub struct StandIns(Vec<String>);

impl StandIns {
    pub fn is_stand_in(c: char) -> bool {
        u32::from(c) >= FIRST
    }

    /// `None` if it has too many variables.
    pub fn plain(&mut self, parts: &[Part]) -> Option<String> {
        let spell = |part: &Part| match part {
            Part::Text(text) => Some(text.clone()),
            Part::Variable(name) => {
                let at = self.0.iter().position(|known| known == name).unwrap_or(self.0.len());
                let stand_in = char::from_u32(FIRST + at as u32)?;
                self.0.extend((at == self.0.len()).then(|| name.clone()));
                Some(stand_in.into())
            }
        };
        parts.iter().map(spell).collect()
    }

    /// The template for a text that was built from what `plain` gave.
    pub fn template(&self, text: &str) -> String {
        let mut parts = Vec::new();
        for c in text.chars() {
            match (u32::from(c).checked_sub(FIRST).and_then(|at| self.0.get(at as usize)), parts.last_mut()) {
                (Some(name), _) => parts.push(Part::Variable(name.clone())),
                (None, Some(Part::Text(text))) => text.push(c),
                (None, _) => parts.push(Part::Text(c.into())),
            }
        }
        join(&parts)
    }
}
