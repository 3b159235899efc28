// What every foreign dialect stands on. A dialect defines vfx_user(), which leaves the pixel's
// colour in vfx_data[0] or, in a vertex shader, sets gl_Position.
// The size that the shader believes this pass to have, and that over its true size.
#if VFX_RUN > 1 && !VFX_BOXED
const vec2 vfx_size = VFX_SIZES.xy, vfx_scale = VFX_SIZES.zw;
#else
uniform vec2 vfx_size, vfx_scale;  // so that small pictures of every size share one program
#endif
uniform vec4 vfx_frame;  // the frame's true size, and the size that it is believed to have
// With a rect, the pass believes that box to be the picture, and the frame to be the screen.
#if VFX_BOXED
uniform vec2 vfx_origin;  // the box's first corner, in the frame's true pixels
#define vfx_screen_size vfx_frame.zw
#else
const vec2 vfx_origin = vec2(0.0);
#define vfx_screen_size vfx_size
#endif
uniform float vfx_time, vfx_delta, vfx_index;
vec4 vfx_date() { return vec4(2000.0, 1.0, 1.0, vfx_time); }
void vfx_user();

#if VFX_SCALED
uniform vec4 vfx_part;  // as vfx_frame, for the part of the picture that is in its rect
ivec2 vfx_textureSize(sampler2D image, int level) {
    ivec2 size = textureSize(image, 0);
    if (size == ivec2(vfx_frame.xy)) return max(ivec2(vfx_frame.zw) >> level, 1);
    if (size == ivec2(vfx_part.xy)) return max(ivec2(vfx_part.zw) >> level, 1);
    return textureSize(image, level);
}
vec4 vfx_texelFetch(sampler2D image, ivec2 at, int level) {
    vec2 scale = vec2(textureSize(image, level)) / vec2(vfx_textureSize(image, level));
    return texelFetch(image, ivec2((vec2(at) + 0.5) * scale), level);
}
#endif
vec4 vfx_texture(sampler2D image, vec2 uv) { return texture(image, uv); }
vec4 vfx_textureLod(sampler2D image, vec2 uv, float level) { return textureLod(image, uv, level); }

#if VFX_VERTEX

#if VFX_HAS_BUDGET && VFX_VARIED
flat out int vfx_vertex_budget;
#endif

// The scale and the shift from the clip space of its box to that of the part which is drawn.
uniform vec4 vfx_to_window;

vec2 vfx_corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1); }

void main() {
    gl_Position = vec4(vfx_corner() * 2.0 - 1.0, 0.0, 1.0);
#if VFX_VARIED
    vfx_user();
    gl_Position.xy = gl_Position.xy * vfx_to_window.xy + gl_Position.w * vfx_to_window.zw;
#if VFX_HAS_BUDGET
    vfx_vertex_budget = vfx_budget;
    if (vfx_budget < 0) gl_Position = vec4(vfx_corner() * 2.0 - 1.0, 0.0, 1.0);
#endif
#endif
}
#define varying out
#define attribute

#else

vec4 vfx_texture(sampler2D image, vec2 uv, float bias) { return texture(image, uv, bias); }

// A fragment shades a block of pixels in turn.
const vec2 vfx_block = vec2(VFX_RUN, 1 + VFX_PLANAR);
vec2 vfx_turn = vec2(0.0);
vec2 vfx_pixel() { return floor(gl_FragCoord.xy) * vfx_block + vfx_turn + 0.5; }
vec4 vfx_coord() { return vec4((vfx_pixel() - vfx_origin) * vfx_scale, gl_FragCoord.zw); }
vec2 vfx_uv() { return (vfx_pixel() - vfx_origin) * (vfx_scale / vfx_size); }
vec2 vfx_screen_uv() { return VFX_BOXED == 1 ? vfx_pixel() / vfx_frame.xy : vfx_uv(); }

vec4 vfx_data[4];
uniform sampler2D vfx_under;

vec4 vfx_shown(vec4 color) { return clamp(color, vec4(VFX_FLOOR), vec4(vec3(VFX_CEILING), 1.0)); }

// Godot's blend modes and vfx's own, from straight alpha to straight alpha.
vec4 vfx_blended(vec4 top) {
    const int vfx_mix = 0, vfx_premul_alpha = 1, vfx_add = 2, vfx_sub = 3, vfx_mul = 4;
    const int vfx_disabled = 5, vfx_opaque = 6, vfx_screen = 7, vfx_multiply = 8, mode = VFX_BLEND;
    if (VFX_IGNORES_ALPHA) top.a = 1.0;
    if (mode == vfx_opaque || (mode == vfx_disabled && !VFX_ALPHA)) return vec4(top.rgb, 1.0);
    if (mode == vfx_disabled || (mode == vfx_mix && VFX_ALPHA && !VFX_ONTO)) return top;
    vec4 under = VFX_ONTO ? texelFetch(vfx_under, ivec2(vfx_pixel()), 0) : vec4(0.0);
    vec3 light = under.rgb * under.a;
    float alpha = mix(under.a, 1.0, top.a);
    if (mode == vfx_mix) light = mix(light, top.rgb, top.a);
    if (mode == vfx_premul_alpha) light = light * (1.0 - top.a) + top.rgb;
    if (mode == vfx_add) light += top.rgb * top.a;
    if (mode == vfx_screen) light += top.rgb * top.a * max(1.0 - light, 0.0);
    if (mode == vfx_multiply) light = mix(light, top.rgb * (light + 1.0 - under.a), top.a);
    if (mode == vfx_sub) { light -= top.rgb * top.a; alpha = under.a; }
    if (mode == vfx_mul) { light *= top.rgb; alpha = under.a; }
    if (!VFX_ALPHA) return mode == vfx_mix ? vec4(light, 1.0) : vfx_shown(vec4(light, 1.0));
    if (mode == vfx_premul_alpha) alpha = max(alpha, min(max(light.r, max(light.g, light.b)), 1.0));
    return alpha > 0.0 ? vfx_shown(vec4(light / alpha, alpha)) : under;
}

vec4 vfx_shaded(int x, int y) {
    vfx_turn = vec2(x, y);
    vfx_data[0] = vec4(0.0);
    vfx_user();
    vec4 color = vfx_data[0];
    if (VFX_RAW) return color;
    color = vfx_shown(VFX_PACKED == 1 ? color : mix(color, vec4(0.0), isnan(color)));
    return VFX_LAST ? vfx_blended(vec4(color.rgb, max(color.a, 0.0))) : color;
}

uint vfx_packed(vec4 shares) {
    uvec4 bytes = uvec4(ivec4(shares * 255.0 + 0.5));
    return bytes.r | bytes.g << 8 | bytes.b << 16 | bytes.a << 24;
}
mat4 vfx_row(int y) {
    return mat4(vfx_shaded(0, y), vfx_shaded(1, y), vfx_shaded(2, y), vfx_shaded(3, y));
}
uvec4 vfx_words(mat4 row) {
    return uvec4(vfx_packed(row[0]), vfx_packed(row[1]), vfx_packed(row[2]), vfx_packed(row[3]));
}

#if VFX_HAS_BUDGET
// The engine refuses the shader if this is set for any pixel, so such a pixel is never discarded.
layout(location = 2) out vec4 vfx_exhausted;
#if VFX_VARIED
flat in int vfx_vertex_budget;
#else
const int vfx_vertex_budget = 0;
#endif
bool vfx_is_exhausted() { return min(vfx_budget, vfx_vertex_budget) < 0; }
void vfx_report() { vfx_exhausted = vec4(vfx_is_exhausted()); }
void vfx_discard() { if (!vfx_is_exhausted()) discard; }
#define discard vfx_discard()
#else
void vfx_report() {}
#endif

#if VFX_PLANAR
// Opaque 4:2:0 is written as it is stored: two rows of luma, their chroma, and what has changed.
uniform usampler2D vfx_before;
layout(location = 0) out uvec4 vfx_result;
void main() {
    const mat4 matrix = VFX_TO_CODES;
    ivec2 at = ivec2(gl_FragCoord.xy) * ivec2(1, 2);
    mat4 upper = vfx_row(0), lower = vfx_row(1);
    uvec4 changes = (vfx_words(upper) ^ texelFetch(vfx_before, at, 0))
        | (vfx_words(lower) ^ texelFetch(vfx_before, at + ivec2(0, 1), 0));
    vec4 left = (upper[0] + upper[1] + lower[0] + lower[1]) * 0.25 * matrix;
    vec4 right = (upper[2] + upper[3] + lower[2] + lower[3]) * 0.25 * matrix;
    vfx_result = uvec4(
        vfx_packed(matrix[0] * upper),
        vfx_packed(matrix[0] * lower),
        vfx_packed(min(vec4(left.y, right.y, left.z, right.z), 1.0)),
        VFX_MARKS ? uint((changes.x | changes.y) != 0u) | uint((changes.z | changes.w) != 0u) << 8 : 0u
    );
}
#elif VFX_PACKED
layout(location = 0) out uvec4 vfx_result;
#if VFX_RUN == 4
void main() { vfx_result = vfx_words(vfx_row(0)); }
#else
void main() { vfx_result = uvec4(vfx_packed(vfx_shaded(0, 0))); vfx_report(); }
#endif
#else
layout(location = 0) out vec4 vfx_result;
void main() { vfx_result = vfx_shaded(0, 0); vfx_report(); }
#endif

#define gl_FragCoord vfx_coord()
#define gl_FragColor vfx_data[0]
#define gl_FragData vfx_data
#if VFX_VARIED
#define varying in
#else
#define varying
#endif

#endif

#if VFX_SCALED
#define textureSize vfx_textureSize
#define texelFetch vfx_texelFetch
#endif
#define texture2D vfx_texture
#define texture2DLod vfx_textureLod
#define texture2DLodEXT vfx_textureLod
#define main vfx_main
