//! Colours by meaning.

use anstyle::{Ansi256Color, Style};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, then three of Paul Tol's.
const SERIES: [u32; 9] = [0xD55E00, 0x0072B2, 0x009E73, 0xE69F00, 0xCC79A7, 0x56B4E9, 0x332288, 0x882255, 0x999933];
/// Their nearest terminal colours that can be read on both dark and light backgrounds.
const SERIES_ANSI: [u8; 9] = [166, 32, 36, 178, 175, 74, 99, 125, 142];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    Text,
    /// Axes, and lines that only guide the eye.
    Muted,
    Grid,
    Paper,
    /// A region that the constraints rule out.
    Excluded,
    Series(usize),
    /// A series' colour, pale enough to draw on.
    Tint(usize),
    /// A height from 0 to 1.
    Height(f64),
    /// A height from 0 to 1, in a shade that leaves the colours to the series.
    Wash(f64),
}

impl Ink {
    pub const SERIES_COUNT: usize = SERIES.len();

    pub(super) fn rgb(self) -> [u8; 3] {
        let blend = |from: u32, to: u32, share: f64| {
            let (from, to) = (channels(from), channels(to));
            [0, 1, 2].map(|i| (from[i] as f64 * (1.0 - share) + to[i] as f64 * share).round() as u8)
        };
        match self {
            Ink::Text => channels(0x22262B),
            Ink::Muted => channels(0x66707C),
            Ink::Grid => channels(0xE4E7EB),
            Ink::Excluded => channels(0xB4B0AC),
            Ink::Paper => channels(0xFFFFFF),
            Ink::Series(index) => channels(SERIES[index % SERIES.len()]),
            Ink::Tint(index) => blend(SERIES[index % SERIES.len()], 0xFFFFFF, 0.35),
            Ink::Height(height) => colorous::VIRIDIS.eval_continuous(height).as_array(),
            Ink::Wash(height) => blend(0x8FABCE, 0xF3F5F7, height.powf(0.8)),
        }
    }

    pub(super) fn style(self) -> Style {
        let colour = |code: u8| Style::new().fg_color(Some(Ansi256Color(code).into()));
        match self {
            Ink::Text | Ink::Paper => Style::new(),
            Ink::Muted | Ink::Grid | Ink::Excluded | Ink::Wash(_) => colour(244),
            Ink::Series(index) | Ink::Tint(index) => colour(SERIES_ANSI[index % SERIES_ANSI.len()]),
            Ink::Height(height) => {
                const RAMP: [u8; 8] = [97, 61, 67, 31, 36, 71, 106, 178];
                colour(RAMP[(height.clamp(0.0, 1.0) * 7.0).round() as usize])
            }
        }
    }
}

fn channels(hex: u32) -> [u8; 3] {
    let [_, red, green, blue] = hex.to_be_bytes();
    [red, green, blue]
}
