// How much of the ring is at `depth` behind its front.
float shockwave_ring(Shockwave e, float depth) {
    float front = depth * e.sharpness;
    float back = (e.spacing - depth) * e.sharpness;
    // With a flat top the two slopes never overlap, and one smoothstep serves both.
    return e.flat_top ? smooth01(min(front, back)) : smooth01(front) * smooth01(back);
}

Warp warp(Shockwave e, vec2 p) {
    vec2 away = p - e.center;
    vec2 on_floor = vec2(away.x, away.y / (1.0 - e.squash));
    float d = sqrt(dot(on_floor, on_floor) + 1e-20);
    float front = shockwave_ring(e, e.size - d);
    float ring = front;
    for (float i = 1.0; i < e.rings; i += 1.0) {
        float weight = min(e.rings - i, 1.0) / (1.0 + i);
        ring += weight * shockwave_ring(e, e.size - d - i * e.spacing);
    }
    // No pixel is pulled more than half way to the centre, so the centre stays whole.
    vec2 offset = away * clamp(-e.force * ring / d, -0.5, 0.5);
    return Warp(offset, e.aberration, e.light * front);
}

// A thin, hot line near the front, in a soft halo that trails behind it.
vec4 glow(Shockwave e, vec2 p, vec4 under) {
    vec2 away = p - e.center;
    float depth = e.size - length(vec2(away.x, away.y / (1.0 - e.squash)));
    float ring = floor(depth / e.spacing);
    float weight = depth > 0.0 ? clamp(e.rings - ring, 0.0, 1.0) / (1.0 + ring) : 0.0;
    float within = depth / e.spacing - ring;

    const float CREST = 0.3;
    float from_crest = within < CREST ? 1.0 - within / CREST : (within - CREST) / (1.0 - CREST);
    float off_line = (within - CREST) * e.thinness;
    float line = 1.0 / (1.0 + off_line * off_line);
    float halo = (1.0 - from_crest) * (1.0 - from_crest);
    float light = e.glow * weight * smooth01(3.0 * (1.0 - from_crest)) * (0.6 * halo + 1.6 * line);

    vec3 color = mix(e.glow_color.rgb, e.hot_color.rgb, smooth01(line * e.glow * weight));
    return over(vec4(color, e.glow_color.a * smooth_limit(light)), under);
}
