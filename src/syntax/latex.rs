//! The words of LaTeX: those that can be pasted, and names and plain text written in it.

use unicode_normalization::UnicodeNormalization;

use super::greek::{greek_letter, greek_name};

/// The functions that LaTeX has a command for.
pub(super) const OPERATORS: &[&str] = &[
    "sin", "cos", "tan", "sec", "csc", "cot", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "exp", "ln", "log",
    "min", "max", "det",
];

/// The accents that LaTeX has a command for.
const ACCENTS: [(&str, char); 5] =
    [("hat", '\u{302}'), ("tilde", '\u{303}'), ("bar", '\u{304}'), ("dot", '\u{307}'), ("vec", '\u{20d7}')];

/// What is typed in gradus for a name with its subscript, such as `\beta_1`, `\hat{y}` or `\mathrm{lr}`.
pub(super) fn plain(typed: &str) -> Option<String> {
    let Some(typed) = typed.strip_prefix('\\') else { return Some(typed.into()) };
    let (command, rest) = typed.split_at(typed.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(typed.len()));
    if let Some((inside, rest)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        let name = plain(inside)?;
        return match ACCENTS.iter().find(|(accent, _)| *accent == command) {
            Some((_, mark)) => Some(format!("{}{mark}{rest}", greek_letter(&name).or(name.parse().ok())?)),
            None => Some(name + rest),
        };
    }
    let word = match command {
        _ if greek_letter(command).is_some() || OPERATORS.contains(&command) => command,
        "sqrt" | "sum" | "prod" => command,
        "varepsilon" | "varphi" | "vartheta" => &command["var".len()..],
        "ell" => "l",
        "hbar" => "ħ",
        "nabla" => "grad",
        _ => return None,
    };
    Some(format!("{word}{rest}"))
}

/// `x̄` as `\bar{x}`.
fn accented(word: &str) -> Option<String> {
    let [letter, mark] = word.nfd().collect::<Vec<_>>()[..] else { return None };
    let (accent, _) = ACCENTS.iter().find(|(_, known)| *known == mark)?;
    Some(format!("\\{accent}{{{}}}", latex_name(greek_name(letter).unwrap_or(&letter.to_string()))))
}

/// `beta1` as `\beta_{1}`, `lr` as `\mathrm{lr}`.
pub fn latex_name(name: &str) -> String {
    let word = |word: &str| match word {
        _ if greek_letter(word).is_some() => format!("\\{word}"),
        _ if word.bytes().all(|b| b.is_ascii_digit()) => word.into(),
        "ħ" => "\\hbar".into(),
        _ if !word.bytes().all(|b| b.is_ascii_alphanumeric()) => accented(word).unwrap_or_else(|| latex_text(word)),
        _ if word.len() == 1 => word.into(),
        _ => format!("\\mathrm{{{word}}}"),
    };
    let digits = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
    match name.split_once('_').unwrap_or(name.split_at(digits)) {
        ("", _) | (_, "") => word(name),
        (stem, subscript) => format!("{}_{{{}}}", word(stem), word(subscript)),
    }
}

/// Rows that are parted by `\\`, between tall brackets. LaTeX's `bmatrix` takes at most ten columns.
pub fn latex_matrix(rows: &str, columns: usize) -> String {
    if columns <= 10 {
        return format!("\\begin{{bmatrix}} {rows} \\end{{bmatrix}}");
    }
    format!("\\left[\\begin{{array}}{{{}}} {rows} \\end{{array}}\\right]", "c".repeat(columns))
}

/// Any text, as text inside a formula.
pub fn latex_text(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "}\\backslash\\text{".into(),
        '^' => "}\\hat{}\\text{".into(),
        '~' => "}\\sim\\text{".into(),
        '<' | '>' => format!("}}{c}\\text{{"),
        _ => c.into(),
    });
    format!("\\text{{{}}}", escaped.collect::<String>())
}
