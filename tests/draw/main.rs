//! The draw path draws the right picture: a gate on a renderer that drew nothing would be idle.

#[path = "../../benches/draw/mod.rs"]
mod draw;

mod batching;
mod clipping;
mod frame;
mod text;

#[test]
fn every_workload_gives_the_output_worked_out_for_it() {
    for workload in draw::workloads::WORKLOADS {
        let output = (workload.run)(&mut (workload.set_up)());
        assert_eq!(output, workload.expected, "{}", workload.name);
    }
    for count in draw::workloads::SPRITE_COUNTS {
        let output = draw::workloads::sprites(count).frame();
        assert_eq!(output, draw::workloads::output_of_sprites(count));
    }
}
