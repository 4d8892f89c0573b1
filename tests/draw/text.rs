//! Text runs and the glyph cache.

use crate::draw::geometry::Rect;
use crate::draw::glyphs::AtlasFull;
use crate::draw::recorder::Command;
use crate::draw::renderer::Renderer;
use crate::draw::scene::{Place, Scene};
use crate::frame::{SCREEN, commands, quads};

fn line(left: i32, size: u8, text: &str) -> Scene {
    let mut scene = Scene::default();
    scene.text(Place::default(), (left, 5), size, 1, text);
    scene
}

/// Draws a frame of `text`, and returns the cells of the atlas that it filled.
fn uploads(renderer: &mut Renderer, size: u8, text: &str) -> Result<Vec<i32>, AtlasFull> {
    let commands = renderer.draw(&line(0, size, text))?.commands.iter();
    let cells = commands.filter_map(|command| match command {
        Command::UploadGlyph(area) => Some(area.left / 32),
        _ => None,
    });
    Ok(cells.collect())
}

#[test]
fn glyphs_advance_by_their_width_and_a_space_draws_nothing() {
    let drawn = quads(&line(10, 16, "a 漢b"));
    assert_eq!(
        drawn.iter().map(|quad| quad.bounds).collect::<Vec<_>>(),
        [(10, 8), (26, 16), (42, 8)].map(|(left, width)| Rect::new(left, 5, width, 16))
    );
    assert_eq!(commands(&line(10, 16, "   ")), []);
}

#[test]
fn glyphs_off_either_edge_are_neither_drawn_nor_cached() {
    // Each is 16 wide: `b` ends at 0, `c` begins there, and `i` covers 96 to 112.
    let mut renderer = Renderer::new(SCREEN, 7);
    let frame = renderer.draw(&line(-32, 32, "abcdefghijkl")).unwrap();
    assert_eq!(frame.vertices.len(), 7 * 4);
    assert_eq!(uploads(&mut renderer, 32, "cdefghi"), Ok(vec![]));
}

#[test]
fn a_glyph_is_uploaded_once_for_each_size() {
    let mut renderer = Renderer::new(SCREEN, 8);
    assert_eq!(uploads(&mut renderer, 16, "abba"), Ok(vec![0, 1]));
    assert_eq!(uploads(&mut renderer, 16, "cab"), Ok(vec![2]));
    assert_eq!(uploads(&mut renderer, 12, "a"), Ok(vec![3]));
}

#[test]
fn vertices_point_at_the_cell_of_their_glyph() {
    let mut renderer = Renderer::new(SCREEN, 8);
    let frame = renderer.draw(&line(0, 16, "bab")).unwrap();
    let far_corners = frame.vertices.chunks(4).map(|quad| quad[2].texture);
    assert_eq!(
        far_corners.collect::<Vec<_>>(),
        [[8.0, 16.0], [40.0, 16.0], [8.0, 16.0]]
    );
}

#[test]
fn an_upload_holds_the_coverage_of_each_pixel() {
    // `A` is bits 0 and 6: the first dot of rows 0 and 2. At 7 by 14 pixels a dot is 2 high and
    // 2⅓ wide, which takes in two of the four columns of samples in the third pixel.
    let mut renderer = Renderer::new(SCREEN, 8);
    let frame = renderer.draw(&line(0, 14, "A")).unwrap();
    let mut rows = [[0; 7]; 14];
    for row in [0, 1, 4, 5] {
        rows[row] = [255, 255, 127, 0, 0, 0, 0];
    }
    assert_eq!(frame.texels, rows.concat());
}

#[test]
fn a_full_atlas_evicts_the_least_recently_used_glyph() {
    let mut renderer = Renderer::new(SCREEN, 3);
    assert_eq!(uploads(&mut renderer, 16, "abc"), Ok(vec![0, 1, 2]));
    assert_eq!(uploads(&mut renderer, 16, "ad"), Ok(vec![1]));
    assert_eq!(uploads(&mut renderer, 16, "dac"), Ok(vec![]));
    assert_eq!(uploads(&mut renderer, 16, "be"), Ok(vec![1, 0]));
}

#[test]
fn a_frame_never_evicts_a_glyph_that_it_shows() {
    let mut renderer = Renderer::new(SCREEN, 1);
    assert_eq!(uploads(&mut renderer, 16, "ab"), Err(AtlasFull));
    assert_eq!(uploads(&mut renderer, 16, "b"), Ok(vec![0]));
}
