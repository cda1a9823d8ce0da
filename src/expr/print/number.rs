//! The digits of numbers.

use dashu_base::UnsignedAbs;
use dashu_int::UBig;
use dashu_ratio::RBig;

use super::Style;
use crate::expr::Number;

/// How many digits of a floating-point number people are shown.
const DIGITS_SHOWN: usize = 10;

/// The digits of its magnitude, and those of its denominator if it is written as a fraction.
pub fn digits(number: &Number, style: Style) -> (String, Option<String>) {
    let Some(value) = number.exact() else { return (float(number.to_f64().abs(), style), None) };
    match number.is_decimal().then(|| decimal(value)).flatten() {
        Some(digits) => (digits, None),
        None => {
            (value.numerator().unsigned_abs().to_string(), (!value.is_int()).then(|| value.denominator().to_string()))
        }
    }
}

fn float(x: f64, style: Style) -> String {
    let scientific = if style == Style::Plain { format!("{x:e}") } else { format!("{x:.*e}", DIGITS_SHOWN - 1) };
    match scientific.split_once('e') {
        Some((digits, exponent)) if x != 0.0 => place_point(&digits.replace('.', ""), exponent.parse().unwrap_or(0)),
        _ => x.to_string().to_lowercase(),
    }
}

/// The exact decimal, if it ends.
fn decimal(value: &RBig) -> Option<String> {
    let mut rest = value.denominator().clone();
    let [twos, fives] = [2u8, 5].map(|prime| rest.remove(&UBig::from(prime)).unwrap_or(0));
    (rest.is_one() && !value.is_zero()).then(|| {
        let places = twos.max(fives);
        let digits =
            (value.numerator().unsigned_abs() * UBig::from(10u8).pow(places) / value.denominator()).to_string();
        place_point(&digits, digits.len() as isize - places as isize - 1)
    })
}

/// The number `d.ddd * 10^exponent`, with the exponent written only if it is very large or small.
fn place_point(digits: &str, exponent: isize) -> String {
    let digits = digits.trim_end_matches('0');
    let split = |whole: usize| match digits.split_at_checked(whole) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
        _ => format!("{digits:0<whole$}"),
    };
    match exponent {
        -4..0 => format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() - 1)),
        0..12 => split(exponent as usize + 1),
        _ => format!("{}e{exponent}", split(1)),
    }
}
