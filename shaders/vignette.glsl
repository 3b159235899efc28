// How much of the colour shows. The falloff has the picture's own shape, and no edge to see.
vec4 field(Vignette e, vec2 p) {
    float outward = length((p - e.middle) * e.per_half) * sqrt(0.5);  // 1 in a corner
    float depth = clamp(1.0 - (1.0 - outward) / e.size, 0.0, 1.0);
    float eased = depth * depth * (2.0 - depth);
    return vec4(1.0 - signal_gain(1.0 - e.amount * e.color.a * eased));
}

// As with less exposure, a lamp or the sun stays bright, and colours deepen and do not turn grey.
vec4 paint(Vignette e, vec2 p, vec4 under, vec4 shade) {
    float level = min(luma(under), 1.0), squared = level * level;
    vec3 spared = neutral(0.7 * level * squared * squared) + 0.5 * (under.rgb - neutral(luma(under)));
    return tinted(vec4(under.rgb + shade.x * spared, under.a), e.color.rgb, shade.x);
}
