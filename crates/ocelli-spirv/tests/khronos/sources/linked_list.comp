// A linked list through buffer pointers.
#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;

layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { float value; Node next; };
layout(set = 0, binding = 0, std430) buffer List { Node head; uint count; float sum; } list;

void main() {
    Node node = list.head;
    for (uint i = 0; i < list.count; i++) {
        list.sum += node.value;
        node = node.next;
    }
}
