// Random numbers that are the same on every device. A draw has this file only if it calls into it.

uint scrambled(uint bits) {
    bits = (bits ^ bits >> 15u) * 0x5be0cd19u;
    bits = (bits ^ bits >> 13u) * 0x510e527fu;
    return bits ^ bits >> 16u;
}

// Four random numbers from 0 to 1 for a cell of a grid. `seed` is a whole number.
vec4 random4(vec2 cell, float seed) {
    uvec2 whole = uvec2(ivec2(cell + seed) + 65536);
    uint bits = scrambled(whole.x * 0x3c6ef373u + whole.y * 0x2545f491u);
    return (vec4(uvec4(bits, bits >> 8u, bits >> 16u, bits >> 24u) & 255u) + 0.5) / 256.0;
}

// Smooth noise from -1 to 1, whose features are about 1 apart.
float value_noise(vec2 at, float seed) {
    vec2 cell = floor(at), weight = smoothstep(0.0, 1.0, at - cell);
    float upper = mix(random4(cell, seed).x, random4(cell + vec2(1.0, 0.0), seed).x, weight.x);
    float lower = mix(random4(cell + vec2(0.0, 1.0), seed).x, random4(cell + 1.0, seed).x, weight.x);
    return 2.0 * mix(upper, lower, weight.y) - 1.0;
}
