//! Painting order, and which items share a draw call.

use crate::draw::geometry::Rect;
use crate::draw::recorder::Command::{Draw, SetMaterial, SetScissor};
use crate::draw::recorder::Material;
use crate::draw::scene::{Place, Scene, Texture};
use crate::frame::{SCREEN, colours, commands, quads};

/// A row of images 10 pixels wide, `step` apart.
fn images(textures: impl IntoIterator<Item = u32>, step: i32) -> Scene {
    let mut scene = Scene::default();
    for (index, texture) in (0..).zip(textures) {
        let bounds = Rect::new(index * step, 0, 10, 10);
        scene.image(Place::default(), bounds, Texture(texture));
    }
    scene
}

fn draw_calls(scene: &Scene) -> usize {
    let commands = commands(scene);
    commands.iter().filter(|c| matches!(c, Draw(_))).count()
}

#[test]
fn layers_paint_from_low_to_high_and_keep_their_own_order() {
    let mut scene = Scene::default();
    for (colour, layer) in (1..).zip([2, 0, -1, 2, 0]) {
        scene.quad(Place::layer(layer), SCREEN, colour);
    }
    assert_eq!(colours(&scene), [3, 2, 5, 1, 4]);
}

#[test]
fn textures_that_alternate_side_by_side_take_a_call_each() {
    assert_eq!(
        commands(&images([7, 8, 7, 8, 7], 10)),
        [
            SetMaterial(Material::Image(Texture(7))),
            SetScissor(SCREEN),
            Draw(0..12),
            SetMaterial(Material::Image(Texture(8))),
            Draw(12..20),
        ]
    );
}

#[test]
fn an_overlap_of_one_pixel_defeats_batching() {
    assert_eq!(draw_calls(&images([7, 8, 7, 8, 7], 9)), 5);
}

#[test]
fn an_item_in_a_gap_of_a_later_batch_still_joins_an_earlier_one() {
    let mut scene = images([7, 8], 10);
    scene.image(Place::default(), Rect::new(50, 0, 10, 10), Texture(8));
    scene.image(Place::default(), Rect::new(30, 0, 10, 10), Texture(7));
    assert_eq!(draw_calls(&scene), 2);
}

#[test]
fn an_item_looks_back_over_eight_batches_and_no_more() {
    assert_eq!(draw_calls(&images((0..8).chain([0]), 10)), 8);
    assert_eq!(draw_calls(&images((0..9).chain([0]), 10)), 10);
}

#[test]
fn another_clip_changes_the_scissor_and_not_the_material() {
    let mut scene = Scene::default();
    let window = Rect::new(10, 10, 20, 20);
    let clip = scene.clip(None, window);
    scene.quad(Place::default(), SCREEN, 1);
    scene.quad(Place::inside(clip), SCREEN, 2);
    assert_eq!(
        commands(&scene),
        [
            SetMaterial(Material::Solid),
            SetScissor(SCREEN),
            Draw(0..4),
            SetScissor(window),
            Draw(4..8),
        ]
    );
}

#[test]
fn batching_never_changes_what_is_painted_over_what() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut scene = Scene::default();
        let window = Rect::new(20, 30, 50, 40);
        let clip = scene.clip(None, window);
        let mut asked = Vec::new();
        for number in 0..40 {
            let (layer, clipped) = (random.i32(0..3), random.bool());
            let clip = clipped.then_some(clip);
            let [left, top] = [(); 2].map(|()| random.i32(-20..100));
            let bounds = Rect::new(left, top, random.i32(0..40), random.i32(0..40));
            let paint = if random.bool() {
                scene.quad(Place { layer, clip }, bounds, number);
                (Material::Solid, number)
            } else {
                let texture = Texture(random.u32(0..3));
                scene.image(Place { layer, clip }, bounds, texture);
                (Material::Image(texture), u32::MAX)
            };
            asked.push(match clipped {
                true => (layer, bounds.moved((20, 30)), window, paint),
                false => (layer, bounds, SCREEN, paint),
            });
        }
        asked.sort_by_key(|&(layer, ..)| layer);

        let drawn = quads(&scene);
        for _ in 0..100 {
            let pixel = Rect::new(random.i32(0..100), random.i32(0..100), 1, 1);
            let hits = |bounds, scissor| pixel.overlaps(bounds) && pixel.overlaps(scissor);
            let expected = asked.iter().filter(|item| hits(item.1, item.2));
            let painted = drawn.iter().filter(|quad| hits(quad.bounds, quad.scissor));
            let painted = painted.map(|quad| (quad.material, quad.colour));
            assert!(painted.eq(expected.map(|item| item.3)), "seed {seed}");
        }
    }
}
