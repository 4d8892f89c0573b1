use subject::work;

mod chosen {
    use super::work;

    #[test]
    fn plain() {
        assert_eq!(work(1000).len(), 1000);
    }

    #[test]
    fn with_a_result() -> Result<(), std::fmt::Error> {
        work(1000);
        Ok(())
    }

    #[test]
    #[should_panic(expected = "on purpose")]
    fn panics() {
        panic!("on purpose");
    }

    #[test]
    #[ignore]
    fn ignored() {
        panic!();
    }

    #[test]
    fn starts_the_program() {
        let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_tool"));
        assert!(program.arg("70000").output().unwrap().status.success());
    }
}

#[test]
fn is_not_chosen() {
    panic!();
}
