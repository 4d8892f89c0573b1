//! Columns of numbers, each row followed by its label.

use anstyle::{AnsiColor, Style};

use super::compare::Change;

pub struct Table<'a> {
    /// Each column's counter and heading.
    pub columns: &'a [(&'a str, &'a str)],
    /// Whether the numbers are differences.
    pub signed: bool,
    /// A row without numbers continues the one above.
    rows: Vec<(Option<Vec<i128>>, Style, String)>,
}

impl<'a> Table<'a> {
    pub fn new(columns: &'a [(&'a str, &'a str)], signed: bool) -> Self {
        Self {
            columns,
            signed,
            rows: Vec::new(),
        }
    }

    /// Adds a row with the sum of `changes`.
    pub fn row<'c>(
        &mut self,
        changes: impl IntoIterator<Item = &'c Change>,
        style: Style,
        label: String,
    ) {
        let mut numbers = vec![0; self.columns.len()];
        for change in changes {
            for (sum, (counter, _)) in numbers.iter_mut().zip(self.columns) {
                *sum += change.get(*counter).unwrap_or(&0);
            }
        }
        self.rows.push((Some(numbers), style, label));
    }

    pub fn continuation(&mut self, style: Style, label: String) {
        self.rows.push((None, style, label));
    }

    pub fn render(&self) -> String {
        let width = |column: usize| {
            let numbers = self
                .rows
                .iter()
                .filter_map(|(numbers, ..)| Some(numbers.as_ref()?[column]));
            let heading = self.columns[column].1.chars().count();
            numbers
                .map(|number| self.spell(number).len())
                .fold(heading, usize::max)
        };
        let widths: Vec<usize> = (0..self.columns.len()).map(width).collect();

        let bold = Style::new().bold();
        let mut text = String::new();
        for ((_, heading), width) in self.columns.iter().zip(&widths) {
            text += &format!("  {bold}{heading:>width$}{bold:#}");
        }
        text.push('\n');
        for (numbers, style, label) in &self.rows {
            for (column, width) in widths.iter().enumerate() {
                let number = numbers.as_ref().map(|numbers| numbers[column]);
                let colour = style.fg_color(match number {
                    Some(1..) if self.signed => Some(AnsiColor::Red.into()),
                    Some(..=-1) => Some(AnsiColor::Green.into()),
                    _ => None,
                });
                let cell = number.map_or(String::new(), |number| self.spell(number));
                text += &format!("  {colour}{cell:>width$}{colour:#}");
            }
            text += &format!("  {style}{label}{style:#}\n");
        }
        text
    }

    fn spell(&self, number: i128) -> String {
        if self.signed && number != 0 {
            format!("{number:+}")
        } else {
            number.to_string()
        }
    }
}
