// The picture is a centred Sprite2D if the shader draws its texture, else a white ColorRect on top.
#define RENDERER_COMPATIBILITY 0
#define RENDERER_MOBILE 1
#define RENDERER_FORWARD_PLUS 2
#define CURRENT_RENDERER RENDERER_FORWARD_PLUS
const float PI = 3.141592653589793;
const float TAU = 6.283185307179586;
const float E = 2.718281828459045;
uniform sampler2D TEXTURE;
uniform sampler2D SCREEN_TEXTURE;
uniform sampler2D NORMAL_TEXTURE;
uniform sampler2D SPECULAR_SHININESS_TEXTURE;

float TIME = vfx_time;
vec2 TEXTURE_PIXEL_SIZE = 1.0 / vfx_size;
vec2 SCREEN_PIXEL_SIZE = 1.0 / vfx_screen_size;
vec2 vfx_middle = vfx_size * 0.5 * float(VFX_CENTERED);
const float vfx_down = VFX_GODOT == 3 ? -1.0 : 1.0;
vec2 vfx_first = vfx_origin * vfx_scale;
vec2 vfx_top_left = VFX_GODOT == 3 ? vec2(vfx_first.x, vfx_screen_size.y - vfx_size.y - vfx_first.y) : vfx_first;
mat4 vfx_to_clip(vec2 size) {
    return mat4(2.0 / size.x, 0, 0, 0, 0, 2.0 * vfx_down / size.y, 0, 0, 0, 0, 1, 0, -1, -vfx_down, 0, 1);
}
mat4 vfx_model = mat4(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, vfx_top_left + vfx_middle, 0, 1);
mat4 vfx_screen = vfx_to_clip(vfx_screen_size);
mat4 MODEL_MATRIX = vfx_model;
mat4 WORLD_MATRIX = vfx_model;
mat4 CANVAS_MATRIX = mat4(1.0);
mat4 EXTRA_MATRIX = mat4(1.0);
mat4 SCREEN_MATRIX = vfx_screen;
mat4 PROJECTION_MATRIX = vfx_screen;
const bool AT_LIGHT_PASS = false;
const int INSTANCE_ID = 0;
const vec4 INSTANCE_CUSTOM = vec4(0.0);
const vec4 CUSTOM0 = vec4(0.0);
const vec4 CUSTOM1 = vec4(0.0);
const vec4 REGION_RECT = vec4(0.0, 0.0, 1.0, 1.0);
const vec4 SPECULAR_SHININESS = vec4(1.0);
const vec2 POINT_COORD = vec2(0.5);
vec4 MODULATE = vec4(1.0);
vec2 UV, VERTEX, SCREEN_UV, SHADOW_VERTEX;
vec3 NORMAL, NORMAL_MAP, NORMALMAP, LIGHT_VERTEX;
vec4 COLOR, FRAGCOORD;
float POINT_SIZE, NORMAL_MAP_DEPTH, NORMALMAP_DEPTH;

#if VFX_VARIED
varying vec2 vfx_corner_uv;
varying vec4 vfx_corner_color;
#endif

#if VFX_VERTEX
int VERTEX_ID = gl_VertexID == 1 ? 3 : gl_VertexID == 0 ? 0 : gl_VertexID - 1;
void vfx_enter() {
    UV = vfx_corner();
    COLOR = vec4(1.0);
    VERTEX = UV * vfx_size + (VFX_WORLD == 1 ? vfx_top_left : -vfx_middle);
}
void vfx_leave() {
    vec2 place = VERTEX + (VFX_WORLD + VFX_PLACED > 0 ? -vfx_top_left : vfx_middle);
    gl_Position = vfx_to_clip(vfx_size) * vec4(place, 0.0, 1.0);
    vfx_corner_uv = UV;
    vfx_corner_color = COLOR;
}
#else
void vfx_enter() {
    FRAGCOORD = vfx_coord();
    FRAGCOORD.xy += vfx_first;
    SCREEN_UV = vfx_screen_uv();
    UV = vfx_uv();
    if (VFX_GODOT == 3) UV.y = 1.0 - UV.y;
    VERTEX = SHADOW_VERTEX = UV * vfx_size;
    LIGHT_VERTEX = vec3(VERTEX, 0.0);
    NORMAL = vec3(0.0, 0.0, 1.0);
    COLOR = vec4(1.0);
#if VFX_VARIED
    UV = vfx_corner_uv;
    COLOR = vfx_corner_color;
#endif
    if (VFX_TEXTURED == 1) COLOR *= texture(TEXTURE, UV);
    // A screen shader that never thinks of alpha must not fill a sprite's surroundings in.
    if (VFX_COLORS_ONLY == 1 && !VFX_ONTO) COLOR.a *= texelFetch(vfx_under, ivec2(vfx_pixel()), 0).a;
}
void vfx_leave() { vfx_data[0] = COLOR; }
#endif
// The user's code goes here.
void vfx_user() {
    vfx_enter();
#if VFX_VERTEX
    vertex();
#else
    VFX_CALL_FRAGMENT
#endif
    vfx_leave();
}
