//! A synthetic font: a glyph is the bits of its code point, drawn as a grid of dots.

/// The largest size, in pixels. No glyph is wider than its size.
pub const LARGEST: u8 = 32;

/// Enough dots for the 21 bits of a code point.
const DOTS: (i32, i32) = (3, 7);
/// Samples along each side of a pixel.
const SAMPLES: i32 = 4;

/// A glyph's width: half its size for ASCII, and the whole for any other character.
pub fn advance(character: char, size: u8) -> i32 {
    i32::from(if character.is_ascii() { size / 2 } else { size })
}

/// The glyph's coverage, a byte for each pixel, row by row.
pub fn rasterise(character: char, size: u8) -> Vec<u8> {
    let (width, height) = (advance(character, size), i32::from(size));
    let is_inked = |x: i32, y: i32| {
        let column = x * DOTS.0 / (width * SAMPLES);
        let row = y * DOTS.1 / (height * SAMPLES);
        u32::from(character) >> (row * DOTS.0 + column) & 1 == 1
    };
    let coverage = |pixel: i32| {
        let (x, y) = (pixel % width * SAMPLES, pixel / width * SAMPLES);
        let inked = (0..SAMPLES * SAMPLES)
            .filter(|sample| is_inked(x + sample % SAMPLES, y + sample / SAMPLES))
            .count();
        (inked as i32 * 255 / (SAMPLES * SAMPLES)) as u8
    };
    (0..width * height).map(coverage).collect()
}
