// Each tile is one square point: unlike two triangles it has no diagonal to shade twice.
in vec2 corner;
uniform vec3 target;  // width and height in fragments, and a tile's side

void main() {
    gl_Position = vec4(corner / target.xy * 2.0 - 1.0, 0.0, 1.0);
    gl_PointSize = target.z;
}
