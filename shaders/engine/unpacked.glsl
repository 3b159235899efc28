// One fragment draws one sample: of RGBA, of luma and alpha, of both chromas, or of a buffer.

layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
#if HAS_BUDGET
layout(location = 2) out vec4 vfx_exhausted;
#endif

#define EACH_ENTRY(range) for (int entry = range.x; entry < range.y; entry++)
#define END_ENTRIES(range)

uniform sampler2D reduced;
uniform mat3x2 to_reduced;

vec4 reduced_at(vec2 p) {
    vec4 color = textureLod(reduced, to_reduced * vec3(p, 1.0), 0.0);
    return vec4(color.rgb / max(color.a, 1e-6), color.a);
}

// Every sample is drawn, so one that the effect does not reach must not depend on its result.
vec4 applied(vec4 under, vec4 result, float amount) {
    return amount > 0.0 ? blend(under, result, amount) : under;
}

void load_words() {}

vec4 own_color(int i) {
    vec4 texel;
    if (CHROMA) texel = vec4(0.0, VFX_FETCH(plane1).r, VFX_FETCH(plane2).r, 0.0);
    else if (YUV) texel = vec4(VFX_FETCH(plane0).rrr, ALPHA ? VFX_FETCH(plane3).r : 0.0);
    else texel = VFX_FETCH(plane0);
    return color_of(i, BITS == 32 ? texel : floor(texel * TEXEL_PEAK + 0.5));
}

void store(int i, vec4 color) {
    vec4 codes = codes_of(i, color);
    if (BITS != 32) codes = clamp(floor(codes), 0.0, float(PEAK)) / TEXEL_PEAK;
    first = CHROMA ? codes.yyyy : codes;
    second = CHROMA ? codes.zzzz : codes.wwww;
}
