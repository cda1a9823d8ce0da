//! Numbers rounded for reading.

/// The significant digits that messages and tables show.
pub const DIGITS: usize = 6;

pub fn number(x: f64) -> String {
    rounded(x, DIGITS)
}

/// `x` to so many significant digits, without trailing zeros, and with an exponent only if it is tiny or huge.
pub fn rounded(x: f64, digits: usize) -> String {
    if !x.is_finite() {
        return x.to_string().to_lowercase();
    }
    // Reading the rounded digits back lets the shortest form drop the trailing zeros.
    let near = format!("{x:.*e}", digits.clamp(1, 17) - 1).parse().ok().filter(|near: &f64| near.is_finite());
    let near = near.unwrap_or(x);
    match near.abs() {
        0.0 => "0".into(),
        size if size < 1e-4 => format!("{near:e}"),
        size if size < 10f64.powi(digits.max(DIGITS) as i32) => near.to_string(),
        size if size < 1e9 && x.fract() == 0.0 => x.to_string(),
        _ => format!("{near:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_for_reading() {
        for (x, wanted) in [
            (0.1 + 0.2, "0.3"),
            (-0.0, "0"),
            (2.0 / 3.0, "0.666667"),
            (0.99999999, "1"),
            (-1.23456789e-5, "-1.23457e-5"),
            (123456.7, "123457"),
            (1234567.0, "1234567"),
            (1234567.8, "1.23457e6"),
            (1e300, "1e300"),
            (f64::NEG_INFINITY, "-inf"),
            (f64::NAN, "nan"),
        ] {
            assert_eq!(number(x), wanted);
        }
        assert_eq!(rounded(1234.5, 2), "1200");
    }
}
