// A cooperative matrix. Debian's spirv-cross cannot parse this kind, so the module has no bindings to compare.
#version 460
#extension GL_NV_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;

shared float16_t halves[256];

void main() {
    fcoopmatNV<16, gl_ScopeSubgroup, 16, 8> tile;
    coopMatLoadNV(tile, halves, 0, 8, false);
    coopMatStoreNV(tile, halves, 128, 8, false);
}
