//! The `data` statement, and formulas over its rows.

use serde_json::json;

use crate::support::{Outcome, Script, near, run};

fn with_file(source: &str, contents: &str) -> Outcome {
    Script::new(source).file("d.csv", contents).run()
}

const EXPORT: &str = "Cooling trial;;\n\nDay;Y;note\n30.01.2024;2,5;ok\n31.01.2024;;lost\n02.02.2024;4,5;\nTotal;7;\n";

#[test]
fn shows_what_it_understood() {
    let outcome = with_file("data d = \"d.csv\"\nsum(d, day*y)", EXPORT).ok();
    let summary = &outcome.results[0];
    assert_eq!(summary["columns"], json!(["Day", "Y", "note"]));
    assert_eq!(summary["missing"], json!([0, 1, 1]));
    assert_eq!(summary["meanings"], json!(["days since 2024-01-30", null, "text"]));
    assert_eq!(summary["notes"], json!(["skipped lines 1 to 2, above the header", "skipped the totals on line 7"]));
    near(&outcome.values(), &[13.5], 1e-15);
    let shown = Script::new("data d = \"d.csv\"").file("d.csv", EXPORT).human().ok().stdout;
    assert!(shown.contains("3 rows, 3 columns (separated by semicolons, with decimal commas)"), "{shown}");
}

#[test]
fn options_settle_a_file() {
    let source = "data d = \"d.csv\" with names = [t, \"y\"], dates = dmy, time = hours, missing = -999\nsum(d, t*y)";
    near(&with_file(source, "01/02/2024,5\n02/02/2024,2\n03/02/2024,-999\n").ok().values(), &[48.0], 1e-15);
    assert!(with_file("data d = \"d.csv\" with decimal = \";\"", "x\n1\n").error().contains("`decimal` takes"));
    assert!(with_file("data d = \"d.csv\" with skip = 1", "x\n1\n").error().contains("no option `skip`"));
}

#[test]
fn a_bad_cell_matters_only_where_it_is_used() {
    let file = "x,y\n1,2.5\n2,4.5O\n";
    near(&with_file("data d = \"d.csv\"\nsum(d, x)\nsum(d[x < 2], y)", file).ok().values(), &[3.0, 2.5], 1e-15);
    assert!(with_file("data d = \"d.csv\"\nsum(d, y)", file).error().starts_with("`4.5O` in row 3, column `y`"));
}

#[test]
fn inline_columns_build_on_each_other_and_export() {
    let outcome = run("data d = {x: [1, 2, 3], y: x^2/2}\ndata late = d[x > 1]\ndata late to \"late.csv\"").ok();
    assert_eq!(outcome.file("late.csv").lines().collect::<Vec<_>>(), ["x,y", "2.0,2.0", "3.0,4.5"]);
    assert!(run("data d = {x: [1, 2, 3], y: [1, 2]}").error().contains("`x` has 3 values but `y` has 2"));
}

#[test]
fn a_windows_file_answers_to_its_real_names() {
    let source = "data d = \"d.csv\"\nsum(d, Größe*`Temp (°C)`)";
    let outcome = Script::new(source).file("d.csv", b"Gr\xf6\xdfe;Temp (\xb0C)\n1;2,5\n2;4,5\n").run().ok();
    near(&outcome.values(), &[11.5], 1e-15);
    assert!(outcome.results[0]["notes"].to_string().contains("with encoding"));
    assert!(with_file("data d = \"d.csv\"\nsum(d, µg)", "µg\n1\n").error().contains("`µg` with its backticks"));
}

#[test]
fn rows_are_chosen_by_their_text() {
    let file = format!("group,y\n{}B,5\n\" C\",7\n", "A,1\nB,2\n".repeat(20));
    let sums = ["group = \"A\"", "group != \"A\" and y > 2", "not `group` == \"B\"", "Group = \"C\""];
    let script: String = sums.iter().map(|test| format!("sum(d[{test}], y)\n")).collect();
    near(&with_file(&format!("data d = \"d.csv\"\n{script}"), &file).ok().values(), &[20.0, 12.0, 27.0, 7.0], 0.0);
    assert!(with_file("data d = \"d.csv\"\ndata e = d[group = \"a\"]", &file).error().contains("no cell"));
}

/// The columns of a file, and the sum of each of those that are asked for.
#[track_caller]
fn assert_sums(file: &str, options: &str, sums: &[(&str, f64)]) {
    let asked: String = sums.iter().map(|(name, _)| format!("\nsum(d, `{name}`)")).collect();
    let outcome = Script::new(&format!("data d = \"d.txt\" {options}{asked}")).file("d.txt", file).run().ok();
    near(&outcome.values(), &sums.iter().map(|(_, sum)| *sum).collect::<Vec<_>>(), 1e-12);
}

#[test]
fn a_series_in_each_row() {
    let plate =
        "Plate export\nGain;10\n\nTime [s];0;100;200;300\nA1;0,1;0,2;0,4;***\nA2;0,2;0,3*;0,4\n\nEnd time;12:30\n";
    assert_sums(plate, "with transpose", &[("Time [s]", 600.0), ("A1", 0.7), ("A2", 0.9)]);
    assert_sums("id a b c\nRun A 1 2 3\nRun B 4 NA 6\n", "with transpose", &[("Run A", 6.0), ("Run B", 10.0)]);
    assert_sums("1,2,3\r\n2,4,8\r\n", "with transpose, names = [x, y]", &[("x", 6.0), ("y", 14.0)]);
    assert_sums("x,1,2\ny,3,4\nz,5,6\nz,0,0\n", "with header = 2, last = 3, transpose", &[("y", 7.0), ("z", 11.0)]);
    assert_sums("x = 1, 2, 3\ny = 2, 4, 8\n", "with transpose", &[("x", 6.0), ("y", 14.0)]);
    let days = Script::new("data d = \"d.txt\" with transpose").file("d.txt", "Day 1  5  6  7\nDay 2  8  9  9\n").run();
    assert!(days.error().contains("a part of the name or a value"));
    let ragged = Script::new("data d = \"d.txt\" with transpose").file("d.txt", "x 1 2 3 4\ny 5 6 7\n").run();
    assert!(ragged.error().contains("line 2 has 4 cells"));
}

#[test]
fn flags_after_numbers_and_stars_for_missing_ones() {
    let aligned = "year  n     sd\n2020  100 * 3\n2021  200   *\n2022  300 * 5 *\n2023  ****  7\n";
    assert_sums(aligned, "", &[("n", 600.0), ("sd", 15.0)]);
    assert_sums("x y\n1 2 *\n2 3 *\n3 4\n", "", &[("y", 9.0)]);
    assert_sums("1 2 *\n2 3 *\n3 4 5\n", "", &[("col3", 5.0)]);
    assert_sums("x,y\n1,0.5*\n2,1.5 †\n3,**\n4,2[a]\n", "", &[("y", 4.0)]);
    assert_sums("x,y\n1,2 p\n2,3\n3,4e\n4,1\n", "with flags = [p, e]", &[("y", 10.0)]);
    let lettered = Script::new("data d = \"d.csv\"\nsum(d, y)").file("d.csv", "x,y\n1,2\n2,3 k\n3,4\n").human();
    assert!(lettered.stderr.contains("flags = \"k\""), "{}", lettered.stderr);
    let graded = Script::new("data d = \"d.csv\"\nsum(d[p = \"**\"], x)").file("d.csv", "x,p\n1,*\n2,**\n4,**\n");
    near(&graded.run().ok().values(), &[6.0], 0.0);
}

#[test]
fn long_columns_of_short_numbers_are_not_one_column_with_thousands_marks() {
    let file = |rows: u32, row: &dyn Fn(u32) -> String| (1..=rows).map(|i| row(i) + "\n").collect::<String>();
    assert_sums(&file(300, &|i| format!("{i} {}", 90 + i)), "", &[("col1", 45_150.0), ("col2", 72_150.0)]);
    let halves = file(300, &|i| format!("{i} {}", 95.5 + f64::from(i) / 2.0));
    assert_sums(&halves, "", &[("col1", 45_150.0), ("col2", 51_225.0)]);
    // Each column runs through 0..=255 twelve times.
    let bytes = file(3072, &|i| format!("{} {}", i % 256, 7 * i % 256));
    assert_sums(&bytes, "", &[("col1", 391_680.0), ("col2", 391_680.0)]);
}
