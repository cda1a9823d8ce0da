//! A saved session holds the state, so its script has none of the statements that only wrote files.

use std::ops::Range;

use crate::syntax::{self, Statement, Token, TokenKind};

/// The commands that may write a file, but also leave a result for later statements.
const LEAVING_RESULTS: &[&str] = &["compare", "sweep"];

pub fn without_writing(script: &str) -> String {
    let mut cuts = Vec::new();
    syntax::statements(script).flatten().for_each(|statement| find_writing(&statement, &mut cuts));
    let (mut kept, mut rest) = (String::new(), 0);
    for cut in cuts {
        kept += &script[rest..cut.start];
        rest = cut.end;
        // A line that is now empty goes too.
        let indented = kept.trim_end_matches([' ', '\t']);
        if (indented.is_empty() || indented.ends_with('\n')) && script[rest..].starts_with('\n') {
            kept.truncate(indented.len());
            rest += 1;
        }
    }
    kept + &script[rest..]
}

fn find_writing(statement: &Statement, cuts: &mut Vec<Range<usize>>) {
    let tokens = statement.arguments().tokens();
    let is_clause = |three: &&[Token]| three[1].is("to") && three[2].kind == TokenKind::Text;
    if let Some([before, _, file]) = tokens.windows(3).find(is_clause) {
        let leaves_result =
            tokens.iter().find(|word| !word.is("time")).is_some_and(|word| word.is_any(LEAVING_RESULTS));
        cuts.push(if leaves_result {
            before.span.end..file.span.end
        } else {
            statement.span.start..statement.span.end
        });
    }
    statement.body.iter().flatten().for_each(|line| find_writing(line, cuts));
}
