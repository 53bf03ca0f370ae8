//! Summarizes samples and prints them as a table.

use std::fmt;

use crate::process::Finished;

/// What one benchmark cost on one interpreter.
#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub peak_mib: f64,
}

impl Sample {
    pub fn of(seconds: f64, process: &Finished) -> Self {
        Self { seconds, peak_mib: process.peak_bytes as f64 / f64::from(1 << 20) }
    }

    /// The median of each figure. There is at least one sample.
    pub fn median(samples: &[Self]) -> Self {
        Self {
            seconds: median(samples.iter().map(|sample| sample.seconds).collect()),
            peak_mib: median(samples.iter().map(|sample| sample.peak_mib).collect()),
        }
    }
}

/// One benchmark's result on each interpreter, the baseline first. `None` is a failure.
pub type Row = Vec<Option<Sample>>;

pub fn print_heading<'a>(group: &str, interpreters: impl Iterator<Item = &'a str>) {
    println!();
    print_line(group, interpreters.map(str::to_owned));
}

pub fn print_row(label: &str, row: &Row) {
    let cells = row.iter().enumerate().map(|(column, result)| {
        let Some(Sample { seconds, peak_mib }) = result else { return "FAILED".to_owned() };
        let speedup = row[0].filter(|_| column > 0).map(|baseline| format!("{:.2}x", baseline.seconds / seconds));
        let (time, unit) = if *seconds < 1e-3 { (seconds * 1e6, "µs") } else { (seconds * 1e3, "ms") };
        format!("{} {time:8.2} {unit} {peak_mib:6.1} MiB", speedup.unwrap_or_default())
    });
    print_line(label, cells);
}

pub fn print_means(means: impl Iterator<Item = Option<Mean>>) {
    let cells = means.map(|mean| mean.map_or("FAILED".to_owned(), |mean| mean.to_string()));
    print_line("geometric mean", [String::new()].into_iter().chain(cells));
}

pub fn print_line(label: &str, cells: impl Iterator<Item = String>) {
    println!("{label:<38}{}", cells.map(|cell| format!(" {cell:>32}")).collect::<String>());
}

/// One interpreter's geometric means over a group, as multiples of the baseline's.
#[derive(Clone, Copy)]
pub struct Mean {
    pub speed: f64,
    pub memory: f64,
    /// How many rows are left out, because they failed.
    pub missing: usize,
}

impl Mean {
    pub fn of(rows: &[Row], column: usize) -> Option<Self> {
        let pairs: Vec<(Sample, Sample)> = rows.iter().filter_map(|row| row[0].zip(row[column])).collect();
        let speed = geometric_mean(pairs.iter().map(|(baseline, sample)| baseline.seconds / sample.seconds));
        let memory = geometric_mean(pairs.iter().map(|(baseline, sample)| sample.peak_mib / baseline.peak_mib));
        (!pairs.is_empty()).then_some(Self { speed, memory, missing: rows.len() - pairs.len() })
    }

    pub fn note(&self) -> String {
        if self.missing == 0 { String::new() } else { format!(" ({} failed)", self.missing) }
    }
}

impl fmt::Display for Mean {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.2}x speed, {:.2}x memory{}", self.speed, self.memory, self.note())
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(seconds: f64, peak_mib: f64) -> Option<Sample> {
        Some(Sample { seconds, peak_mib })
    }

    #[test]
    fn medians_of_odd_and_even_counts() {
        assert_eq!(median(vec![9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(vec![9.0, 1.0, 2.0, 4.0]), 3.0);
    }

    #[test]
    fn a_group_is_summarized_by_geometric_means() {
        let rows = [vec![sample(2.0, 10.0), sample(1.0, 10.0)], vec![sample(8.0, 40.0), sample(1.0, 10.0)]];
        assert_eq!(Mean::of(&rows, 1).unwrap().to_string(), "4.00x speed, 0.50x memory");
    }

    #[test]
    fn a_mean_says_what_it_leaves_out() {
        let rows = [vec![sample(2.0, 10.0), sample(1.0, 10.0)], vec![sample(8.0, 40.0), None]];
        assert_eq!(Mean::of(&rows, 1).unwrap().to_string(), "2.00x speed, 1.00x memory (1 failed)");
    }
}
