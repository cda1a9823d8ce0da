use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;

use super::{Definition, Workspace, builtins, prelude};
use crate::data::Dataset;
use crate::syntax::{parse_formula, statements};

fn workspace() -> Workspace {
    let mut workspace = Workspace::default();
    let columns = vec![("t".into(), vec![1.0, 2.0, 3.0]), ("u".into(), vec![4.0, f64::NAN, 6.0])];
    workspace.define_data("d", Dataset::new(columns).unwrap());
    let script = "a = 2; v = [1, 2]; A = [[1, 2], [3, 5]]; f(x) = a x^2; g(x, y) = |x| ln y; q(w[2], c) = sum(i = 1..2, c w[i]^2)";
    for statement in statements(script).flatten() {
        let assignment = statement.arguments().assignment(&workspace).unwrap();
        let name = assignment.head.name.clone();
        let definition = match assignment.head.parameters {
            Some(_) => Definition::Function(Arc::new(assignment.into())),
            None => Definition::Constant(workspace.computed(&assignment.value).unwrap()),
        };
        workspace.define(&name, definition);
    }
    workspace
}

#[test]
fn every_function_of_the_prelude_is_read_and_closed() {
    let workspace = Workspace::default();
    assert!(prelude::entries().count() >= 13);
    for entry in prelude::entries() {
        assert_eq!(
            workspace.scope().free_symbols(prelude::function(entry.name).unwrap()).unwrap(),
            [],
            "{}",
            entry.name
        );
    }
}

#[test]
fn a_copy_keeps_its_definitions() {
    let mut workspace = workspace();
    let copy = workspace.clone();
    workspace.restore("a", None);
    assert!(workspace.get("a").is_none() && copy.get("a").is_some());
    assert_eq!(copy.definitions().map(|(name, _)| name).join(" "), "d a v A f g q");
}

/// Well-formed text, with no regard for shapes or domains.
fn random_expression(rng: &mut Rng, functions: &[&str], depth: u32) -> String {
    const LEAVES: &str =
        "x y i w c a v A f g q d t u 0 1 2 -1 0.5 40 1e300 [] zeros(0) ones(40) eye(3) rand(40) d.t w[1] [x,y] here";
    const FORMS: &str = "(#+#) (#*#) (#/#) (#)^(#) (#)' (#)[#] (#)[#,#] [#,#] (#,#) [#] |(#)| ||(#)|| (#<#) (#=#) (#..#) \
        (#~at~#) (#~at~x=#) (#~at~w=#) [#~for~i=#..#] [#~for~i=#] sum(i=#..#,#) prod(i=1..3,#) mean(d,#) sum(d[#>#],#) f'(#) \
        diff(#,x) diff(#,w) (grad(#)~at~#) (hess(#)~at~#) if(#,#,#) @(#) @(#) @(#) @(#) @(#,#) @(#,#) @(#,#,#) @(#,x,#,#)";
    let forms = if depth == 0 || rng.u8(..5) == 0 { LEAVES } else { FORMS };
    let form = rng.choice(forms.split(' ').collect_vec()).unwrap();
    let fill = |c: char| match c {
        '#' => random_expression(rng, functions, depth - 1),
        '@' => rng.choice(functions).unwrap().to_string(),
        '~' => " ".into(),
        _ => c.into(),
    };
    form.chars().map(fill).collect()
}

#[test]
fn random_expressions_have_a_value_or_an_error_and_their_echo_reads_back() {
    let workspace = workspace();
    let names = builtins().into_iter().map(|entry| entry.name);
    let functions =
        names.filter(|name| !crate::expr::read::is_elementary(name)).chain(["f", "g", "q", "ln", "max"]).collect_vec();
    let rounds = std::env::var("GRADUS_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut values = 0;
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let mut text = random_expression(&mut rng, &functions, 1 + seed as u32 % 3);
        let has_typo = seed % 8 == 0;
        if has_typo {
            text.insert(rng.usize(..=text.len()), rng.choice("²'|=,.:;{}()[]√θ\"` x2".chars().collect_vec()).unwrap());
        }
        println!("{text}");
        let Ok(ast) = parse_formula(&text, &workspace) else { continue };
        if let Some(value) = workspace.computed(&ast).ok().filter(|_| !has_typo) {
            let again = parse_formula(&ast.to_string(), &workspace).and_then(|echo| workspace.computed(&echo));
            assert_eq!(again.unwrap().to_string(), value.to_string(), "{text}");
            values += 1;
        }
    }
    assert!(values > rounds / 10);
}
