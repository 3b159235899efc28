// The way from the centre to a point, on the floor where the ring is a circle.
vec2 shockwave_unsquashed(Shockwave e, vec2 p) {
    vec2 away = p - e.center;
    return vec2(away.x, away.y / (1.0 - e.squash));
}

// How much of the ring is at `depth` behind its front.
float shockwave_ring(Shockwave e, float depth) {
    float front = depth * e.sharpness;
    float back = (e.spacing - depth) * e.sharpness;
    // With a flat top the two slopes never overlap, and one smoothstep serves both.
    return e.flat_top ? smooth01(min(front, back)) : smooth01(front) * smooth01(back);
}

Warp warp(Shockwave e, vec2 p) {
    vec2 on_floor = shockwave_unsquashed(e, p);
    float d = sqrt(dot(on_floor, on_floor) + 1e-20);
    float front = shockwave_ring(e, e.size - d);
    float ring = front;
    for (float i = 1.0; i < e.rings; i += 1.0) {
        float weight = min(e.rings - i, 1.0) / (1.0 + i);
        ring += weight * shockwave_ring(e, e.size - d - i * e.spacing);
    }
    // No pixel is pulled more than half way to the centre, so the centre stays whole.
    vec2 offset = (p - e.center) * clamp(-e.force * ring / d, -0.5, 0.5);
    return Warp(offset, e.aberration, e.light * front);
}

// A pattern around the ring, from -1 to 1, with about `count` swells. It drifts with `phase`.
float shockwave_swells(float angle, float count, float phase) {
    float first = sin(count * angle + phase);
    float second = sin((2.0 * count + 1.0) * angle - 1.7 * phase + 1.5 * first);
    return 0.55 * first + 0.45 * second;
}

// A thin, hot line near the front, in a soft halo that trails behind it in streaks.
vec4 glow(Shockwave e, vec2 p, vec4 under) {
    vec2 on_floor = shockwave_unsquashed(e, p);
    float depth = e.size - length(on_floor);
    float ring = floor(depth / e.spacing);
    float weight = depth > 0.0 ? clamp(e.rings - ring, 0.0, 1.0) / (1.0 + ring) : 0.0;
    float within = depth / e.spacing - ring;

    float angle = atan(on_floor.y, on_floor.x + 1e-9);
    float broad = shockwave_swells(angle, 3.0, e.phase);
    float middle = shockwave_swells(angle, 13.0, 2.0 * e.phase + 2.0 * broad);
    float fine = shockwave_swells(angle, 43.0, 3.0 * middle + 2.0 * within);

    float crest = 0.2 + 0.015 * middle;
    float behind = max(within - crest, 0.0) / (1.0 - crest);
    float nearness = within < crest ? within / crest : 1.0 - behind;
    float off_line = (within - crest) * e.thinness / (1.0 + 0.55 * broad + 0.2 * middle);
    float line = (1.0 + 0.45 * broad) / (1.0 + off_line * off_line);
    float streaks = max(1.0 + (0.9 * middle + 0.7 * fine) * smooth01(0.15 + 2.5 * behind), 0.0);
    float halo = nearness * nearness * streaks * (1.0 + 0.4 * broad);
    float light = e.glow * weight * smooth01(3.0 * nearness) * (0.6 * halo + 1.6 * line);

    vec3 color = mix(e.glow_color.rgb, e.hot_color.rgb, smooth01(line * e.glow * weight));
    return over(vec4(color, e.glow_color.a * smooth_limit(light)), under);
}

// The burst of light that the ring is born from.
vec4 flare(Shockwave e, vec2 p, vec4 under) {
    vec2 on_floor = shockwave_unsquashed(e, p);
    float out_by = min(length(on_floor) / e.flare_radius, 1.0);
    float angle = atan(on_floor.y, on_floor.x + 1e-9);
    float rays = shockwave_swells(angle, 13.0, 3.0 * shockwave_swells(angle, 3.0, e.phase));
    float falloff = (1.0 - out_by) * (1.0 - out_by) / (0.12 + 4.0 * out_by);
    float light = e.glow * falloff * (1.0 + 0.6 * rays * smooth01(4.0 * out_by));
    vec3 color = mix(e.glow_color.rgb, e.hot_color.rgb, smooth01(0.7 * light));
    return over(vec4(color, e.glow_color.a * smooth_limit(light)), under);
}
