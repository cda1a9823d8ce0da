//! The short decimals that fill large files, read eight bytes at a time. The library's loop over digits guesses wrong at
//! each sign and length, which is a fifth of the time of reading such a file.

const ONES: u64 = u64::MAX / 0xff;
const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Fills `row` from the start of `text`, if that is finite numbers with only a separator between them. Gives the rest.
#[inline(never)]
pub(super) fn row<'a>(mut text: &'a [u8], separator: u8, row: &mut [f64]) -> Option<&'a [u8]> {
    let (last, others) = row.split_last_mut()?;
    for slot in others {
        let (value, end) = leading(text)?;
        (*slot, text) = (value, text.get(end..)?.strip_prefix(&[separator])?);
    }
    let (value, end) = leading(text)?;
    *last = value;
    text.get(end..)
}

/// The finite number that `text` begins with, and its length.
#[inline(always)]
pub(super) fn leading(text: &[u8]) -> Option<(f64, usize)> {
    short(text).or_else(|| by_library(text))
}

#[inline(never)]
fn by_library(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(text).ok().filter(|(value, _): &(f64, _)| value.is_finite())
}

/// At most 15 digits and a power of ten are exact, so their quotient is correctly rounded (Clinger, 1990).
#[inline(always)]
fn short(text: &[u8]) -> Option<(f64, usize)> {
    let bytes: &[u8; 32] = text.first_chunk()?;
    let word = |at: usize| u64::from_le_bytes(std::array::from_fn(|k| bytes[at + k]));
    // The next cell waits only for this, and not for the sign, the point and the digits in turn.
    let outside = u128::from(outside_numbers(word(8))) << 64 | u128::from(outside_numbers(word(0)));
    let (end, sign) = (outside.trailing_zeros() as usize / 8, usize::from(bytes[0] == b'-'));
    let (whole, length) = match [bytes[sign], bytes[sign + 1]] {
        [digit @ b'0'..=b'9', b'.'] => (u64::from(digit - b'0'), 1),
        _ => digits(word(sign)).filter(|&(_, length)| length < 8)?,
    };
    let point = sign + length;
    let (fraction, decimals) = if bytes[point] == b'.' { digits(word(point + 1))? } else { (0, 0) };
    if point + decimals + usize::from(decimals > 0) < end || end > 15 || bytes[end] | 0x20 == b'e' {
        return None;
    }
    let size = (whole * POWERS_OF_TEN[decimals] + fraction) as i64 as f64 / POWERS_OF_TEN[decimals] as i64 as f64;
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), end))
}

/// The top bit of the first byte that is not from `-` to `9`, and any bits above it.
#[inline(always)]
fn outside_numbers(word: u64) -> u64 {
    let offset = word.wrapping_sub(ONES * u64::from(b'-'));
    (offset.wrapping_add(ONES * u64::from(0x7f - (b'9' - b'-'))) | offset) & (ONES * 0x80)
}

/// The value of the first one to eight digits of a word, and their count.
#[inline(always)]
fn digits(word: u64) -> Option<(u64, usize)> {
    let word = word ^ (ONES * u64::from(b'0'));
    let above_nine = (word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80);
    let count = above_nine.trailing_zeros() as usize / 8;
    (count > 0).then(|| (eight_digits(word << (64 - 8 * count)), count))
}

/// A digit in each byte, the first lowest. Neighbours are joined in pairs, fours and eights.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul((10_000 << 32) + 1) >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_are_read_as_the_library_reads_them() {
        let (mut random, mut short_ones) = (fastrand::Rng::with_seed(0), 0);
        let alphabet = b"01234567890123456789012345678900099..--,,\neE+ /:\xff\x8a";
        for _ in 0..200_000 {
            let text: Vec<u8> = (0..random.usize(30..48)).map(|_| *random.choice(alphabet).unwrap()).collect();
            let bits = |read: Option<(f64, usize)>| read.map(|(value, end)| (value.to_bits(), end));
            assert_eq!(bits(leading(&text)), bits(by_library(&text)), "{text:?}");
            short_ones += usize::from(short(&text).is_some());
        }
        assert!(short_ones > 30_000);
    }
}
