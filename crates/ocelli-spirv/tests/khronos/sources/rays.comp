// A ray query, an acceleration structure, and buffers of narrow and wide numbers.
#version 460
#extension GL_EXT_ray_query : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;

layout(set = 0, binding = 0) uniform accelerationStructureEXT scene;
layout(set = 0, binding = 1, std430) buffer Depths { float16_t depths[]; };
layout(set = 0, binding = 2, std430) buffer Wide { int64_t hits; uint8_t flags[3]; dvec2 range; } wide;

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(0), 0.0, vec3(1), float(depths[0]));
    if (rayQueryProceedEXT(query)) wide.hits += 1;
}
