use std::fmt::Write;

use itertools::Itertools;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::chunks::Chunks;
use super::read::{read_from, read_text};
use super::{Options, Reading};
use crate::diagnostic::Result;

fn read_with(bytes: impl AsRef<[u8]>, settings: &[(&str, &str)]) -> Result<Reading> {
    let mut options = Options::default();
    settings.iter().try_for_each(|(name, value)| options.set(name, value))?;
    read_from(bytes.as_ref(), bytes.as_ref().len(), "d.csv", &options)
}

/// The numbers of a column, or the error.
fn column_with(bytes: impl AsRef<[u8]>, name: &str, settings: &[(&str, &str)]) -> String {
    let numbers = read_with(bytes, settings).and_then(|Reading { dataset, .. }| {
        Ok(dataset
            .column(name)
            .or(dataset.column_in_any_case(name))
            .ok_or_else(|| dataset.no_column(name))?
            .values()?
            .iter()
            .join(" "))
    });
    numbers.unwrap_or_else(|error| error.to_string())
}

fn column(bytes: impl AsRef<[u8]>, name: &str) -> String {
    column_with(bytes, name, &[])
}

#[test]
fn one_table_saved_in_many_ways() {
    let misread = [
        "x,y\n1,2.5\n2,4.5",
        "\u{feff}x,y\r\n1,2.5\r\n2,4.5\r\n",
        "x,y\r1,2.5\r2,4.5\r",
        "x;y\n1;2,5\n2;4,5\n",
        "sep=;\nx;y\n1;2,5\n2;4,5\n;\n;\n",
        "x\ty\n1\t2,5\n2\t4,5\n",
        "x\t\ty\n1\t\t2.5\n2.0000000\t4.5\n",
        "x y\n1 2,5\n2 4,5\n",
        "x,y\n1,\"2,5\"\n2,\"4,5\"\n",
        "\"x\", \"n\", \"y\"\n\"1\", \"a, b\", \"2.5\"\n\"2\", \"c\", \"4.5\"\n",
        "x,y,\n1,2.5,\n2,4.5,\n",
        ",x,y\n0,1,2.5\n1,2,4.5\n",
        "\"x\" \"y\"\n\"1\" 1 2.5\n\"2\" 2 4.5\n",
        "# bench 3\n  x    y\n  1  2.5\n# pause\n  2  4.5 # again\n",
        "# x y\n1.0e+00 2.5e+00\n2.0e+00 4.5e+00\n",
        "# x,y\n1,2.5\n#7,7\n2,4.5\n",
        "Cooling trial\n\nx, y\n1, 2.5\n,\n   \n2, 4.5\n\n",
        "Trial 3, bench 2\nx;y\n1;2,5\n2;4,5\n",
        "Operator,Kim\nDate,2024-01-02\nRate,100\n,\nx,y\n1,2.5\n2,4.5\n",
        "Rate,100,\nGain,2,\nname,x,y\na,1,2.5\nb,2,4.5\n",
        "Operator,Kim\nx,y\n1,2.5\n2,4.5\n",
        "x,y\ns,mV\n1,2.5\n2,4.5\n",
        "x,y\n,[kg]\n1,2.5\n2,4.5\n",
        "x,y,z\ncount,furlongs,fortnights\n1,2.5,0\n2,4.5,0\n",
        "Input,Output,\nx,y,z\n1,2.5,0\n2,4.5,0\n",
        "x,y\n1,2.5\nx,y\n2,4.5\nTotal,7\nSource: the lab\n",
        "n,x,y\na,1,2.5\nb,2,4.5\nTotal,3,7\n",
        "n,x,y\nShell,1,2.5\nTotal,2,4.5\n",
        "n,x,y\n#1,1,2.5\n#2,2,4.5\n",
        "x,y,note\n1,2.5,\"two\nlines, \"\"quoted\"\"\"\n2,4.5,5\" pipe\n",
        "x,y,note\n1,2.5,run 12 of 2024\n2,4.5,run 13 of 2024, repeated\n",
        "```\n| x | y |\n|---|--:|\n| 1 | 2.5 |\n| 2 | 4.5 |\n```\n",
        "city       x    y\n-------  ---  ---\nNew York   1  2.5\nRome       2  4.5\n",
        "x    z    y\n1       2.5\n2  0.1  4.5\n",
        "t (s) x y\n0 1 2.5\n5 2 4.5\n",
        "x,y\n１,$2.50\n2,$4.50\n",
        "x,y\n1 kg,2.5\n2 kg,4.5\n",
        "x,y\n1,2.5\n2,4.5\n\nExported 2024-01-02, by Kim\n",
        "x y\n1 2.5\n2 4.5\nEnd of run 7 at noon\n",
        &format!("{}x,y\n1,2.5\n2,4.5\n", "# a long preamble\n".repeat(3000)),
        "x,y,10\n1,2.5,0\n2,4.5,0\n",
    ]
    .map(|text| (text.to_owned(), column(text, "x"), column(text, "y")))
    .into_iter()
    .filter(|(_, x, y)| (x.as_str(), y.as_str()) != ("1 2", "2.5 4.5"))
    .collect_vec();
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn encodings() {
    let text = "t;Température (°C)\n1;2,5\n2;4,5\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect_vec();
    for bytes in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), encoding_rs::WINDOWS_1252.encode(text).0.into()] {
        assert_eq!(column(bytes, "Température (°C)"), "2.5 4.5");
    }
    for (marked, encoding) in [(utf16(u16::to_le_bytes), "utf-16le"), (utf16(u16::to_be_bytes), "utf-16be")] {
        assert!(column(&marked[2..], "t").contains(&format!("encoding = \"{encoding}\"")));
        assert_eq!(column_with(&marked[2..], "t", &[("encoding", encoding)]), "1 2");
    }
}

#[test]
fn a_windows_file_gives_the_same_numbers_under_the_same_names() {
    let windows = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let table = windows("Maße\nGröße;Temp (°C);µg;Ort\n1;2,5;3;Köln\n2;4,5;4;Zürich\n");
    assert_eq!(["Größe", "Temp (°C)", "µg"].map(|name| column(&table, name)), ["1 2", "2.5 4.5", "3 4"]);
    assert!(read_with(&table, &[]).unwrap().notes.concat().contains("`with encoding = "));
    let named = read_with(&table, &[("encoding", "latin-1")]).unwrap();
    assert!(named.dataset.column("Größe").is_some() && !named.notes.concat().contains("encoding"));
    for text in ["x,y\n°C,µg\n1,2.5\n2,4.5\n", "x,y\n°,m²\n1,2.5\n2,4.5\n", "x,y\n1,2.5 °C\n2,4.5 °C\n"] {
        assert_eq!(column(windows(text), "y"), "2.5 4.5", "{text}");
    }
    assert!(column(windows("x;y\n1;1\u{a0}234\n2;5\n3;6\n"), "y").contains("encoding"));
    assert!(column(windows("Größe,Grüße\n1,2\n"), "Grüße").starts_with("there is no column"));
}

#[test]
fn years_and_wavelengths_are_names() {
    assert_eq!(column("land,2019,2020\nPeru,1,2\nChad,2100,4\n", "2020"), "2 4");
    assert_eq!(column(",1990,2000,2005\nPeru,1,2,3\n", "2005"), "3");
    assert_eq!(column("400 410 420\n0.1 0.5 0.2\n0.3 0.4 0.9\n", "410"), "0.5 0.4");
    for rows in ["1,2,3\n4,5,6\n7,8,9\n", "1,2,3\n2,4,9\n3,8,27\n", "0,1,2\n5,3,9\n6,4,7\n", "1990,1995\n1991,1997\n"] {
        assert!(rows.starts_with(&column(rows, "col1")[..1]), "{rows}");
    }
}

#[test]
fn files_with_no_header_or_one_column() {
    assert_eq!(column("1,2\n3,4\n", "col2"), "2 4");
    assert_eq!(column("NA,2\n3,4\n", "col2"), "2 4");
    assert_eq!(column("Run 7\n\n1 2.5\n3 4.5\n", "col1"), "1 3");
    assert_eq!(column_with("1;2,5\n3;4,5\n", "y", &[("names", "x"), ("names", "y")]), "2.5 4.5");
    assert_eq!(column("x\n1,5\n2,5\n", "x"), "1.5 2.5");
    assert_eq!(column("Time (s)\n1\n3\n", "Time (s)"), "1 3");
    assert_eq!(column_with("land,2019,2020\nPeru,1,2\n", "2020", &[("header", "1")]), "2");
    assert_eq!(column("\"Time\n(s)\",y\n1,2\n", "Time (s)"), "1");
    assert_eq!(column("x,y,x\n1,2,3\n", "x_3"), "3");
}

#[test]
fn missing_cells_are_nan_and_others_are_errors_only_when_used() {
    let text = "x,y,z\n1,NA,1\n2,,4.5O\n#N/A,-999,3\n4,5\n";
    assert_eq!(column(text, "x"), "1 2 NaN 4");
    assert_eq!(column_with(text, "y", &[("missing", "-999")]), "NaN NaN NaN 5");
    assert!(column(text, "z").starts_with("`4.5O` in row 3, column `z` of \"d.csv\" is not a number"));
    let dataset = read_with(text, &[]).unwrap().dataset;
    assert_eq!(**dataset.select(&[0, 2]).column("z").unwrap().values().unwrap(), [1.0, 3.0]);
    assert!(dataset.select(&[1, 2]).column("z").unwrap().values().is_err());
    assert!(column("x,y\nabout 1,2\n3,4\n5,6\n", "x").starts_with("`about 1` in row 2"));
    assert!(column("x\n#DIV/0!\n2\n3\n", "x").starts_with("`#DIV/0!` in row 2"));
    assert_eq!(column("n,x,y\na,1,NA\nBob,NA,NA\nc,3,4\n", "x"), "1 NaN 3");
    assert!(column("x\n1\nlost\n3\n", "x").starts_with("`lost` in row 3"));
}

#[test]
fn ambiguity_is_settled_by_other_cells_or_named() {
    assert_eq!(column("x\ty\n1,200\t0.5\n3\t1\n", "x"), "1200 3");
    assert_eq!(column("x;y\n1.200;0,5\n3;1\n", "x"), "1200 3");
    assert_eq!(column("x;y\n1,200;1\n", "x"), "1.2");
    assert_eq!(column("x\ty\n1.200\t1\n3.000\t2\n", "x"), "1.2 3");
    assert!(column("x\ty\n1.200\t1\n56\t2\n", "x").contains("is ambiguous: 1.2 or 1200"));
    assert!(read_with("x\ty\n1.234\t1\n56\t2\n", &[]).unwrap().notes[0].contains("`1.234`"));
    assert!(column("x\ty\n1,200\t1\n", "x").contains("decimal = \",\""));
    assert!(column("x;y\n1.200;1\n", "x").contains("is ambiguous: 1.2 or 1200"));
    assert_eq!(column_with("x;y\n1.200;1\n", "x", &[("decimal", ".")]), "1.2");
    let dates = "day,y\n01/02/2024,1\n01/03/2024,2\n";
    assert!(column(dates, "day").contains("dates = \"dmy\""));
    assert_eq!(column_with(dates, "day", &[("dates", "dmy")]), "0 29");
    assert_eq!(column(format!("{dates}01/13/2024,3\n"), "day"), "0 1 11");
}

#[test]
fn rows_that_do_not_fit_are_refused() {
    assert!(column("x,y\n1,2.5\n2,4,5\n3,1.5\n", "y").starts_with("line 3 has 3 cells"));
    assert!(column("x,y\n1,2,5\n2,4,5\n", "y").starts_with("line 2 has 3 cells"));
    assert!(column("x,y,note\n1,2,5,ok\n2,4,5,ok\n", "y").starts_with("line 2 has 4 cells"));
    assert!(column("x,n\n1,a\n2,\"b\n3,c\n", "x").starts_with("a quote on line 3"));
    assert!(column("x,y\n1,2\n3,4\nu,v\n5,6\n", "x").contains("`with last = 3`"));
    assert!(column("1,".repeat(100_001), "x").contains("limit of 100000 columns"));
    assert_eq!(column("x,y\n", "x"), "it has no rows of numbers");
}

#[test]
fn times_are_counted_from_a_stated_origin() {
    let text = "at,y\n2024-03-10T01:59:59.9-05:00,1\n2024-03-10T03:00:00-04:00,2\n";
    assert_eq!(column(text, "at"), "0 0.1");
    assert_eq!(read_with(text, &[]).unwrap().meanings[0].as_deref(), Some("seconds since 2024-03-10 06:59:59.9"));
    let settings = [("time", "hours"), ("origin", "2023-12-31")];
    assert_eq!(column_with("day y\n2024-01-02 1\n2024-01-01 2\n", "day", &settings), "48 24");
    assert_eq!(column("t,ok,share\n0:01:30,yes,50%\n1:00:00,no,5%\n", "t"), "90 3600");
    assert_eq!(column("t,ok,share\n0:01:30,yes,50%\n1:00:00,no,5%\n", "ok"), "1 0");
    assert_eq!(column("t,ok,share\n0:01:30,yes,50%\n1:00:00,no,5%\n", "share"), "0.5 0.05");
}

#[test]
fn spreadsheets() -> Result<(), rust_xlsxwriter::XlsxError> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("About")?.write(0, 0, "Cooling trial")?;
    let sheet = workbook.add_worksheet().set_name("Run")?;
    sheet.write(1, 1, "Title")?.write_row(3, 1, ["day", "y", "z"])?;
    for (row, day) in [(4, 28), (5, 29)] {
        let date = ExcelDateTime::from_ymd(2024, 2, day)?;
        sheet.write_with_format(row, 1, date, &Format::new().set_num_format("dd/mm/yyyy"))?;
    }
    sheet.write(4, 2, 1.234)?.write(5, 2, "4,5")?.write(4, 3, 1)?.write(5, 3, "lost")?;
    let bytes = workbook.save_to_buffer()?;
    assert_eq!([column(&bytes, "day"), column(&bytes, "y")], ["0 1", "1.234 4.5"]);
    assert!(column(&bytes, "z").starts_with("`lost` in row 6"));
    assert!(column_with(&bytes, "y", &[("sheet", "Rum")]).contains("\"About\", \"Run\""));
    Ok(())
}

#[test]
fn a_file_of_many_chunks_keeps_its_order_and_line_numbers() {
    let mut text = String::from("i,note,y\r\n");
    for i in 0..30_000 {
        let y = if i == 29_000 { "oops" } else { "1" };
        write!(text, "{i},\"a long note, on\ntwo lines\",{y}\r\n").unwrap();
    }
    assert_eq!(column(&text, "i"), (0..30_000).join(" "));
    assert!(column(&text, "y").starts_with("`oops` in row 58002"));
}

#[test]
fn no_bytes_cause_a_panic() {
    let pieces =
        "x|y|1|2.5|1,234|-|e|,|,|;|\t| |  |\n|\n|\n|\r|\"|#|# |%|(|$|é|−|NA|Total|2024-01-02|1/2/24|9:30|\0|true";
    let pieces = pieces.split('|').chain(["|"]).collect_vec();
    let mut random = fastrand::Rng::with_seed(1);
    let mut read = 0;
    for _ in 0..4000 {
        let mut bytes =
            (0..random.usize(..40)).flat_map(|_| pieces[random.usize(..pieces.len())].bytes()).collect_vec();
        bytes.insert(random.usize(..=bytes.len()), random.u8(..));
        let settings = [("header", "0"), ("header", "2"), ("last", "3"), ("separator", "space"), ("missing", "1")];
        if let Ok(Reading { dataset, .. }) =
            read_with(bytes, settings.get(random.usize(..10)).map_or(&[], std::slice::from_ref))
        {
            let is_whole =
                |column: &super::Column| column.values().ok().is_none_or(|values| values.len() == dataset.rows());
            assert!(dataset.columns().iter().all(is_whole));
            read += 1;
        }
    }
    assert!(read > 400);
}

#[test]
fn statistics_below_a_table_are_no_rows_but_names_like_them_are() {
    let table = "name,x,y\na,1,0.11\nb,2,0.19\nc,3,0.32\nd,4,0.41\ne,5,0.5\n";
    for footer in [
        "Mean,3,0.306\nSD,1.58,0.159\nSEM,0.71,0.071\nCV%,52.7,51.9\nn,5,5\n",
        ",,\nMin,1,0.11\nMax,5,0.5\nAverage,3,0.306\nStd. Dev.,1.6,0.16\n",
        "Median,3,0.32\n",
        "Mean (n=5),3,0.306\nSD,1.58,0.159\nRange,4,0.39\n",
        "stdev,1.6,0.16\n",
    ] {
        assert_eq!(column(format!("{table}{footer}"), "x"), "1 2 3 4 5", "{footer}");
    }
    assert_eq!(column(format!("{table}Max,6,0.5\n"), "x"), "1 2 3 4 5 6");
    assert_eq!(column(format!("{table}SE,6,0.6\nTotal,21,2.13\n"), "x"), "1 2 3 4 5 6");
    assert_eq!(column("group,x\nm,1\nn,2\nm,3\nn,3\n", "x"), "1 2 3 3");
    assert_eq!(column(format!("{table}Total protein,15,0.7\n"), "x"), "1 2 3 4 5 15");
    assert_eq!(column("name,x\nAnn,8\nBob,10\nEve,7\nMax,10\n", "x"), "8 10 7 10");
}

#[test]
fn a_row_in_the_middle_is_never_dropped_for_its_label() {
    assert_eq!(column("firm,y\nAster,10\nBirch,20\nTotal,30\nCedar,5\n", "y"), "10 20 30 5");
    for (text, rows, sum) in [
        ("g,x\na,1\na,3\nMean,2\nSD,1.4\nb,5\nb,9\nMean,7\nSD,2.8\n", [0, 1, 4, 5], 18.0),
        ("g,x\nA,1\nA,3\nA Total,4\nB,5\nB,6\nB Total,11\nGrand Total,15\n", [0, 1, 3, 4], 15.0),
        ("year,x\n2020,1\n2020,3\nTotal,4\n2021,5\n2021,6\nTotal,11\n", [0, 1, 3, 4], 15.0),
    ] {
        assert!(column(text, "x").contains("seems to sum up other rows"), "{text}");
        let others = read_with(text, &[]).unwrap().dataset.select(&rows);
        assert_eq!(others.column("x").unwrap().values().unwrap().iter().sum::<f64>(), sum);
    }
}

#[test]
fn a_table_ends_where_its_shape_ends() {
    let (numbered, labelled) = ("x,y,z\n1,2.5,0\n2,4.5,0\n3,6,0\n", "x,y,z\na,2.5,0\nb,4.5,0\nc,6,0\n");
    for below in [
        "\nu,v,w\n5,6,7\n",
        "\nResults\n,1,2\nA,0.6,0.3\n,1,1\n",
        ",,\nSlope,1.75,\nIntercept,0.8,\nR2,0.99,\nLag,3,\n",
        "\nWell,1,2,3,4\nA,5,6,7,8\n",
        "\nFit parameter,Value\n1,7\n",
    ] {
        for table in [numbered, labelled] {
            let text = format!("{table}{below}");
            assert_eq!(column(&text, "y"), "2.5 4.5 6", "{text}");
            assert!(read_with(&text, &[]).unwrap().notes.concat().contains("ends on line 4"), "{text}");
        }
    }
    assert_eq!(column(format!("{numbered}Mean,4.3,0\nSlope,1.75,0\n"), "y"), "2.5 4.5 6");
    for more in ["\n4,8,0\n", "\nSecond day\n4,8,0\n", "\nRun B\nx,y,z\n4,8,0\n", "\n4.O,8,0\n", "\n4,8\n"] {
        assert_eq!(column(format!("{numbered}{more}"), "y"), "2.5 4.5 6 8", "{more}");
    }
    let wider = "\nPeak,a,b,c,d,e\nA,1,2,3,4,5\nB,6,7,8,9,1\nC,2,3,4,5,6\n";
    assert_eq!(column(format!("{numbered}{wider}"), "y"), "2.5 4.5 6");
    let long = format!("x,y\n{}\nSlope,1,2\n", "1,2\n".repeat(20_000));
    assert_eq!(read_with(long, &[]).unwrap().dataset.rows(), 20_000);
}

#[test]
fn settings_are_no_header_and_units_are_no_row() {
    for settings in
        ["Device: AB12\n", "Gain:\t10\n", "Mode:\tfast\n", "Sample AB\nThe data start here\n", "mode = fast\n"]
    {
        assert_eq!(column(format!("{settings}400\t10\n401\t11\n402\t15\n"), "col2"), "10 11 15", "{settings}");
    }
    for top in ["x,y,Start,Step,\nVolt,Volt,-2e-03,1e-03\n", "x,y,\ns,1,\n", "x,y,Gain\nSequence,furlongs,5\n"] {
        assert_eq!(column(format!("{top}1,2,\n3,4,\n5,6,\n"), "y"), "2 4 6", "{top}");
    }
    assert_eq!(column("x,y\n-,1\n2,3\n4,5\n", "y"), "1 3 5");
}

#[test]
fn a_code_far_from_the_other_values_is_not_believed() {
    let file = |cells: &str| format!("x,y\n{}", cells.split(' ').map(|cell| format!("1,{cell}\n")).join(""));
    for cells in ["371.2 -99.99 373.9", "-5 12 -9999", "0 3000 -999", "2.5 9999 3", "1 2 9.9e37", "7 -999 9999 8"] {
        assert!(column(file(cells), "y").contains("`with missing = "), "{cells}");
    }
    for cells in ["9.99 99.99 999.99", "-80 -99 -91", "997 998 999", "-999 500 -800", "-99 -97 -96.5", "10 999 400"] {
        assert_eq!(column(file(cells), "y"), cells);
    }
    assert_eq!(column_with(file("1 2 -999"), "y", &[("missing", "none")]), "1 2 -999");
    assert_eq!(column(file("1 2 -999"), "x"), "1 1 1");
}

#[test]
fn spreadsheet_times_keep_their_sign_length_and_digits() -> Result<(), rust_xlsxwriter::XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let columns = [
        ("signed", "[h]:mm:ss", 0.0, [-5400.0, 0.0, 93_600.5]),
        ("long", "h:mm:ss", 0.0, [82_800.0, 86_400.0, 90_000.0]),
        ("fine", "mm:ss.000", 0.0, [0.0, 0.000_25, 0.000_5]),
        ("dated", "yyyy-mm-dd hh:mm:ss", 45_000.0 + 86_399.999_6 / 86_400.0, [0.0, 0.000_2, 0.000_6]),
    ];
    for (k, (name, format, origin, seconds)) in (0..).zip(columns) {
        let days = seconds.map(|seconds| origin + seconds / 86_400.0);
        sheet.write(0, k, name)?.write_column_with_format(1, k, days, &Format::new().set_num_format(format))?;
    }
    let bytes = workbook.save_to_buffer()?;
    for (name, _, _, seconds) in columns {
        assert_eq!(column(&bytes, name), seconds.iter().join(" "));
    }
    Ok(())
}

/// The csv crate on the whole text is the truth. The cells have stray quotes, and rows of numbers between quotes.
#[test]
fn any_csv_reads_the_same_however_it_is_cut() {
    let notes = [
        "ok",
        "5\" pipe",
        "a\"b\"c\"",
        "\"\"",
        "\"x\"\"\"",
        "\"one\n7,8,two\"",
        "\"a,\"\"\n9,\"\"b\"",
        "\"a\"b\"",
        "  \"c",
        "\"\n\n\"",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..40 {
        let (delimiter, end) = (random.choice([",", ";", "\t"]).unwrap(), random.choice(["\n", "\r\n"]).unwrap());
        let mut note = || notes[random.usize(..notes.len())];
        let rows = (0..300).map(|i| format!("{i},{},{},{}\n", note(), 2 * i, note())).join("");
        let text = format!("x,first,y,last\n{rows}").replace(',', delimiter).replace('\n', end);
        let mut whole = csv::ReaderBuilder::new().delimiter(delimiter.as_bytes()[0]).from_reader(text.as_bytes());
        let records: Vec<_> = whole.records().try_collect().unwrap();
        let truth = [0, 2].map(|k| records.iter().map(|record| record[k].parse::<f64>().unwrap()).collect_vec());
        for _ in 0..3 {
            let mut chunks = Chunks::new(text.as_bytes(), None);
            chunks.sizes = (random.usize(100..2000), random.usize(1..400));
            let dataset = read_text(chunks, text.len(), "d.csv", &Options::default()).unwrap().dataset;
            assert_eq!(["x", "y"].map(|name| dataset.column(name).unwrap().values().unwrap().to_vec()), truth);
        }
    }
}

#[test]
fn labels_keep_their_rows_through_chunks_and_selections() {
    // A stray comma sends some rows the slow way, after their label has been read.
    let row = |k: usize| format!("{},{k}{}\n", ["red", "green", "blue"][k % 3], if k % 1000 == 7 { "," } else { "" });
    let text = "colour,k\n".to_owned() + &(0..200_000).map(row).join("");
    let mut odd = read_with(text, &[]).unwrap().dataset.select(&(1..200_000).step_by(2).collect_vec());
    let indicator = odd.add_indicator("colour", "green").unwrap();
    let [is_green, k] = [&indicator, "k"].map(|name| odd.column(name).unwrap().values().unwrap());
    assert_eq!(odd.column("colour").unwrap().text(), 100_000);
    assert!(is_green.iter().zip(k.iter()).all(|(&is_green, k)| is_green == f64::from(k % 3.0 == 1.0)));
}
