//! Builds indented source, line by line.

pub struct Writer {
    text: String,
    unit: &'static str,
    depth: usize,
}

impl Writer {
    pub fn new(unit: &'static str) -> Self {
        Self { text: String::new(), unit, depth: 0 }
    }

    /// Writes one line or several.
    pub fn line(&mut self, lines: impl AsRef<str>) {
        for line in lines.as_ref().split('\n') {
            if !line.is_empty() {
                self.text += &self.unit.repeat(self.depth);
            }
            self.text += line;
            self.text.push('\n');
        }
    }

    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.depth += 1;
        write(self);
        self.depth -= 1;
    }

    pub fn finish(self) -> String {
        self.text
    }
}
