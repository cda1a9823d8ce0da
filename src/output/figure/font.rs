//! The widths and outlines of letters: DejaVu Sans, and the system's fonts for what that lacks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, OutlineCurve};
use fontdb::{Database, FaceInfo, Style};
use itertools::Itertools;
use unicode_width::UnicodeWidthChar;

use crate::diagnostic::{Result, interrupt};

/// Sizes of text.
pub(super) const TITLE: f64 = 16.0;
pub(super) const LABEL: f64 = 14.0;
pub(super) const SMALL: f64 = 12.0;

static BUILT_IN: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is valid"));

/// A letter's outline and width, in units of which `em` make the size of the text.
#[derive(Clone)]
pub(super) struct Glyph {
    pub curves: Vec<OutlineCurve>,
    pub advance: f32,
    pub em: f32,
}

impl Glyph {
    fn of(font: &FontRef, letter: char) -> Self {
        let id = font.glyph_id(letter);
        let curves = font.outline(id).map(|outline| outline.curves).unwrap_or_default();
        Self { curves, advance: font.h_advance_unscaled(id), em: em(font) }
    }
}

/// The glyphs that the system's fonts supply for a figure's texts.
pub(super) struct Fallbacks {
    glyphs: BTreeMap<char, Glyph>,
    /// The letters that no font has.
    pub missing: BTreeSet<char>,
}

impl Fallbacks {
    /// Reads the system's fonts only if the built-in one lacks a letter.
    pub fn new(letters: impl Iterator<Item = char>) -> Result<Self> {
        let missing: BTreeSet<char> = letters.filter(|&letter| !has(&BUILT_IN, letter) && !is_blank(letter)).collect();
        let mut fonts = Database::new();
        if !missing.is_empty() {
            fonts.load_system_fonts();
        }
        Self::among(&fonts, missing)
    }

    /// Prefers the font with most of the letters, so that a title keeps to one, and then the plainest.
    pub fn among(fonts: &Database, mut missing: BTreeSet<char>) -> Result<Self> {
        let rank = |face: &FaceInfo| {
            let count = with_font(fonts, face, |font| missing.iter().filter(|&&letter| has(font, letter)).count());
            let name = &face.post_script_name;
            let oddity = (face.style != Style::Normal, face.weight.0.abs_diff(400), name.contains("Serif"));
            (Reverse(count), oddity, face.monospaced, name.clone())
        };
        // The LastResort font of macOS has a placeholder for every letter.
        let faces = fonts.faces().filter(|face| !face.post_script_name.contains("LastResort"));
        let mut glyphs = BTreeMap::new();
        for face in faces.take_while(|_| !interrupt::requested()).sorted_by_cached_key(|face| rank(face)) {
            if missing.is_empty() || interrupt::requested() {
                break;
            }
            with_font(fonts, face, |font| {
                let found = missing.iter().filter(|&&letter| has(font, letter));
                // A font of bitmaps has letters without outlines.
                glyphs.extend(
                    found.map(|&letter| (letter, Glyph::of(font, letter))).filter(|(_, g)| !g.curves.is_empty()),
                );
            });
            missing.retain(|letter| !glyphs.contains_key(letter));
        }
        interrupt::check().map(|()| Self { glyphs, missing })
    }

    /// A box for a letter that is missing.
    pub fn glyph(&self, letter: char) -> Glyph {
        match self.glyphs.get(&letter) {
            Some(glyph) => glyph.clone(),
            None if is_blank(letter) && !has(&BUILT_IN, letter) => {
                Glyph { curves: Vec::new(), advance: advance(letter, 1.0) as f32, em: 1.0 }
            }
            None => Glyph::of(&BUILT_IN, letter),
        }
    }
}

fn with_font<T>(fonts: &Database, face: &FaceInfo, read: impl FnOnce(&FontRef) -> T) -> Option<T> {
    fonts.with_face_data(face.id, |data, index| Some(read(&FontRef::try_from_slice_and_index(data, index).ok()?)))?
}

fn has(font: &FontRef, letter: char) -> bool {
    font.glyph_id(letter).0 != 0
}

fn em(font: &FontRef) -> f32 {
    font.units_per_em().unwrap_or(2048.0)
}

/// Spaces, control characters and variation selectors need no glyph.
fn is_blank(letter: char) -> bool {
    letter.is_whitespace()
        || letter.is_control()
        || matches!(letter, '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}')
}

/// Estimated where the built-in font lacks the letter, so that a layout is the same on every machine.
fn advance(letter: char, size: f64) -> f64 {
    if has(&BUILT_IN, letter) {
        size * f64::from(BUILT_IN.h_advance_unscaled(BUILT_IN.glyph_id(letter)) / em(&BUILT_IN))
    } else {
        size * (0.65 * letter.width().unwrap_or(1) as f64).min(1.0)
    }
}

pub(super) fn text_width(text: &str, size: f64) -> f64 {
    text.chars().map(|letter| advance(letter, size)).sum()
}

/// `text`, cut to fit in `room` at this size.
pub(super) fn fitted(text: &str, size: f64, room: f64) -> String {
    shorten(text, room, |letter| advance(letter, size))
}

/// `text`, cut with an ellipsis where its letters' widths would pass `room`.
pub(super) fn shorten(text: &str, room: f64, width: impl Fn(char) -> f64) -> String {
    if text.chars().map(&width).sum::<f64>() <= room + 1e-6 {
        return text.to_string();
    }
    let mut used = width('…');
    let fits = |&letter: &char| {
        used += width(letter);
        used <= room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
