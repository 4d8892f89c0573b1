//! Culling, clips and scrolling.

use crate::draw::geometry::Rect;
use crate::draw::scene::{Place, Scene};
use crate::frame::{colours, commands, quads};

#[test]
fn one_pixel_on_the_screen_is_drawn_and_a_touching_edge_is_culled() {
    let mut scene = Scene::default();
    let corners = [(-10, 0), (0, -10), (100, 0), (0, 100), (-9, -9), (99, 99)];
    for (colour, (left, top)) in (1..).zip(corners) {
        scene.quad(Place::default(), Rect::new(left, top, 10, 10), colour);
    }
    assert_eq!(colours(&scene), [5, 6]);
}

#[test]
fn an_item_without_area_gives_no_command() {
    let mut scene = Scene::default();
    scene.quad(Place::default(), Rect::new(5, 5, 0, 10), 1);
    scene.text(Place::default(), (5, 5), 16, 1, "");
    assert_eq!(commands(&scene), []);
}

#[test]
fn nested_clips_add_their_offsets_and_intersect_their_windows() {
    let mut scene = Scene::default();
    let outer = scene.clip(None, Rect::new(10, 20, 50, 50));
    let inner = scene.clip(Some(outer), Rect::new(30, 40, 50, 50));
    scene.quad(Place::inside(inner), Rect::new(1, 2, 30, 30), 1);
    // Inside the inner window, but outside the outer.
    scene.quad(Place::inside(inner), Rect::new(20, 0, 5, 5), 2);

    let drawn = quads(&scene);
    assert_eq!(drawn.len(), 1);
    assert_eq!(drawn[0].bounds, Rect::new(41, 62, 30, 30));
    assert_eq!(drawn[0].scissor, Rect::new(40, 60, 20, 10));
}

#[test]
fn a_hidden_clip_hides_a_child_that_reaches_back_onto_the_screen() {
    let mut scene = Scene::default();
    let hidden = scene.clip(None, Rect::new(200, 0, 50, 50));
    let child = scene.clip(Some(hidden), Rect::new(-200, 0, 50, 50));
    scene.quad(Place::inside(child), Rect::new(0, 0, 10, 10), 1);
    assert_eq!(commands(&scene), []);
}

#[test]
fn scrolling_moves_the_content_and_leaves_the_window() {
    let mut scene = Scene::default();
    let window = scene.clip(None, Rect::new(0, 50, 40, 20));
    for row in 0..10 {
        let bounds = Rect::new(0, row * 10, 40, 10);
        scene.quad(Place::inside(window), bounds, row as u32);
    }
    assert_eq!(colours(&scene), [0, 1]);

    scene.scroll(window, (3, 35));
    assert_eq!(colours(&scene), [3, 4, 5]);
    let first = &quads(&scene)[0];
    assert_eq!(first.bounds, Rect::new(-3, 45, 40, 10));
    assert_eq!(first.scissor, Rect::new(0, 50, 40, 20));
}
