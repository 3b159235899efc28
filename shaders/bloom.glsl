// The light above the threshold, in the pixel's own hue. It sets in gently, so nothing pops.
vec4 highlights(Bloom e, vec2 p, vec4 under) {
    float brightest = max(under.r, max(under.g, under.b));
    float above = max(brightest - e.threshold, 0.0);
    float range = max(1.0 - e.threshold, 0.1);
    float amount = above / max(brightest, 1e-6) * smooth01(above / range) / range;
    return vec4(max(under.rgb, 0.0) * e.color.rgb * (amount * under.a * e.color.a), 1.0);
}

// A lamp in the dark is far brighter than a file can say, and a white wall is not. So light counts
// for more the less of it there is around.
vec4 adapted(Bloom e, vec2 p) {
    float around = max(e.around.r, max(e.around.g, e.around.b));
    return vec4(e.light.rgb * (11.0 / (1.0 + 40.0 * min(around, 1.0))), 1.0);
}
