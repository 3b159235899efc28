float water_crest(Water e, float angle) {
    if (e.wave_shape == SINE) return sin(angle);
    // A trochoid is a sine whose points crowd toward its crests.
    float along = angle;
    for (int i = 0; i < 4; i++) along = angle - 0.7 * cos(along);
    return sin(along);
}

// x: the surface's height. y: how far the reflection shifts. z: the amount of tint.
vec4 field(Water e, vec2 p) {
    float crest = water_crest(e, e.k * p.x - e.swell) * cos(0.2 * e.k * p.x + e.swell);
    float surface = e.level + e.wave_amplitude * (1.0 - crest);

    float below = p.y - e.level;
    float depth = clamp(below * e.per_depth, 0.0, 1.0);
    float nearness = 1.0 + e.perspective * (2.0 * depth - 0.6);
    vec2 q = vec2(p.x - e.middle, below) / nearness;
    vec4 angles = q.x * e.ripple_x + q.y * (1.0 + e.perspective) * e.ripple_y + e.phases;
    float noise = 0.5 + dot(sin(angles), vec4(0.17, 0.15, 0.11, 0.07));
    float calm = 1.0 - e.perspective * (1.0 - depth);

    float tint = e.tint.a * (1.0 + 3.0 * e.depth_fade * depth * (1.0 - e.tint.a));
    return vec4(surface, e.intensity * calm * (noise - 0.5), min(tint, 1.0), 0.0);
}

vec4 paint(Water e, vec2 p, vec4 under, vec4 f) {
    vec4 shown = tinted(source(vec2(p.x - f.y, 2.0 * e.level - p.y)), e.tint.rgb, f.z);
    if (e.interior) return shown;
    float wet = cover(p.y - f.x);
    if (e.foam > 0.0) {
        float foam = e.foam_color.a * cover(max(e.foam, thinnest()) - (p.y - f.x));
        shown = over(vec4(e.foam_color.rgb, foam), shown);
    }
    return blend(under, shown, wet);
}
