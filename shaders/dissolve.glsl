// When each place burns, from 0 to 1: broad holes with ragged rims.
float pattern(Dissolve e, vec2 p) {
    vec2 at = p / e.size;
    float sum = 0.0, weight = 1.0;
    for (int octave = 0; octave < 6; octave++) {
        at = mat2(0.8, 0.6, -0.6, 0.8) * at;
        // In pixel art, detail finer than a few pixels would break the rim into dots.
        if (NEAREST && octave > 0 && e.size * pixel.y < 4.0 * pow(2.1, float(octave))) break;
        sum += weight * value_noise(at, e.offset + 61.0 * float(octave));
        at *= 2.1;
        weight *= 0.48;
    }
    // The sum is bell-shaped. This spreads it evenly, so that the picture burns at an even rate.
    return 1.0 / (1.0 + exp(-3.1 * sum));
}

float mapped(Dissolve e, vec2 p) { return textureLod(map, p / vec2(e.aspect, 1.0), 0.0).r; }

// How fiercely each place burns. It breaks the rim into flames and dying embers.
float fierceness(Dissolve e, vec2 p) {
    vec2 at = p / e.size;
    float sum = value_noise(5.0 * at, e.offset) + 0.7 * value_noise(mat2(13.0, 10.0, -10.0, 13.0) * at, e.offset)
        + 0.5 * value_noise(mat2(17.0, -41.0, 41.0, 17.0) * at, e.offset);
    return in_255ths(0.55 + 0.42 * sum);
}

// How much the order of burning changes from one pixel to the next.
float slope(Dissolve e, vec2 p) {
    vec2 across = vec2(pixel.x, 0.0);
    return 0.5 * length(vec2(order(p + across).r - order(p - across).r, order(p + across.yx).r - order(p - across.yx).r));
}

// In pixel art the edge is three flat bands, each as many pixels wide all along it.
vec4 burnt_in_bands(Dissolve e, vec2 p, vec4 under) {
    float ahead = e.order - e.front, band = e.band * e.slope;
    vec3 color = ahead < 0.8 * band ? e.hot.rgb : ahead < 1.7 * band ? e.color.rgb
        : ahead < 2.6 * band ? 0.45 * e.dim.rgb : under.rgb;
    return vec4(color, ahead > 0.0 ? under.a : 0.0);
}

// Going in from a hole, the edge is yellow hot, then glows, then is charred, and then only scorched.
// Its light also hangs in the hole, just behind it.
vec4 burnt(Dissolve e, vec2 p, vec4 under) {
    float ahead = e.order - e.front;
    float left = ahead > 0.0 ? min(ahead * (1.0 / max(e.softness, 1e-6)), 1.0) : 0.0;
    if (e.width <= 0.0) return vec4(under.rgb, under.a * left);
    float depth = ahead * (1.0 / e.width);
    float heat = 0.55 + 1.1 * e.fierce - 1.25 * max(depth, 0.0);
    float unburnt = clamp(0.5 * depth - 0.6, 0.0, 1.0), halo = max(1.0 + 0.55 * depth, 0.0);
    vec3 color = mix(e.scorched.rgb, under.rgb, unburnt * unburnt * (3.0 - 2.0 * unburnt));
    color *= min(0.12 + 2.2 * unburnt, 1.0);
    color = mix(color, e.dim.rgb, clamp(3.0 * heat + 0.3, 0.0, 1.0));
    color = mix(color, e.color.rgb, clamp(2.5 * heat - 0.7, 0.0, 1.0));
    color = mix(color, e.hot.rgb, clamp(2.2 * heat - 1.65, 0.0, 1.0) * left);
    float light = 0.8 * e.fierce * e.halo * halo * halo * halo;
    return vec4(color, under.a * (left + (1.0 - left) * min(light, 1.0)));
}
