//! Paths that grow, as a GIF. Each frame stores only the pixels that changed.

use color_quant::NeuQuant;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::font::SMALL;
use super::ink::Ink;
use super::layout::Page;
use super::raster::{Canvas, Pixel, unencodable};
use super::scene::{Anchor, Mark};
use crate::diagnostic::{Result, interrupt, progress};

const FRAMES: u64 = 100;
/// Durations, in hundredths of a second.
const PLAYING_TIME: usize = 600;
const LONGEST_FRAME: usize = 70;
const FINAL_PAUSE: u16 = 200;
/// The palette is learnt from about so many pixels at most.
const PIXELS_LEARNT: usize = 50_000;
/// The palette index of a pixel that keeps its colour.
const UNCHANGED: u8 = 255;

pub(super) fn gif(page: &Page) -> Result<Vec<u8>> {
    let last = page.figure.series().filter_map(|series| series.steps.last().copied()).max().unwrap_or(0);
    let background = Canvas::with_background(page)?;
    let picture = |step: u64| -> Result<Canvas> {
        let mut canvas = background.clone();
        let corner = [page.size[0] - 14.0, page.size[1] - 17.0];
        canvas.paint(&page.series(step))?;
        canvas.paint(&[Mark::text(&format!("step {step}"), corner, SMALL, Anchor::End)])?;
        Ok(canvas)
    };

    let mut palette = Palette::new(page, &picture(last)?);
    let [width, height] = page.pixels().map(|length| length as u16);
    let mut encoder =
        gif::Encoder::new(Vec::new(), width, height, palette.colours.as_flattened()).map_err(unencodable)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(unencodable)?;
    let steps = thinned(last, FRAMES);
    let mut shown = Vec::new();
    for (index, &step) in steps.iter().enumerate() {
        progress::report("frames", index as u64, Some(steps.len() as u64));
        let pixels = picture(step)?.pixels;
        let index =
            |(i, &pixel): (usize, _)| if shown.get(i) == Some(&pixel) { UNCHANGED } else { palette.index(pixel) };
        let frame = gif::Frame {
            width,
            height,
            buffer: pixels.iter().enumerate().map(index).collect(),
            transparent: Some(UNCHANGED),
            dispose: gif::DisposalMethod::Keep,
            delay: if step == last { FINAL_PAUSE } else { (PLAYING_TIME / steps.len()).min(LONGEST_FRAME) as u16 },
            ..gif::Frame::default()
        };
        interrupt::check()?;
        encoder.write_frame(&frame).map_err(unencodable)?;
        shown = pixels;
    }
    encoder.into_inner().map_err(unencodable)
}

/// Every step up to `last`, or `most` after the first: close together early on, where most happens, then ever sparser.
pub fn thinned(last: u64, most: u64) -> Vec<u64> {
    let skipped = |k: u64| (last.saturating_sub(most) as f64 * (k as f64 / most as f64).powi(3)) as u64;
    (0..last.min(most)).map(|k| k + skipped(k)).chain([last]).collect()
}

/// The figure's own inks exactly, and learnt colours for the blends at their edges.
struct Palette {
    colours: Vec<[u8; 3]>,
    nearest: FxHashMap<Pixel, u8>,
}

impl Palette {
    fn new(page: &Page, picture: &Canvas) -> Self {
        let inks = page.background.iter().map(|mark| mark.ink).chain(page.figure.series().map(|series| series.ink));
        let mut colours = inks.chain([Ink::Paper]).map(Ink::rgb).unique().take(64).collect_vec();
        let edges = picture.pixels.iter().dedup().flatten().copied().collect_vec();
        let stride = (edges.len() / size_of::<Pixel>() / PIXELS_LEARNT).max(3) as i32;
        let blends = NeuQuant::new(stride, UNCHANGED as usize - colours.len(), &edges).color_map_rgb();
        colours.extend(blends.as_chunks::<3>().0);
        Self { colours, nearest: FxHashMap::default() }
    }

    fn index(&mut self, pixel: Pixel) -> u8 {
        let gap = |colour: &[u8; 3]| (0..3).map(|i| u32::from(colour[i].abs_diff(pixel[i])).pow(2)).sum::<u32>();
        *self.nearest.entry(pixel).or_insert_with(|| self.colours.iter().position_min_by_key(gap).unwrap_or(0) as u8)
    }
}
