// When each place burns, from 0 to 1: broad holes with ragged rims.
float pattern(Dissolve e, vec2 p) {
    vec2 at = p / e.size;
    float sum = 0.0, weight = 1.0;
    for (int octave = 0; octave < 6; octave++) {
        at = mat2(0.8, 0.6, -0.6, 0.8) * at;
        sum += weight * value_noise(at, e.offset + 61.0 * float(octave));
        at *= 2.1;
        weight *= 0.48;
    }
    // The sum is bell-shaped. This spreads it evenly, so that the picture burns at an even rate.
    return 1.0 / (1.0 + exp(-3.1 * sum));
}

float mapped(Dissolve e, vec2 p) { return textureLod(map, p / vec2(e.aspect, 1.0), 0.0).r; }

// Going in from a hole, the edge is white hot, then glows, then is charred, and then only scorched.
vec4 burnt(Dissolve e, vec2 p, vec4 under) {
    float ahead = e.order - e.amount + e.softness * (1.0 - e.amount);
    float left = ahead > 0.0 ? min(ahead / max(e.softness, 1e-6), 1.0) : 0.0;
    float depth = e.width > 0.0 ? ahead * (1.0 / e.width) : 9.0;
    float unburnt = clamp(0.3 * depth - 0.2, 0.0, 1.0);
    vec3 color = under.rgb * (unburnt * (2.0 - unburnt));
    float ember = clamp(1.5 - 1.1 * depth, 0.0, 1.0);
    color = mix(color, e.color.rgb, ember * ember);
    color = mix(color, e.hot.rgb, clamp(1.2 - 2.6 * depth, 0.0, 1.0));
    return vec4(color, under.a * left);
}
