// One fragment draws RUN neighbouring samples, packed by hand into integers. Writing a plane that
// way costs llvmpipe a sixth of writing it a sample at a time.

// Only tiles that have an entry are drawn, and llvmpipe runs this form of loop faster.
#define EACH_ENTRY(range) int entry = range.x; do
#define END_ENTRIES(range) while (++entry < range.y);

vec4 applied(vec4 under, vec4 result, float amount) { return blend(under, result, amount); }

uvec4 own_words(usampler2D words) { return texelFetch(words, ivec2(gl_FragCoord.xy), 0); }

float unpack(uvec4 words, int index, int bits) {
    uint word = words[index * bits / 32 % 4];
    if (bits == 32) return uintBitsToFloat(word);
    return float(int(word >> uint(index * bits % 32)) & ((1 << (bits % 32)) - 1));
}

// A sample of a mask or another coverage, from 0 to 1.
float coverage_in(uvec4 words, int index, int bits) {
    return unpack(words, index, bits) * (bits == 32 ? 1.0 : bits == 16 ? 1.0 / 65535.0 : 1.0 / 255.0);
}

#if OFFSETS_ONLY

layout(location = 0) out vec4 offsets;
layout(location = 1) out float brightening;

void store_shift(Shift shift) {
    offsets = vec4(stored(shift.offset), stored(shift.spread));
    brightening = shift.light;
}

#else

uniform usampler2D own0, own1;
uniform usampler2D other0, other1;  // the planes that are not being drawn, resized to these
layout(location = 0) out uvec4 first;
layout(location = 1) out uvec4 second;
uvec4 words0, words1, others0, others1;

void load_words() {
    words0 = own_words(own0);
    words1 = own_words(own1);
    others0 = own_words(other0);
    others1 = own_words(other1);
    first = second = uvec4(0u);
}

vec4 own_color(int i) {
    vec4 codes = vec2(unpack(words0, i, BITS), unpack(words1, i, BITS)).xxyy;
    if (!YUV) for (int c = 0; c < 4; c++) codes[c] = unpack(words0, 4 * i + c, BITS);
    vec4 color = color_of(i, codes);
    if (PACKS_OTHERS) {
        vec3 others = vec2(unpack(others0, i, BITS), unpack(others1, i, BITS)).xxy / SPAN.rgb + BIAS.rgb;
        color.rgb = CHROMA ? vec3(others.x, color.yz) : vec3(color.x, others.yz);
    }
    return color;
}

void pack(inout uvec4 words, int index, float value) {
    uint code = BITS == 32 ? floatBitsToUint(value) : uint(clamp(int(value), 0, PEAK));
    words[index * BITS / 32 % 4] |= code << uint(index * BITS % 32);
}

void store(int i, vec4 color) {
    vec4 codes = codes_of(i, color);
    if (YUV) {
        pack(first, i, CHROMA ? codes.y : codes.x);
        pack(second, i, CHROMA ? codes.z : codes.w);
    } else {
        for (int c = 0; c < 4; c++) pack(first, 4 * i + c, codes[c]);
    }
}

#endif
