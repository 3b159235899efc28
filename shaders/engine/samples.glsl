// One fragment handles RUN neighbouring samples, packed by hand into integers. Writing a plane
// that way costs llvmpipe a sixth of writing it a sample at a time.

uniform vec4 grid;  // step and origin of the samples being drawn

vec2 position(float i) {
    vec2 at = vec2(floor(gl_FragCoord.x) * float(RUN) + i + 0.5, gl_FragCoord.y);
    return stored(at * grid.xy + grid.zw);
}

uvec4 own_words(usampler2D words) { return texelFetch(words, ivec2(gl_FragCoord.xy), 0); }

float unpack(uvec4 words, int index, int bits) {
    uint word = words[index * bits / 32 % 4];
    if (bits == 32) return uintBitsToFloat(word);
    return float(int(word >> uint(index * bits % 32)) & ((1 << (bits % 32)) - 1));
}

// A sample of a mask or another layer, from 0 to 1.
float share(uvec4 words, int index, int bits) {
    return unpack(words, index, bits) * (bits == 32 ? 1.0 : bits == 16 ? 1.0 / 65535.0 : 1.0 / 255.0);
}

void pack(inout uvec4 words, int index, float value) {
    uint code = BITS == 32 ? floatBitsToUint(value) : uint(clamp(int(value), 0, PEAK));
    words[index * BITS / 32 % 4] |= code << uint(index * BITS % 32);
}

// The frame's own colour at sample i, exactly in the channels being drawn.
vec4 own_color(int i, uvec4 first, uvec4 second) {
    vec4 color = native_at(position(float(i)));
    vec4 codes = vec2(unpack(first, i, BITS), unpack(second, i, BITS)).xxyy;
    if (!YUV) for (int c = 0; c < 4; c++) codes[c] = unpack(first, 4 * i + c, BITS);
    vec4 exact = codes * (1.0 / SPAN) + BIAS;
    if (!YUV) color.rgb = exact.rgb;
    else if (CHROMA) color.yz = exact.yz;
    else color.x = exact.x;
    if (!CHROMA) color.a = exact.a;
    return vec4(color.rgb, ALPHA ? color.a : 1.0);
}

// Ordered dither: it never flickers, and never moves a value that is already whole.
float rounding(int i) {
    if (BITS == 32) return 0.0;
    if (!DITHER) return 0.5;
    ivec2 at = ivec2(RUN < 4 ? int(gl_FragCoord.x) * RUN + i : i % 4, gl_FragCoord.y);
    int mixed = at.x ^ at.y;
    int rank = (mixed & 1) * 8 + (at.y & 1) * 4 + (mixed & 2) + (at.y & 2) / 2;
    return 0.125 + float(rank) * 0.05;
}

void store(int i, vec4 color, inout uvec4 first, inout uvec4 second) {
    if (!ALPHA) color = vec4(color.rgb * color.a, 1.0);
    vec4 codes = color * SPAN + (ZERO + vec4(vec3(rounding(i)), BITS == 32 ? 0.0 : 0.5));
    if (YUV) {
        pack(first, i, CHROMA ? codes.y : codes.x);
        pack(second, i, CHROMA ? codes.z : codes.w);
    } else {
        for (int c = 0; c < 4; c++) pack(first, 4 * i + c, codes[c]);
    }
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
