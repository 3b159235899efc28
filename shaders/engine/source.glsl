// Sampling the frame. Colours here are native: R, G, B or Y, Cb, Cr, with black at 0.
// A pass draws only some channels, and the compiler drops the reads that feed the others.

// In a stack, each picture is a layer of its textures, and is drawn below the one before.
#if IS_STACKED
#define VFX_IMAGE sampler2DArray
uniform float stack_rows;  // of one picture
float vfx_layer() { return floor(gl_FragCoord.y / stack_rows); }
vec2 vfx_fragment() { return gl_FragCoord.xy - vec2(0.0, vfx_layer() * stack_rows); }
#define VFX_SAMPLE(image, uv) textureLod(image, vec3(uv, vfx_layer()), 0.0)
#define VFX_FETCH(image) texelFetch(image, ivec3(vfx_fragment(), min(int(vfx_layer()), textureSize(image, 0).z - 1)), 0)
#else
#define VFX_IMAGE sampler2D
vec2 vfx_fragment() { return gl_FragCoord.xy; }
#define VFX_SAMPLE(image, uv) textureLod(image, uv, 0.0)
#define VFX_FETCH(image) texelFetch(image, ivec2(gl_FragCoord.xy), 0)
#endif

uniform VFX_IMAGE plane0, plane1, plane2, plane3;
uniform vec4 to_full, to_chroma;  // scale and shift from a position to texture coordinates

vec2 stored(vec2 p) { return SWAP ? p.yx : p; }
vec2 uv_of(vec4 plane, vec2 p) { return stored(p) * plane.xy + plane.zw; }

vec4 read(bool chroma, vec2 uv) {
    vec4 texel = VFX_SAMPLE(plane0, uv);
    if (YUV) texel = vec4(texel.r, 0.0, 0.0, VFX_SAMPLE(plane3, uv).r);
    if (chroma) texel.yz = vec2(VFX_SAMPLE(plane1, uv).r, VFX_SAMPLE(plane2, uv).r);
    return texel;
}

float opacity(vec2 uv) {
    bool outside = CLEAR_EDGE && (min(uv.x, uv.y) < 0.0 || max(uv.x, uv.y) >= 1.0);
    return outside ? 0.0 : ALPHA ? read(false, uv).a * TEXEL_SCALE.a : 1.0;
}

// The hardware's filter knows nothing of alpha, and is not exact past eight bits.
vec4 filtered(bool chroma, vec2 p) {
    vec4 plane = chroma ? to_chroma : to_full;
    vec2 uv = uv_of(plane, p);
    if (!BY_HAND || NEAREST) return vec4(read(chroma, uv).rgb, opacity(uv));

    vec2 size = vec2(chroma ? textureSize(plane1, 0).xy : textureSize(plane0, 0).xy);
    vec2 at = floor((uv * size - 0.5) * 512.0 + 0.5) / 512.0;
    vec2 corner = floor(at);
    vec4 sum = vec4(0.0);
    float weights = 0.0;
    for (int i = 0; i < 4; i++) {
        vec2 side = vec2(i & 1, i >> 1);
        vec2 shares = mix(1.0 - (at - corner), at - corner, side);
        vec2 tap = (corner + side + 0.5) / size;
        vec2 full = chroma ? (tap + 0.01 / size - plane.zw) / plane.xy * to_full.xy + to_full.zw : tap;
        float alpha = opacity(full);
        // The small extra weight keeps the colour of fully transparent pixels.
        float weight = shares.x * shares.y * (alpha + 1e-7);
        sum += vec4(read(chroma, tap).rgb * weight, shares.x * shares.y * alpha);
        weights += weight;
    }
    return vec4(sum.rgb / weights, SEE_THROUGH ? sum.a : 1.0);
}

vec4 native_at(vec2 p) {
    vec4 color = filtered(false, p);
    if (YUV) color.yz = filtered(true, p).yz;
    return vec4(color.rgb * TEXEL_SCALE.rgb + BIAS.rgb, color.a);
}

vec4 to_rgb(vec4 color) { return vec4(TO_RGB * color.rgb, color.a); }
vec4 from_rgb(vec4 color) { return vec4(FROM_RGB * color.rgb, color.a); }
vec4 rgb_at(vec2 p) { return to_rgb(native_at(p)); }

// The sum of a pass's warps at one pixel.
struct Shift {
    vec2 offset;
    vec2 spread;
    float light;
};

Shift added(Shift sum, Warp w, float amount) {
    vec2 offset = w.offset * amount;
    return Shift(sum.offset + offset, sum.spread + offset * w.spread, sum.light + w.light * amount);
}

float native_luma(vec4 color) { return YUV ? color.x : luma(color); }

// Red from one side, blue from the other, and green from the middle, with alpha premultiplied.
vec4 in_three_bands(vec2 at, vec2 spread, vec4 middle) {
    vec4 red = native_at(at + spread), blue = native_at(at - spread);
    vec3 green = middle.rgb * middle.a;
    vec3 split = vec3(
        (TO_RGB * (red.rgb * red.a - green)).r, 0.0, (TO_RGB * (blue.rgb * blue.a - green)).b
    );
    return vec4(green + FROM_RGB * split, max(middle.a, max(red.a, blue.a)));
}

// Each channel is a mean of many places along the spread. All three peak at the middle, so that
// thin things keep their shape. Red trails off to one side of it, and blue to the other.
vec4 in_a_spectrum(vec2 at, vec2 spread, vec2 p) {
    const int TAPS = 20;
    // Each pixel's taps are shifted a little, so that they leave no copies of an edge.
    float jitter = fract(52.9829189 * fract(dot(floor(p * pixel.y), vec2(0.06711056, 0.00583715))));
    vec3 sum = vec3(0.0), alphas = vec3(0.0), weights = vec3(0.0);
    for (int tap = 0; tap < TAPS; tap++) {
        float hue = 2.0 * (float(tap) + jitter) / float(TAPS) - 1.0;  // from blue to red
        vec3 weight = max(1.0 - abs(hue - vec3(0.55, 0.0, -0.55)) / vec3(0.85, 0.75, 0.85), 0.0);
        vec4 color = rgb_at(at + 2.8 * hue * hue * hue * spread);
        sum += weight * color.rgb * color.a;
        alphas += weight * color.a;
        weights += weight;
    }
    alphas /= weights;
    return vec4(FROM_RGB * (sum / weights), max(alphas.r, max(alphas.g, alphas.b)));
}

// A colour times 1 + light. Rolled off, it pales and nears white, where it would otherwise clip.
vec3 brightened(vec4 color, float light) {
    if (!ROLLS_OFF || light <= 0.0) return color.rgb * max(1.0 + light, 0.0);
    float level = max(native_luma(color), 1e-4), room = max(BRIGHTEST - level, 1e-4);
    float used = smooth_limit(level * light / room);
    vec3 grey = YUV ? vec3(color.x, 0.0, 0.0) : vec3(level);
    return mix(grey, color.rgb, min(2.0 - 2.0 * used, 1.0)) * (1.0 + room * used / level);
}

vec4 shifted(vec2 p, Shift s, vec4 here) {
    vec4 color = native_at(p + s.offset);
    if (SPREADS) {
        vec4 split = vec4(0.0);
        if (!SPECTRUM) split = in_three_bands(p + s.offset, s.spread, color);
        else if (s.spread != vec2(0.0)) split = in_a_spectrum(p + s.offset, s.spread, p);
        if (split.a > 0.0) color = vec4(split.rgb / split.a, split.a);
    }
    if (!EXACT_CENTERS && vec4(s.offset, s.spread) == vec4(0.0)) color = here;
    if (BRIGHTENS) color.rgb = brightened(color, s.light);
    return color;
}
