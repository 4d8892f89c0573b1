/// Allocates `size` bytes once, and takes steps in proportion.
pub fn work(size: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(std::hint::black_box(size));
    for index in 0..size {
        bytes.push(index as u8);
    }
    bytes
}
