//! The form of a result that programs read.

use std::sync::Arc;

use super::{Cell, Output, Screen, Table, terminal};
use crate::diagnostic::digits::number;
use crate::diagnostic::{Result, interrupt};

/// Unlike `serde_json::Value`, this keeps numbers that are not finite, and holds a long vector in 8 bytes an entry.
#[derive(Clone)]
pub enum Json {
    Plain(serde_json::Value),
    Number(f64),
    Numbers(Arc<[f64]>),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
    Rows(Arc<Table>),
    Later(Arc<dyn Fn() -> Result<Json> + Send + Sync>),
}

impl Json {
    pub(super) const NULL: Self = Self::Plain(serde_json::Value::Null);

    pub fn list(items: impl IntoIterator<Item = impl Into<Json>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub fn object(fields: impl IntoIterator<Item = (impl Into<String>, Json)>) -> Self {
        Self::Object(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// A value that is computed only if it is printed. Its error fails the statement.
    pub fn later(compute: impl Fn() -> Result<Json> + Send + Sync + 'static) -> Self {
        Self::Later(Arc::new(compute))
    }

    /// The value on one line, with the line's end.
    pub fn to_line(&self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        self.write(&mut line)?;
        line.push(b'\n');
        Ok(line)
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Plain(value) => serde_json::to_writer(out, value).expect("memory takes any bytes"),
            Self::Number(x) if x.is_finite() => serde_json::to_writer(out, x).expect("memory takes any bytes"),
            Self::Number(x) => Self::from(number(*x)).write(out)?,
            Self::Numbers(numbers) => enclose(out, b"[]", numbers, |x, out| Self::Number(*x).write(out))?,
            Self::List(items) => enclose(out, b"[]", items, Self::write)?,
            Self::Object(fields) => enclose(out, b"{}", fields, |(name, value), out| {
                Self::from(name.as_str()).write(out)?;
                out.push(b':');
                value.write(out)
            })?,
            Self::Rows(table) => write_rows(table, out)?,
            Self::Later(compute) => compute()?.write(out)?,
        }
        Ok(())
    }
}

impl Table {
    /// The rows as lists, for a JSON field.
    pub fn json_rows(&self) -> Json {
        Json::Rows(self.clone().into())
    }
}

impl Cell {
    fn json(&self) -> Result<Json> {
        Ok(match *self {
            Self::Empty | Self::Gap => Json::NULL,
            Self::Integer(n) => n.into(),
            Self::Number(x) => x.into(),
            Self::Text(ref text) => text.to_plain()?.into(),
        })
    }
}

fn write_rows(table: &Table, out: &mut Vec<u8>) -> Result<()> {
    out.push(b'[');
    let start = out.len();
    table.each_row(|row| {
        out.extend((out.len() > start).then_some(b','));
        enclose(out, b"[]", row, |cell, out| cell.json()?.write(out))
    })?;
    out.push(b']');
    Ok(())
}

fn enclose<T>(
    out: &mut Vec<u8>,
    brackets: &[u8; 2],
    items: &[T],
    write: impl Fn(&T, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    out.push(brackets[0]);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            interrupt::check()?;
            out.push(b',');
        }
        write(item, out)?;
    }
    out.push(brackets[1]);
    Ok(())
}

impl From<Output> for Json {
    fn from(Output { kind, mut fields, blocks }: Output) -> Self {
        fields.insert(0, ("kind".into(), kind.into()));
        if matches!(kind, "text" | "definition" | "assert") && fields.iter().all(|(name, _)| name != "text") {
            let text = move || Ok(terminal::render(&blocks, Screen::PLAIN)?.trim_end_matches('\n').into());
            fields.push(("text".into(), Self::later(text)));
        }
        Self::Object(fields)
    }
}

impl From<f64> for Json {
    fn from(x: f64) -> Self {
        Self::Number(x)
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

macro_rules! convert {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for Json {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

convert!(Plain: bool, i32, i64, u32, u64, usize, &str, String, serde_json::Value);
convert!(Numbers: Vec<f64>, &[f64], Arc<[f64]>);

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(json: impl Into<Json>) -> String {
        String::from_utf8(json.into().to_line().unwrap()).unwrap()
    }

    #[test]
    fn numbers_round_trip_and_the_rest_are_strings() {
        let numbers = vec![0.1 + 0.2, 5e-324, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
        assert_eq!(printed(numbers), "[0.30000000000000004,5e-324,\"nan\",\"inf\",\"-inf\"]\n");
    }

    #[test]
    fn text_comes_from_the_blocks() {
        assert_eq!(printed(Output::text("a \"b\"").line("c")), "{\"kind\":\"text\",\"text\":\"a \\\"b\\\"\\nc\"}\n");
    }
}
