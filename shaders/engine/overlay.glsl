// The triangles of the preview's controls, whose corners are given in the target's pixels.
#ifdef VERTEX
uniform vec2 size;
in vec2 corner;
in vec2 corner_uv;
in vec4 corner_color;
out vec2 uv;
out vec4 color;

void main() {
    uv = corner_uv;
    color = corner_color.bgra;  // the target is in OpenCV's order
    gl_Position = vec4(2.0 * corner / size - 1.0, 0.0, 1.0);
}
#else
uniform sampler2D coverage;
in vec2 uv;
in vec4 color;
out vec4 result;

void main() {
    result = vec4(color.rgb, color.a * texture(coverage, uv).r);
}
#endif
