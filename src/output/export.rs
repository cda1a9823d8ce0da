//! Tables as files.

use std::collections::HashSet;

use itertools::Itertools;

use super::text::Piece;
use super::{Cell, Json, Table, Text, markdown, number};
use crate::diagnostic::Result;
use crate::diagnostic::digits::rounded;
use crate::fail;

impl Table {
    /// The extensions that [`Table::export`] writes.
    pub const FORMATS: &[&str] = &["csv", "tsv", "md", "tex", "json"];

    /// Every row, as the contents of a file.
    pub fn export(&self, extension: &str) -> Result<Vec<u8>> {
        match extension {
            "csv" => self.separated(b','),
            "tsv" => self.separated(b'\t'),
            "md" => Ok(markdown::table(self)?.into()),
            "tex" => Ok(self.tabular()?.into()),
            "json" => {
                let columns = Json::list(self.columns.iter().cloned());
                Json::object([("columns", columns), ("rows", self.json_rows())]).to_line()
            }
            _ => fail!("a table cannot be written as .{extension}"),
        }
    }

    fn separated(&self, delimiter: u8) -> Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(Vec::new());
        let mut write = |row: Vec<String>| writer.write_record(row).expect("memory takes any bytes");
        // A reader that goes by name would lose a variable called `t` or `f`, so a name that repeats gets its position.
        let mut seen = HashSet::new();
        let distinct = |(k, name): (usize, &String)| {
            if seen.insert(name.clone()) { name.clone() } else { format!("{name}_{}", k + 1) }
        };
        write(self.columns.iter().enumerate().map(distinct).map(escaped_formula).collect());
        self.each_row(|row| {
            let field = |cell: &Cell| match cell {
                Cell::Number(x) if x.is_finite() => Ok(serde_json::Value::from(*x).to_string()),
                Cell::Text(text) => text.to_plain().map(escaped_formula),
                other => other.plain(self.digits),
            };
            write(row.iter().map(field).try_collect()?);
            Ok(())
        })?;
        Ok(writer.into_inner().expect("memory takes any bytes"))
    }

    fn tabular(&self) -> Result<String> {
        let alignment: String =
            self.numeric_columns()?.into_iter().map(|numeric| if numeric { 'r' } else { 'l' }).collect();
        let header = self.columns.iter().map(|name| latex_words(name)).join(" & ");
        let mut source = format!("\\begin{{tabular}}{{{alignment}}}\n\\hline\n{header} \\\\\n\\hline\n");
        self.each_row(|row| {
            let cell = |cell: &Cell| match cell {
                Cell::Number(x) => Ok(format!("${}$", number::latex(&rounded(*x, self.digits)))),
                Cell::Text(text) => latex_text(text),
                Cell::Gap => Ok("$\\vdots$".into()),
                other => other.plain(self.digits),
            };
            source += &row.iter().map(cell).collect::<Result<Vec<_>>>()?.join(" & ");
            source += " \\\\\n";
            Ok(())
        })?;
        Ok(source + "\\hline\n\\end{tabular}\n")
    }
}

/// Keeps a spreadsheet from running text as a formula.
fn escaped_formula(text: String) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text }
}

fn latex_text(text: &Text) -> Result<String> {
    let piece = |piece: &Piece| match piece {
        Piece::Words(_, words) => Ok(latex_words(words)),
        Piece::Math(math) => Ok(format!("${}$", math.latex()?)),
    };
    text.pieces.iter().map(piece).collect()
}

/// Brackets and `*` go in braces, since at the start of a row they would be options of the `\\` before it.
fn latex_words(words: &str) -> String {
    let escape = |c| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '[' | ']' | '*' => format!("{{{c}}}"),
        '<' | '>' | '|' => format!("${c}$"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '`' => "\\textasciigrave{}".into(),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    words.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exported(extension: &str) -> String {
        let table = Table::new(["t", "grad_norm", "note"]).with_rows([[Cell::from(1), 1e-7.into(), "=1|<b>".into()]]);
        String::from_utf8(table.export(extension).unwrap()).unwrap()
    }

    #[test]
    fn text_stays_text_in_every_format() {
        assert_eq!(exported("csv"), "t,grad_norm,note\n1,1e-7,'=1|<b>\n");
        assert_eq!(exported("json"), "{\"columns\":[\"t\",\"grad_norm\",\"note\"],\"rows\":[[1,1e-7,\"=1|<b>\"]]}\n");
        assert!(exported("md").ends_with("| 1 | 1e-7 | =1\\|\\<b\\> |\n"));
        assert!(exported("tex").contains("t & grad\\_norm & note \\\\\n\\hline\n1 & $10^{-7}$ & =1$|$$<$b$>$ \\\\"));
    }
}
