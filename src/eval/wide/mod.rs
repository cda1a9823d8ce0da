//! A second evaluation, for when a part of a formula has overflowed, underflowed or cancelled and the whole need not.

mod interpreter;
mod number;
mod unbounded;

use interpreter::Interpreter;

use super::Tape;

impl Tape {
    /// Outputs that are added to must begin as zeros, and streams must begin empty.
    pub fn run(&self, inputs: &[&[f64]], outputs: &mut [&mut [f64]], streams: &mut [Vec<f64>]) {
        self.run_in_doubles(inputs, outputs, streams);
        if !are_finite(outputs, streams) && inputs.first().is_none_or(|point| is_finite(point)) {
            self.run_again(inputs, outputs, streams);
        }
    }

    #[cold]
    fn run_again(&self, inputs: &[&[f64]], outputs: &mut [&mut [f64]], streams: &mut [Vec<f64>]) {
        // Usually a sum that is undefined or too large spoils the result, and the rest of its terms are not needed.
        for may_cut_short in [true, false] {
            let mut buffers: Vec<Vec<f64>> = outputs.iter().map(|output| vec![0.0; output.len()]).collect();
            let mut slices: Vec<&mut [f64]> = buffers.iter_mut().map(Vec::as_mut_slice).collect();
            let mut pushed = vec![Vec::new(); streams.len()];
            if Interpreter::new(self, inputs, &mut slices, &mut pushed, may_cut_short).run() {
                // A point that rounding puts on the edge of the domain stays there, as it does for the value alone.
                let pairs = outputs.iter_mut().flat_map(|output| output.iter_mut()).zip(buffers.into_iter().flatten());
                pairs.filter(|(_, wide)| !wide.is_nan()).for_each(|(number, wide)| *number = wide);
                return streams.swap_with_slice(&mut pushed);
            }
            if !are_finite(&slices, &pushed) {
                return;
            }
        }
    }

    /// Runs it many times, each run's first output being the next one's first input. `in_doubles` does the same
    /// faster, and the runs in which it fails are found by bisection.
    pub fn repeat(&self, state: &mut Vec<f64>, times: u64, in_doubles: &impl Fn(&mut Vec<f64>, u64)) {
        let before = state.clone();
        in_doubles(state, times);
        if is_finite(state) || !is_finite(&before) {
            return;
        }
        if times == 1 {
            return self.run_again(&[&before], &mut [state], &mut []);
        }
        *state = before;
        self.repeat(state, times / 2, in_doubles);
        self.repeat(state, times - times / 2, in_doubles);
    }
}

fn are_finite(outputs: &[&mut [f64]], streams: &[Vec<f64>]) -> bool {
    outputs.iter().all(|output| is_finite(output)) && streams.iter().all(|stream| is_finite(stream))
}

pub fn is_finite(numbers: &[f64]) -> bool {
    numbers.iter().fold(true, |all, number| all & number.is_finite())
}
