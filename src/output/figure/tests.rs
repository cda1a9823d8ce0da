use itertools::{Itertools, iproduct};

use super::frame::Frame;
use super::geometry::{Rect, simplify};
use super::*;

const NARROW: Screen = Screen { width: 40, height: 24, colour: false, wraps: true };

fn field(range: Range, f: impl Fn(f64, f64) -> f64) -> Field {
    let axis = Scale::Linear.spread(range, 101);
    let values = iproduct!(&axis, &axis).map(|(&y, &x)| f(x, y)).collect();
    Field { label: "f".into(), xs: axis.clone(), ys: axis, values }
}

/// A frame in which a unit is 100 points and the origin is at the origin.
fn frame(range: Range) -> Frame {
    Frame {
        area: Rect::around([0.0, 0.0], 100.0 * range[1], 100.0 * range[1]),
        ranges: [range; 2],
        scales: [Scale::Linear; 2],
    }
}

fn labels(axis: Axis, range: Range) -> Vec<String> {
    axis.ticks(range, 5).0.into_iter().map(|tick| tick.label).collect()
}

fn line_chart(title: &str, points: Vec<Point>) -> Figure {
    let series =
        Series { steps: (0..points.len() as u64).collect(), ..Series::new(title, Ink::Series(0), Style::Path, points) };
    Figure::new(title, vec![Panel::new(Axis::new("x"), Axis::new("y"), vec![series])])
}

fn place_of(label: &str, page: &Page) -> Point {
    let place = |mark: &scene::Mark| match &mark.shape {
        scene::Shape::Text(text) if text.text == label => Some(text.at),
        _ => None,
    };
    page.background.iter().find_map(place).expect(label)
}

#[test]
fn ticks_are_round_numbers() {
    assert_eq!(labels(Axis::default(), [-0.31, 0.7]), ["−0.2", "0.0", "0.2", "0.4", "0.6"]);
    assert_eq!(labels(Axis { whole: true, ..Axis::default() }, [0.0, 2.0]), ["0", "1", "2"]);
    assert_eq!(labels(Axis::default().scaled(Scale::Log), [1e-21, 3.0]), ["10⁻²⁰", "10⁻¹⁵", "10⁻¹⁰", "10⁻⁵", "10⁰"]);
    assert_eq!(labels(Axis::default(), [0.0, 2.1e-9]), ["0", "5×10⁻¹⁰", "10⁻⁹", "1.5×10⁻⁹", "2×10⁻⁹"]);
    assert_eq!(labels(Axis::default(), [-7.3, -2.2]), ["−7", "−6", "−5", "−4", "−3"]);
    assert_eq!(labels(Axis::default(), [0.0, 4e-200]), ["0", "10⁻²⁰⁰", "2×10⁻²⁰⁰", "3×10⁻²⁰⁰", "4×10⁻²⁰⁰"]);
}

#[test]
fn the_contour_of_a_bowl_is_a_circle_and_the_border_is_not_drawn() {
    let contour = contour::trace(&field([-2.0, 2.0], |x, y| x * x + y * y), &frame([-2.0, 2.0]), 1.0).unwrap();
    assert_eq!((contour.rings.len(), contour.lines.len()), (2, 1));
    assert!(contour.lines[0].iter().all(|[x, y]| (x.hypot(*y) - 100.0).abs() < 0.1));
}

#[test]
fn contours_stay_out_of_a_gap() {
    let contour = contour::trace(&field([-2.0, 2.0], |x, y| x.sqrt() + y), &frame([-2.0, 2.0]), 0.5).unwrap();
    assert!(!contour.lines.is_empty());
    assert!(contour.rings.iter().flatten().all(|point| point[0] >= 0.0));
}

#[test]
fn levels_reach_into_a_valley_and_spread_over_a_bowl() {
    let valley = field([-2.0, 2.0], |x, y| (1.0 - x).powi(2) + 100.0 * (y - x * x).powi(2)).levels(15);
    assert!(valley[0] < 0.5 && valley[valley.len() - 1] > 1000.0, "{valley:?}");
    let bowl = field([-1.0, 1.0], |x, y| 1e-9 * (x * x + y * y)).levels(15);
    let mut gaps = bowl.iter().map(|level| (1e9 * level).sqrt()).tuple_windows().map(|(inner, outer)| outer - inner);
    assert!(gaps.all(|gap| (0.03..0.17).contains(&gap)), "{bowl:?}");
    assert!(field([-1.0, 1.0], |_, _| 3.0).levels(15).is_empty());
}

#[test]
fn lines_are_cut_at_the_edge_and_at_gaps() {
    let square = Rect::around([0.0, 0.0], 1.0, 1.0);
    let line = [[0.0, 0.0], [1e200, 0.0], [0.0, 0.5], [f64::NAN, 0.0], [0.5, 0.5]];
    let pieces = square.clip(&line).concat().concat();
    assert!(
        pieces.iter().zip_eq([0.0, 0.0, 1.0, 0.0, 1.0, 0.5, 0.0, 0.5]).all(|(got, want)| (got - want).abs() < 1e-12)
    );
}

#[test]
fn simplifying_keeps_corners_and_turning_points() {
    let there_and_back = [[0.0, 0.0], [5.0, 0.0], [10.0, 0.0], [4.0, 0.0], [4.0, 3.0]];
    assert_eq!(simplify(&there_and_back), [[0.0, 0.0], [10.0, 0.0], [4.0, 0.0], [4.0, 3.0]]);
}

#[test]
fn text_stays_text() {
    let figure = line_chart("<script>&\u{1b}[2J", vec![[0.0, 0.0], [1.0, 1.0]]);
    assert!(figure.svg().unwrap().contains("&lt;script&gt;&amp; [2J") && !figure.svg().unwrap().contains("<script"));
    assert!(!figure.terminal(NARROW).unwrap().contains('\u{1b}'));
}

#[test]
fn awkward_values_draw_within_the_page() {
    let awkward = [0.0, -1.0, 5e-324, 1e-300, 1.0 + f64::EPSILON, 1.0, 1e299, f64::MIN, f64::INFINITY, f64::NAN];
    for (&a, &b, scale) in iproduct!(&awkward, &awkward, [Scale::Linear, Scale::Log]) {
        let mut figure = line_chart("a long title that cannot fit into forty columns", vec![[a, b], [b, a]]);
        figure.panels[0].y.scale = scale;
        let svg = figure.svg().unwrap();
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{a} {b}");
        for row in figure.terminal(NARROW).unwrap().lines() {
            assert!(row.chars().count() <= 40, "{a} {b}");
        }
    }
}

#[test]
fn labels_stand_at_their_values() {
    let [x, y] = [Axis::default().over([0.0, 4e-30]), Axis::default().scaled(Scale::Log).over([1e-40, 1e-10])];
    let figure = Figure::new("", vec![Panel::new(x, y, Vec::new())]);
    let page = Page::new(&figure, 1.0).unwrap();
    let [x, y] = page.frames[0].place([3e-30, 1e-20]);
    assert!((place_of("3×10⁻³⁰", &page)[0] - x).abs() < 0.2 && (place_of("10⁻²⁰", &page)[1] - y).abs() < 0.2);
}

#[test]
fn a_surface_rises_where_its_labels_say() {
    let [x, y] = [Axis::new("x").over([0.0, 1.0]), Axis::new("y").over([10.0, 50.0])];
    let slope =
        Field { label: "f".into(), xs: vec![0.0, 1.0], ys: vec![10.0, 50.0], values: vec![0.0, 0.0, 900.0, 900.0] };
    let figure = Figure::new("", vec![Panel::new(x, y, Vec::new()).over(Backdrop::Surface(Scale::Linear), slope)]);
    let page = Page::new(&figure, 1.0).unwrap();
    let scene::Shape::Facet { corners, .. } = &page.background.last().unwrap().shape else { panic!("no facet") };
    let ([near, .., far], [low, high]) =
        (<[Point; 4]>::try_from(&corners[..]).unwrap(), ["10", "50"].map(|label| place_of(label, &page)));
    assert!(geometry::distance(near, low) < 9.0 && (far[0] - high[0]).abs() < 9.0 && far[1] < high[1] - 100.0);
}

#[test]
fn a_long_legend_stays_on_the_page_and_above_the_panel() {
    let series = (0..20).map(|k| Series::new(format!("optimizer number {k}"), Ink::Series(k), Style::Line, Vec::new()));
    let figure = Figure::new("title", vec![Panel::new(Axis::default(), Axis::default(), series.collect())]);
    let page = Page::new(&figure, 1.0).unwrap();
    for series in figure.series() {
        let [x, y] = place_of(&series.label, &page);
        assert!(x > 0.0 && x + font::text_width(&series.label, font::SMALL) < page.size[0]);
        assert!(y + 6.0 < page.frames[0].area.top && figure.terminal(NARROW).unwrap().contains(&series.label));
    }
}

#[test]
fn long_labels_at_the_ends_of_an_axis_stay_on_the_page_and_apart() {
    for range in [[1e12 + 1.0, 1e12 + 5.0], [-1234567890123.0, -1234567890119.0], [1.0, 1.000000000004]] {
        let panel = Panel::new(Axis::default().over(range), Axis::default().over([0.0, 1.0]), Vec::new());
        let figure = Figure::new("", vec![panel]);
        let page = Page::new(&figure, 1.0).unwrap();
        let reach = |mark: &scene::Mark| match &mark.shape {
            scene::Shape::Text(text) if text.text.len() > 12 => {
                let half = font::text_width(&text.text, font::SMALL) / 2.0;
                Some([text.at[0] - half, text.at[0] + half])
            }
            _ => None,
        };
        let ends = page.background.iter().filter_map(reach).flatten().collect_vec();
        assert!(ends.len() >= 4 && ends.is_sorted(), "{ends:?}");
        assert!(ends.iter().all(|end| (0.0..page.size[0]).contains(end)), "{ends:?}");
    }
}

#[test]
fn another_font_supplies_what_the_built_in_one_lacks() {
    let (mut fonts, letters) = (fontdb::Database::new(), ['⌶', '温']);
    let alone = Fallbacks::among(&fonts, letters.into()).unwrap();
    fonts.load_font_data(dejavu::sans_mono::regular().to_vec());
    let helped = Fallbacks::among(&fonts, letters.into()).unwrap();
    assert_eq!((alone.missing.len(), Vec::from_iter(&helped.missing)), (2, vec![&'温']));
    assert_ne!(alone.glyph('⌶').curves.len(), helped.glyph('⌶').curves.len());
}

#[test]
fn markers_that_overlap_stay_solid() {
    let stars = Series::marker("", Marker::Star, vec![[-1e-9, 0.0], [1e-3, 0.0]]);
    let [x, y] = [(); 2].map(|()| Axis::default().over([-1.0, 1.0]));
    let figure = Figure::new("", vec![Panel::new(x, y, vec![stars])]);
    let page = Page::new(&figure, 1.0).unwrap();
    let mut canvas = raster::Canvas::with_background(&page).unwrap();
    canvas.paint(&page.series(0)).unwrap();
    let [x, y] = page.frames[0].place([0.0, 0.0]).map(|coordinate| coordinate as usize);
    assert_eq!(canvas.pixels[y * page.pixels()[0] as usize + x][..3], Ink::Text.rgb());
}

#[test]
fn pictures_decode_at_the_chosen_size() {
    let figure = Figure { size: Some([300, 200]), ..line_chart("path", vec![[0.0, 0.0], [1.0, 2.0], [2.0, 1.0]]) };
    let mut png = png::Decoder::new(std::io::Cursor::new(figure.png().unwrap())).read_info().unwrap();
    assert_eq!(png.info().size(), (300, 200));
    png.next_frame(&mut vec![0; 3 * 300 * 200]).unwrap();
    let frames = gif::Decoder::new(&figure.gif().unwrap()[..]).unwrap().into_iter().map(Result::unwrap).collect_vec();
    assert_eq!(frames.iter().map(|frame| (frame.width, frame.height)).collect_vec(), [(300, 200); 3]);
}
