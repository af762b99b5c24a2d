//! Prints figures as Markdown, and judges them against their bars.

use hank::system::files::MIB;

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
    Count,
    ShareOfCore,
}

#[derive(Clone, Copy)]
pub enum Bar {
    /// At most this many times the baseline.
    Times(f64),
    /// At least this many times as fast as the baseline.
    Faster(f64),
    /// In the figure's own unit.
    AtMost(f64),
    /// At most this much more than the baseline.
    Adds(f64),
}

pub struct Row {
    name: String,
    unit: Unit,
    figure: f64,
    baseline: Option<(String, f64)>,
    bar: Option<Bar>,
}

#[derive(Default)]
pub struct Table {
    held: usize,
    missed: Vec<String>,
}

impl Unit {
    pub fn row(self, name: impl Into<String>, figure: f64) -> Row {
        Row {
            name: name.into(),
            unit: self,
            figure,
            baseline: None,
            bar: None,
        }
    }

    fn show(self, figure: f64) -> String {
        match self {
            Self::Seconds if figure < 1.0 => format!("{} ms", rounded(figure * 1e3)),
            Self::Seconds => format!("{} s", rounded(figure)),
            Self::Bytes if figure < MIB as f64 => format!("{} KiB", rounded(figure / 1024.0)),
            Self::Bytes => format!("{} MiB", rounded(figure / MIB as f64)),
            Self::Count => grouped(figure.round() as usize),
            Self::ShareOfCore => format!("{:.1}%", figure * 100.0),
        }
    }
}

impl Row {
    pub fn against(self, baseline: impl Into<String>, figure: f64) -> Self {
        Self {
            baseline: Some((baseline.into(), figure)),
            ..self
        }
    }

    pub fn bar(self, bar: impl Into<Option<Bar>>) -> Self {
        Self {
            bar: bar.into(),
            ..self
        }
    }

    fn ratio(&self) -> Option<f64> {
        self.baseline.as_ref().map(|(_, baseline)| self.figure / baseline)
    }

    /// The bar in words, and whether it holds.
    fn judge(&self) -> Option<(String, bool)> {
        Some(match self.bar? {
            Bar::Times(most) => (format!("at most {most}x"), self.ratio()? <= most),
            Bar::Faster(least) => (format!("{least}x faster"), self.ratio()? * least <= 1.0),
            Bar::AtMost(most) => (format!("at most {}", self.unit.show(most)), self.figure <= most),
            Bar::Adds(most) => (
                format!("adds at most {}", self.unit.show(most)),
                self.figure - self.baseline.as_ref()?.1 <= most,
            ),
        })
    }
}

impl Table {
    pub fn begin(&self, group: &str) {
        let load = crate::usage::load()
            .map(|load| format!(" Load before it: {load}."))
            .unwrap_or_default();
        println!("\n`cargo bench -- {group}`.{load}\n");
        println!("| Measure | Figure | Baseline | Ratio | Bar | Holds |\n|---|---|---|---|---|---|");
    }

    pub fn add(&mut self, row: Row) {
        let baseline = row
            .baseline
            .as_ref()
            .map(|(name, figure)| format!("{name}: {}", row.unit.show(*figure)));
        let ratio = match row.ratio().filter(|ratio| ratio.is_finite()) {
            Some(ratio) if matches!(row.bar, Some(Bar::Faster(_))) => format!("{}x faster", rounded(1.0 / ratio)),
            Some(ratio) => format!("{}x", rounded(ratio)),
            None => String::new(),
        };
        let (bar, holds) = row.judge().unzip();
        let verdict = holds.map_or("", |holds| if holds { "yes" } else { "**no**" });
        let (figure, baseline, bar) = (
            row.unit.show(row.figure),
            baseline.unwrap_or_default(),
            bar.unwrap_or_default(),
        );
        println!("| {} | {figure} | {baseline} | {ratio} | {bar} | {verdict} |", row.name);
        self.held += usize::from(holds == Some(true));
        self.missed.extend((holds == Some(false)).then_some(row.name));
    }

    pub fn skip(&self, why: &str) {
        println!("| Skipped: {why} | | | | | |");
    }

    pub fn sum_up(&self) {
        println!("\nBars that hold: {} of {}.", self.held, self.held + self.missed.len());
        self.missed.iter().for_each(|name| println!("- Falls short: {name}"));
    }
}

/// To three digits.
fn rounded(figure: f64) -> String {
    let decimals = [10.0, 100.0].into_iter().filter(|&limit| figure < limit).count();
    format!("{figure:.decimals$}")
}

/// With commas between the thousands.
pub fn grouped(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}
