use super::{Style, formula, json, value};
use crate::expr::{Expr, Function, Shape, Value, read};

fn printed(text: &str, style: Style) -> String {
    formula(&read::formula(text).unwrap(), style).unwrap()
}

#[test]
fn plain_text_is_what_a_person_would_type() {
    for text in [
        "1 - x",
        "x^3/3 - 2*x + 1",
        "-3*x/(2*y^2)",
        "-1/(2*sqrt(x))",
        "x^(3/2)",
        "(-2)^x",
        "(1/2)^x",
        "x^(-n)",
        "(x^y)^z",
        "0.2*x + 1e-20",
        "1234.5*x^0.5",
        "-(x + 1)/y",
        "e*x + exp(y)",
        "if(x > 0, abs(x - y), 0)",
    ] {
        assert_eq!(printed(text, Style::Plain), text);
    }
    assert_eq!(printed("0.1*x/3", Style::Plain), "x/30");
}

#[test]
fn people_get_the_signs_of_a_textbook() {
    for (text, terminal, latex) in [
        ("2*theta*sin(x)^2", "2θ·sin²(x)", r"2 \theta \sin^{2}\left(x\right)"),
        ("abs(x)/sqrt(x + 1)", "|x|/√(x + 1)", r"\frac{\left|x\right|}{\sqrt{x + 1}}"),
        ("2*3^x", "2·3^x", r"2 \cdot 3^{x}"),
        ("3*exp(x)", "3e^x", "3 e^{x}"),
    ] {
        assert_eq!((printed(text, Style::Terminal).as_str(), printed(text, Style::Latex).as_str()), (terminal, latex));
    }
}

#[test]
fn matrices_are_grids_for_people_and_lists_for_programs() {
    let matrix = Value::listed(Shape::Matrix(2, 2), [802, -400, -400, 200].map(Expr::from).into());
    assert_eq!(value(&matrix, Style::Terminal).unwrap(), "⎡  802   -400 ⎤\n⎣ -400    200 ⎦");
    assert_eq!(value(&matrix, Style::Plain).unwrap(), "[[802, -400], [-400, 200]]");
    assert_eq!(json(&matrix).unwrap(), serde_json::json!([["802", "-400"], ["-400", "200"]]));
}

#[test]
fn a_tower_is_named_for_people_and_refused_in_plain_text() {
    let tower = (0..60).fold(Expr::named("x"), |f, _| f.apply(Function::Sin) * &f + f.apply(Function::Cos));
    assert!(formula(&tower, Style::Plain).unwrap_err().message.contains("limit"));
    assert_eq!(formula(&tower, Style::Terminal).unwrap().lines().count(), 60);
    assert!(tower.to_string().contains("..."));
}
