//! Summarizes samples and prints them as a table.

/// What one benchmark cost on one interpreter.
#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub peak_mib: f64,
}

impl Sample {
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
        format!("{} {:8.1} ms {peak_mib:6.1} MiB", speedup.unwrap_or_default(), seconds * 1000.0)
    });
    print_line(label, cells);
}

pub fn print_summary(rows: &[Row], columns: usize) {
    let cells = (0..columns).map(|column| if column == 0 { String::new() } else { summary(rows, column) });
    print_line("geometric mean", cells);
}

/// A group with a failure has no mean: leaving the benchmark out would flatter the interpreter.
fn summary(rows: &[Row], column: usize) -> String {
    let pairs: Vec<(Sample, Sample)> = rows.iter().filter_map(|row| row[0].zip(row[column])).collect();
    if pairs.len() < rows.len() {
        return format!("{} of {} FAILED", rows.len() - pairs.len(), rows.len());
    }
    let speed = geometric_mean(pairs.iter().map(|(baseline, sample)| baseline.seconds / sample.seconds));
    let memory = geometric_mean(pairs.iter().map(|(baseline, sample)| sample.peak_mib / baseline.peak_mib));
    format!("{speed:.2}x speed, {memory:.2}x memory")
}

fn print_line(label: &str, cells: impl Iterator<Item = String>) {
    println!("{label:<28}{}", cells.map(|cell| format!("{cell:>33}")).collect::<String>());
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
        assert_eq!(summary(&rows, 1), "4.00x speed, 0.50x memory");
    }

    #[test]
    fn a_failure_takes_the_place_of_the_mean() {
        let rows = [vec![sample(2.0, 10.0), sample(1.0, 10.0)], vec![sample(8.0, 40.0), None]];
        assert_eq!(summary(&rows, 1), "1 of 2 FAILED");
    }
}
