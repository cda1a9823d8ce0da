//! The short decimals that fill large files, read eight bytes at a time. The library's loop over digits guesses wrong at
//! each sign and length, which is a fifth of the time of reading such a file.

const ONES: u64 = u64::MAX / 0xff;
const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The number that `text` begins with, and its length.
#[inline]
pub(super) fn leading(text: &[u8]) -> Option<(f64, usize)> {
    short(text).or_else(|| fast_float2::parse_partial(text).ok())
}

/// At most 15 digits and a power of ten are exact, so their quotient is correctly rounded (Clinger, 1990).
#[inline]
fn short(text: &[u8]) -> Option<(f64, usize)> {
    let bytes: &[u8; 24] = text.first_chunk()?;
    let sign = usize::from(bytes[0] == b'-');
    let (whole, length) = digits(&bytes[sign..]).filter(|&(_, length)| length < 8)?;
    let point = sign + length;
    let (fraction, decimals) = if bytes[point] == b'.' { digits(&bytes[point + 1..])? } else { (0, 0) };
    let (end, scale) = (point + decimals + usize::from(decimals > 0), POWERS_OF_TEN[decimals]);
    let size = (whole * scale + fraction) as i64 as f64 / scale as i64 as f64;
    (!bytes[end].is_ascii_alphanumeric()).then_some((f64::from_bits(size.to_bits() | (sign as u64) << 63), end))
}

/// The value of the first one to eight digits, and their count.
#[inline]
fn digits(text: &[u8]) -> Option<(u64, usize)> {
    let word = u64::from_le_bytes(*text.first_chunk()?) ^ (ONES * u64::from(b'0'));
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
            let text: Vec<u8> = (0..random.usize(22..40)).map(|_| *random.choice(alphabet).unwrap()).collect();
            let bits = |read: Option<(f64, usize)>| read.map(|(value, end)| (value.to_bits(), end));
            assert_eq!(bits(leading(&text)), bits(fast_float2::parse_partial(&text).ok()), "{text:?}");
            short_ones += usize::from(short(&text).is_some());
        }
        assert!(short_ones > 50_000);
    }
}
