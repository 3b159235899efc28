// Where a fragment's samples lie, and how a result becomes the codes that the picture stores.

uniform vec4 grid;  // the step and origin of the samples being drawn
uniform vec2 to_block_center;  // from a chroma sample to the middle of the pixels that it colours

vec2 position(float i) {
    vec2 at = vec2(floor(gl_FragCoord.x) * float(RUN) + i + 0.5, vfx_fragment().y);
    return stored(at * grid.xy + grid.zw);
}

float vfx_kept;  // 0 once a function has discarded its sample, which then stays as it was

vec2 block_center(vec2 p) { return CHROMA ? p + to_block_center : p; }

// 1 if a point is in an area, and else 0. `shape` is whether it is round, and its hole.
float inside(vec4 area, vec2 shape, vec2 p) {
    vec2 away = abs(p - area.xy) / area.zw;
    float far = shape.x > 0.5 ? length(away) : max(away.x, away.y);
    return float(far <= 1.0 && length(away) >= shape.y);
}

vec4 as_color(float value) { return vec4(vec3(value), 1.0); }
vec4 as_color(vec2 value) { return vec4(value, 0.0, 1.0); }
vec4 as_color(vec4 value) { return value; }

// Ordered dither: it never flickers, and never moves a value that is already whole.
float rounding(int i) {
    if (BITS == 32) return 0.0;
    if (!DITHER) return 0.5;
    ivec2 at = ivec2(RUN < 4 ? int(gl_FragCoord.x) * RUN + i : i % 4, vfx_fragment().y);
    return 0.125 + float(bayer_rank(at)) * 0.05;
}

vec4 applied(vec4 under, vec4 result, float amount);

// Unlike a cross-fade, this keeps the colour of a result that is fully transparent.
vec4 replaced(vec4 under, vec4 result, float amount) {
    return amount >= 1.0 ? result : applied(under, result, amount);
}

const int ADD = 1, SCREEN = 2, MULTIPLY = 3;

// A paint's result under a blend mode. `own` is its premultiplied colour, and `through` is how
// much of the picture shows through that. Where the picture is transparent, no mode matters.
vec4 in_mode(int mode, vec4 under, vec3 own, vec3 through, vec4 normal) {
    vec3 combined = mode == MULTIPLY ? under.rgb * (through + own)
        : under.rgb + own * (mode == SCREEN ? max(1.0 - under.rgb, 0.0) : vec3(1.0));
    return vec4(mix(normal.rgb, combined, normal.a > 0.0 ? min(under.a / normal.a, 1.0) : 0.0), normal.a);
}

// For a paint that lays a colour over the picture, from its results on black and on white.
vec4 laid_in_mode(int mode, vec4 under, vec4 on_black, vec4 on_white) {
    vec3 through = on_white.rgb - on_black.rgb;
    return in_mode(mode, under, on_black.rgb, through, vec4(on_black.rgb + through * under.rgb, on_black.a));
}

// For any other paint, whose whole result is the top layer.
vec4 result_in_mode(int mode, vec4 under, vec4 top) {
    return in_mode(mode, under, top.rgb * top.a, vec3(1.0 - top.a), over(top, under));
}

// A matte, with the opacity of a paint that lays a colour over the picture added to it.
vec4 with_opacity(vec4 matte, vec4 on_black, vec4 on_white) {
    vec3 through = on_white.rgb - on_black.rgb;
    return vec4(mix(1.0, matte.x, clamp(min(through.r, min(through.g, through.b)), 0.0, 1.0)), 0.0, 0.0, 1.0);
}

// A matte, made opaque wherever a warp does anything.
vec4 with_shift(vec4 matte, Shift s) {
    return s.offset != vec2(0.0) || s.light != 0.0 ? vec4(1.0, 0.0, 0.0, 1.0) : matte;
}

vec4 flattened(vec4 color) { return ALPHA ? color : vec4(color.rgb * color.a, 1.0); }

// What would be left of a result if it were stored and read again, but for rounding.
vec4 clipped(vec4 color) {
    color = flattened(color);
    return BITS == 32 ? color : clamp(color, BIAS, vec4(float(PEAK)) / SPAN + BIAS);
}

// Sample i's codes, to be cut down to whole numbers.
vec4 codes_of(int i, vec4 color) {
    return flattened(color) * SPAN + (ZERO + vec4(vec3(rounding(i)), BITS == 32 ? 0.0 : 0.5));
}

// The picture's colour at sample i, given the exact codes of the channels being drawn.
vec4 color_of(int i, vec4 codes) {
    vec4 color = native_at(position(float(i)));
    vec4 exact = codes * (1.0 / SPAN) + BIAS;
    if (!YUV) color.rgb = exact.rgb;
    else if (CHROMA) color.yz = exact.yz;
    else color.x = exact.x;
    if (!CHROMA) color.a = exact.a;
    return vec4(color.rgb, ALPHA ? color.a : 1.0);
}

// The lists of instances are one long array, folded into rows.
ivec2 listed(isampler2D lists, int index) {
    return texelFetch(lists, ivec2(index % LIST_WIDTH, index / LIST_WIDTH), 0).xy;
}

uniform int tiles_across;

int tile_index() {
    ivec2 tile = ivec2(gl_FragCoord.xy) / TILE;
    return tile.y * tiles_across + tile.x;
}
