// 0 in the middle and 1 in a corner, so the falloff has the picture's own shape.
float radius(Vignette e, vec2 p) { return length(p / e.extent - 0.5) * sqrt(2.0); }

// As with less exposure, a lamp or the sun stays bright, and colours deepen and do not turn grey.
vec4 paint(Vignette e, vec2 p, vec4 under) {
    float depth = clamp(1.0 - (1.0 - e.outward) * (1.0 / e.size), 0.0, 1.0);
    float shade = 1.0 - signal_gain(1.0 - e.amount * e.color.a * depth * depth * (2.0 - depth));
    float level = min(luma(under), 1.0), squared = level * level;
    vec3 spared = neutral(squared * squared * squared) + 0.5 * (under.rgb - neutral(luma(under)));
    return tinted(vec4(under.rgb + shade * spared, under.a), e.color.rgb, shade);
}
