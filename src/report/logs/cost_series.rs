//! Infers whether bash Hank's figures are each call's own cost or a session's running total.
//!
//! A series is rows whose `loop` rises. It holds running totals if its figure rises at every row, and its last row's
//! dollars per token exceed its first row's by over 10%.

use super::call::Call;
use crate::model::cost::tidy;

const RATE_MARGIN: f64 = 1.1;
/// A longer series is judged on this many rows, which keeps memory flat.
const MOST_HELD: usize = 5000;

#[derive(Default)]
pub struct CostSeries {
    /// The previous row's loop and figure.
    previous: Option<(u32, Option<f64>)>,
    reading: Reading,
    /// The rows that await the reading.
    held: Vec<Call<'static>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Reading {
    #[default]
    Open,
    PerCall,
    RunningTotals,
}

impl CostSeries {
    /// Passes on, with their own costs, the rows that this one settles.
    pub fn push(&mut self, mut call: Call, emit: &mut impl FnMut(&Call)) {
        if !self.is_continued_by(&call) {
            self.settle(emit);
            self.previous = None;
            self.reading = Reading::Open;
        }
        if !call.estimated {
            return emit(&call);
        }
        let before = self
            .previous
            .replace((call.loop_number, call.cost_usd))
            .map(|(_, figure)| figure);
        let rose = call.cost_usd.is_some() && before.is_none_or(|before| call.cost_usd > before);
        if !rose {
            self.release(Reading::PerCall, emit);
        }
        match self.reading {
            Reading::Open => self.held.push(call.into_owned()),
            Reading::PerCall => emit(&call),
            Reading::RunningTotals => {
                subtract(&mut call, before.flatten());
                emit(&call);
            }
        }
        if self.held.len() == MOST_HELD {
            self.settle(emit);
        }
    }

    pub fn is_continued_by(&self, call: &Call) -> bool {
        call.estimated && self.previous.is_some_and(|(number, _)| call.loop_number > number)
    }

    /// Judges the rows so far as if they were the whole series, and passes them on.
    pub fn settle(&mut self, emit: &mut impl FnMut(&Call)) {
        let [first, .., last] = [self.held.first(), self.held.last()].map(|call| call.map(rate));
        if let Some((first, last)) = first.zip(last) {
            self.release(
                if last > first * RATE_MARGIN {
                    Reading::RunningTotals
                } else {
                    Reading::PerCall
                },
                emit,
            );
        }
    }

    fn release(&mut self, reading: Reading, emit: &mut impl FnMut(&Call)) {
        self.reading = reading;
        let mut before = None;
        for mut call in self.held.drain(..) {
            if reading == Reading::RunningTotals {
                let figure = call.cost_usd;
                subtract(&mut call, std::mem::replace(&mut before, figure));
            }
            emit(&call);
        }
    }
}

/// Dollars per token.
fn rate(call: &Call) -> f64 {
    call.cost_usd.unwrap_or_default() / call.tokens.total() as f64
}

fn subtract(call: &mut Call, earlier_total: Option<f64>) {
    call.cost_usd = call
        .cost_usd
        .map(|total| tidy(total - earlier_total.unwrap_or_default()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::cost::Tokens;

    /// Each row is a loop, a figure and a count of tokens.
    fn own_costs(rows: &[(u32, f64, u64)]) -> Vec<f64> {
        let mut series = CostSeries::default();
        let mut costs = Vec::new();
        let mut emit = |call: &Call| costs.extend(call.cost_usd);
        for &(loop_number, figure, input_tokens) in rows {
            let tokens = Tokens {
                input_tokens,
                ..Tokens::default()
            };
            series.push(
                Call {
                    loop_number,
                    cost_usd: Some(figure),
                    tokens,
                    estimated: true,
                    ..Call::default()
                },
                &mut emit,
            );
        }
        series.settle(&mut emit);
        costs
    }

    #[test]
    fn running_totals_become_each_calls_own_cost() {
        let rows = [(1, 1.0, 10), (2, 2.0, 10), (3, 2.5, 5), (1, 0.5, 5), (2, 1.5, 10)];
        assert_eq!(own_costs(&rows), [1.0, 1.0, 0.5, 0.5, 1.0]);
    }

    #[test]
    fn figures_that_fall_once_or_rise_with_their_tokens_are_per_call() {
        assert_eq!(
            own_costs(&[(1, 1.0, 10), (2, 2.0, 10), (3, 2.0, 10), (4, 9.0, 10)]),
            [1.0, 2.0, 2.0, 9.0]
        );
        assert_eq!(own_costs(&[(1, 1.0, 10), (2, 2.0, 20), (3, 3.2, 30)]), [1.0, 2.0, 3.2]);
    }

    #[test]
    fn a_stretch_too_long_to_hold_adds_up_to_its_last_total() {
        let rows: Vec<_> = (1..=MOST_HELD as u32 * 2)
            .map(|number| (number, f64::from(number), 10))
            .collect();
        assert_eq!(own_costs(&rows), vec![1.0; rows.len()]);
    }
}
