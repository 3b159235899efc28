// One round grain in each cell of a turned grid, lighter or darker, and somewhere near its middle.
float layer(vec2 at, float seed) {
    vec4 chance = random4(floor(at), seed);
    vec2 away = fract(at) - 0.35 - 0.3 * chance.zw;
    return (chance.x - chance.y) * max(1.0 - 1.6 * dot(away, away), 0.0);
}

// Two sizes of grain, in whole 255ths around 128, which is the buffer that is read fastest.
float grains_at(Grain e, vec2 p) {
    vec2 at = p * e.per_grain;
    float fine = layer(mat2(0.8, 0.6, -0.6, 0.8) * at, e.offset);
    float coarse = layer(mat2(0.15, -0.5, 0.5, 0.15) * at, e.offset + 5000.0);
    return round(128.0 + 74.0 * (fine + 0.7 * coarse)) / 255.0;
}

// Grain is strongest in the middle tones, and leaves black and white clean, as film's does.
vec4 paint(Grain e, vec2 p, vec4 under) {
    float level = luma(under) * WHITE_SIGNAL;
    float strength = max(min(4.0 * level, 0.45 + 1.6 * level) * (1.0 - level), 0.0);
    float change = SIGNAL_SLOPE * e.amount * strength * (e.grains - 128.0 / 255.0);
    return vec4(under.rgb + neutral(change), under.a);
}
