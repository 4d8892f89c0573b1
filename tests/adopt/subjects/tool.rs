//! Works as much as its first argument says, and on each byte of its input and of the files that it names.

use std::io::Read;

fn main() -> std::process::ExitCode {
    let mut arguments = std::env::args().skip(1);
    let Some(Ok(size)) = arguments.next().map(|word| word.parse::<usize>()) else {
        eprintln!("usage: tool SIZE [FILE]...");
        return 3.into();
    };
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).unwrap();
    for path in arguments {
        input.extend(std::fs::read(path).unwrap());
    }
    let done = subject::work(size + input.len());
    std::fs::File::create_new(std::env::temp_dir().join(format!("out-{size}"))).unwrap();
    for _ in 0..3 {
        println!("{}", subject::work(done.len()).len());
    }
    0.into()
}
