//! `ocelli inspect`.

use ocelli_spirv::Module;

use crate::folder::Folder;

const KERNEL: &str = "
struct Box { low: vec2<f32>, high: vec2<f32> }
struct Hit { score: f32, label: i32 }
@group(0) @binding(0) var<storage, read> boxes: array<Box>;
@group(0) @binding(1) var<storage, read_write> areas: array<u32>;
@group(1) @binding(0) var<storage, read> hits: array<Hit, 2>;
var<immediate> gain: f32;
@compute @workgroup_size(8, 4) fn main() { areas[0] = u32(boxes[0].high.x * gain); }";

const INTERFACE: &str = "\
entry point main: GLCompute, workgroup size [8, 4, 1]
  uses   gain, boxes, areas

binding 0.0 boxes: storage buffer, read
  type   array<struct Box { low: vec2<f32>, high: vec2<f32> }>
  takes  input f32 tensor [N, 4]
  offset    size  stride  member
       0       -      16  boxes
       0       8       -    low
       8       8       -    high

binding 0.1 areas: storage buffer, read and write
  type   array<u32>
  takes  output u32 tensor
  offset    size  stride  member
       0       -       4  areas

binding 1.0 hits: storage buffer, read
  type   array<struct Hit { score: f32, label: i32 }, 2>
  takes  nothing, because struct Hit { score: f32, label: i32 } mixes f32 and i32
  offset    size  stride  member
       0      16       8  hits
       0       4       -    score
       4       4       -    label

push constants gain
  type   f32
  takes  f32
  offset    size  stride  member
       0       4       -  gain
";

#[test]
fn wgsl_and_its_spirv_have_the_same_interface() {
    let folder = Folder::new();
    folder.write("kernel.wgsl", KERNEL);
    folder.write("kernel.spv", bytemuck::cast_slice::<_, u8>(Module::from_wgsl(KERNEL).unwrap().words()));
    assert_eq!(folder.run("inspect kernel.wgsl"), INTERFACE);
    assert_eq!(folder.run("inspect kernel.spv"), INTERFACE);
}

#[test]
fn a_kernel_that_cannot_be_read_is_named_with_the_cause() {
    let folder = Folder::new();
    let module = Module::from_wgsl(KERNEL).unwrap();
    folder.write("typo.wgsl", KERNEL.replace("* gain", "* gian"));
    folder.write("text.spv", "text");
    folder.write("cut.spv", bytemuck::cast_slice::<_, u8>(&module.words()[..module.words().len() - 1]));
    folder.refuse("inspect typo.wgsl", 1, &["typo.wgsl", "`gian`"]);
    folder.refuse("inspect text.spv", 1, &["text.spv", "not a SPIR-V module"]);
    folder.refuse("inspect cut.spv", 1, &["cut.spv", "ends inside a function"]);
    folder.refuse("inspect absent.spv", 1, &["absent.spv"]);
    folder.refuse("inspect", 2, &["KERNEL"]);
}
