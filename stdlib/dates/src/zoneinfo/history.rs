//! Every change of a zone's clocks, and the rule that holds after the last. Times are seconds since 1970.

use super::Period;
use super::rule::Rule;
use pyvm_vm::prelude::*;

#[derive(Trace)]
struct Change {
    utc: i64,
    /// What the clocks read just before and just after, the later reading first.
    local: (i64, i64),
    /// The period that begins.
    period: usize,
}

#[derive(Trace)]
pub struct History {
    periods: Vec<Period>,
    changes: Vec<Change>,
    /// The period before the first change.
    earliest: usize,
    rule: Rule,
}

fn numbers<T: for<'a> FromValue<'a>>(thread: &mut Thread, sequence: &Value) -> PyResult<Vec<T>> {
    ops::collect(thread, sequence)?.iter().map(|number| number.to(thread)).collect()
}

/// How much each period saves. The file says only whether it does, so this is judged by its standard neighbours.
fn savings(offsets: &[i32], saves: &[bool], order: &[usize]) -> Vec<i64> {
    let mut savings = vec![0; offsets.len()];
    for (position, &period) in order.iter().enumerate().skip(1).filter(|&(_, &period)| saves[period]) {
        let neighbours = [order.get(position - 1), order.get(position + 1).filter(|_| period + 1 < offsets.len())];
        for &other in neighbours.into_iter().flatten().filter(|&&other| !saves[other]) {
            if savings[period] == 0 {
                savings[period] = i64::from(offsets[period]) - i64::from(offsets[other]);
            }
        }
    }
    savings.iter().zip(saves).map(|(&saving, &saves)| if saves && saving == 0 { 3600 } else { saving }).collect()
}

impl History {
    pub fn read(thread: &mut Thread, file: &Value) -> PyResult<History> {
        let data = super::call_library(thread, "zoneinfo._common", "load_data", file)?;
        let Some([order, times, offsets, saves, names, rule]) = data.exact::<Tuple>().map(|data| data.items()) else {
            bail!(thread, ValueError, "Invalid data result type: {}", data.class());
        };
        let (order, times): (Vec<usize>, Vec<i64>) = (numbers(thread, order)?, numbers(thread, times)?);
        let (offsets, saves, names): (Vec<i32>, Vec<bool>, _) =
            (numbers(thread, offsets)?, numbers(thread, saves)?, ops::collect(thread, names)?);
        if let Some(stray) = order.iter().find(|&&period| period >= offsets.len()) {
            bail!(thread, ValueError, "Invalid transition index found while reading: {stray}");
        } else if saves.len() != offsets.len() || names.len() != offsets.len() {
            bail!(thread, ValueError, "Invalid TZif file: its tables differ in length");
        }
        let parts = offsets.iter().zip(savings(&offsets, &saves, &order)).zip(names);
        let periods: Vec<_> =
            parts.map(|((&offset, saving), name)| Period::new(thread, offset.into(), saving, name)).collect();
        let changes = times.iter().zip(&order).zip([0].iter().chain(&order)).map(|((&utc, &period), &before)| {
            let [before, after] = [before, period].map(|period| utc.saturating_add(periods[period].seconds));
            Change { utc, local: (before.max(after), before.min(after)), period }
        });
        let changes = changes.collect();
        let rule = match (
            rule.downcast::<Bytes>().filter(|text| !text.is_empty()),
            order.last().map(|&last| &periods[last]).or(periods.last()),
        ) {
            (Some(text), _) => Rule::parse(thread, text)?,
            (None, Some(last)) => Rule::fixed(last.clone()),
            (None, None) => bail!(thread, ValueError, "No time zone information found."),
        };
        Ok(History { periods, changes, earliest: saves.iter().position(|saves| !saves).unwrap_or(0), rule })
    }

    /// The zone's period, if it has never had another.
    pub fn only_period(&self) -> Option<&Period> {
        let period = self.rule.only_period().filter(|_| self.periods.len() <= 1)?;
        let is_same = |other: &Period| {
            other.seconds == period.seconds
                && *other.saving == *period.saving
                && ops::plain_equal(&other.name, &period.name) == Some(true)
        };
        self.periods.iter().all(is_same).then_some(period)
    }

    /// The period that follows so many changes.
    fn after(&self, count: usize) -> &Period {
        &self.periods[count.checked_sub(1).map_or(self.earliest, |last| self.changes[last].period)]
    }

    pub fn at_local(&self, time: i64, year: i64, fold: bool) -> &Period {
        let start = |change: &Change| if fold { change.local.1 } else { change.local.0 };
        if self.changes.last().is_none_or(|last| time > start(last)) {
            return self.rule.at_local(time, year, fold);
        }
        self.after(self.changes.partition_point(|change| start(change) <= time))
    }

    /// The period, and whether the clocks have already read what they read then.
    pub fn at_utc(&self, time: i64, year: i64) -> (&Period, bool) {
        let count = self.changes.partition_point(|change| change.utc <= time);
        let is_ruled = self.changes.last().is_none_or(|last| time > last.utc);
        let (period, fold) = if is_ruled { self.rule.at_utc(time, year) } else { (self.after(count), false) };
        let repeats =
            |last: usize| self.after(last).seconds - period.seconds > time.saturating_sub(self.changes[last].utc);
        (period, fold || count.checked_sub(1).is_some_and(repeats))
    }
}
