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

    /// Writes the lines if there are any.
    pub fn lines(&mut self, lines: Option<String>) {
        lines.into_iter().for_each(|lines| self.line(lines));
    }

    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.indent();
        write(self);
        self.dedent();
    }

    /// Returns its length so far.
    pub fn indent(&mut self) -> usize {
        self.depth += 1;
        self.length()
    }

    pub fn dedent(&mut self) {
        self.depth -= 1;
    }

    pub fn length(&self) -> usize {
        self.text.len()
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The parts that are not empty, with `gap` between them.
pub fn joined<T: AsRef<str>>(parts: impl IntoIterator<Item = T>, gap: &str) -> String {
    let parts: Vec<T> = parts.into_iter().collect();
    let trimmed = parts.iter().map(|part| part.as_ref().trim_matches('\n'));
    trimmed.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(gap) + "\n"
}

/// Whether a character is written as an escape, since a reader would miss it or an editor would act on it.
pub fn needs_escape(c: char) -> bool {
    let steers = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}');
    c.is_control() || (c.is_whitespace() && c != ' ') || reenact_model::text::is_invisible(c) || steers
}
