// Buffers in both standard layouts, with matrices, nested structs, images and specialisation constants.
#version 460
layout(local_size_x_id = 7, local_size_x = 16, local_size_y = 4) in;
layout(constant_id = 3) const int TAPS = 5;

struct Box { vec2 low; vec2 high; };
struct Cell { vec3 centre; uint area; Box bounds[2]; mat3 frame; };

layout(set = 0, binding = 0, std430) readonly buffer Boxes { Box boxes[]; };
layout(set = 0, binding = 1, std430) writeonly buffer Cells { uint count; Cell items[]; } cells;
layout(set = 0, binding = 2, std430) buffer Weights { float taps[TAPS]; } weights;
layout(set = 1, binding = 0, std140) uniform Camera {
    float gain;
    layout(row_major) mat2x3 warp;
    mat4 view;
    float curve[3][2];
    ivec3 origin;
} camera;
layout(set = 2, binding = 0, r32f) uniform writeonly image2D canvas;
layout(set = 2, binding = 1) uniform sampler2DArrayShadow shadows;
layout(set = 2, binding = 2) uniform texture3D volumes[3];
layout(set = 2, binding = 3) uniform sampler nearest;
layout(push_constant) uniform Step { uint index; vec2 shift; } step;

shared float tile[gl_WorkGroupSize.x * 2];
const uvec2 PLANE = gl_WorkGroupSize.xy;

float weigh(uint i) { return weights.taps[i] * camera.gain; }

void main() {
    uint i = gl_GlobalInvocationID.x + step.index + PLANE.y;
    tile[i] = weigh(i) + textureLod(sampler3D(volumes[1], nearest), vec3(0), 0).x;
    cells.items[i].bounds[0] = boxes[i];
    cells.count = tile[0] > 0 ? 1 : 0;
    imageStore(canvas, ivec2(step.shift), vec4(tile[1]));
}
