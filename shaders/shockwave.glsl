const vec2 TO_LAMP = vec2(-0.6, -0.8);
const float CREST = 0.25;  // where the light is brightest, as a share of the way through a ring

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

// The front as lit relief: a thin crest with a long tail, and a trough that lies in its shadow.
// `facing` is 1 where the ring runs toward the lamp, and -1 where it runs away from it.
float shockwave_relief(float within, float facing) {
    float off_crest = (within - CREST) / 0.04;
    float crest = 1.0 / (1.0 + off_crest * off_crest);
    float ahead = smooth01(within / CREST);
    float tail = smooth01((1.0 - within) / (1.0 - CREST));
    float trough = smooth01((within - CREST) / 0.6);
    float lit = crest * (0.45 + 0.2 * facing) + tail * tail * (0.12 + 0.04 * facing);
    float shade = trough * (0.42 + 0.15 * facing);
    return ahead * tail * (lit - shade);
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
    float relief = shockwave_relief((e.size - d) * e.per_spacing, dot(on_floor, TO_LAMP) / d);
    // However strong the light is, its shadows stay shallow.
    if (relief < 0.0) relief *= e.shadows;
    // On pixel art the colours split by one dot at most, and only in the ring's front.
    float most = e.dot_size * step(e.size - d, 0.35 * e.spacing) / (length(offset) + 1e-9);
    float spread = e.pixel_art ? min(most / (abs(e.aberration) + 1e-9), 1.0) : 1.0;
    return Warp(offset, e.aberration * spread, e.light * (e.hard ? front : relief));
}

// A pattern around the ring, from -1 to 1, with about `count` swells. It drifts with `phase`.
float shockwave_swells(float angle, float count, float phase) {
    float first = sin(count * angle + phase);
    float second = sin((2.0 * count + 1.0) * angle - 1.7 * phase + 1.5 * first);
    return 0.55 * first + 0.45 * second;
}

// What the front reflects, and so shows on any picture: a thin highlight, and a rim like a prism's.
vec4 sheen(Shockwave e, vec2 p, vec4 under) {
    vec2 on_floor = shockwave_unsquashed(e, p);
    float d = length(on_floor) + 1e-9, within = (e.size - d) / e.spacing;
    float facing = dot(on_floor, TO_LAMP) / d;
    float angle = atan(on_floor.y, on_floor.x + 1e-9);
    float swells = shockwave_swells(angle, 3.0, e.phase);
    float ends = smooth01(within / 0.1) * smooth01((1.0 - within) / 0.3);

    float hue = (within - CREST) / 0.065;  // from warm at -1 to cool at 1
    vec3 shares = max(1.0 - abs(hue - vec3(-1.0, 0.0, 1.0)) / 1.5, 0.0);
    shares *= shares * ends * e.prism * (0.12 + 0.88 * smooth01(0.3 + 0.9 * swells));
    under = tinted(under, e.warm.rgb, shares.x);
    under = tinted(under, e.green.rgb, 0.6 * shares.y);
    under = tinted(under, e.cool.rgb, shares.z);

    float off_crest = (within - CREST) * e.thinness;
    float tail = smooth01(1.0 - abs(within - CREST) / (within < CREST ? 0.15 : 0.5));
    float highlight = (0.8 + 0.45 * facing) / (1.0 + off_crest * off_crest) + 0.12 * tail * tail;
    highlight *= 1.0 + 0.55 * swells + 0.2 * shockwave_swells(angle, 11.0, 2.0 * e.phase);
    return tinted(under, e.hot_color.rgb, 0.6 * smooth_limit(e.highlight * ends * highlight));
}

// A thin, hot line near the front, with streaks that trail behind it. Its light spills to each side.
vec4 glow(Shockwave e, vec2 p, vec4 under) {
    vec2 on_floor = shockwave_unsquashed(e, p);
    float depth = (e.size - length(on_floor)) / e.spacing;
    float ring = max(floor(depth), 0.0);
    float weight = clamp(e.rings - ring, 0.0, 1.0) / (1.0 + ring);
    float within = depth - ring;

    float angle = atan(on_floor.y, on_floor.x + 1e-9);
    float broad = shockwave_swells(angle, 2.0, e.phase);
    float middle = shockwave_swells(angle, 11.0, 2.0 * e.phase + 2.0 * broad);
    float fine = shockwave_swells(angle, 47.0, 3.0 * middle + within);

    float behind = max(within - CREST, 0.0) / (1.0 - CREST);
    float nearness = within < CREST ? max(within / CREST, 0.0) : 1.0 - behind;
    float off_line = (within - CREST) * e.thinness / (1.0 + 0.45 * broad);
    // As the wave dies, its line breaks into arcs.
    float whole = smooth01(2.6 * e.life - 1.15 + 0.8 * broad + 0.25 * middle);
    float line = whole * (1.1 + 0.35 * broad) / (1.0 + off_line * off_line);
    float streakiness = smooth01(0.2 + 3.5 * behind) * smooth01(6.0 * length(on_floor) - 0.5);
    float streaks = 1.0 + (0.6 * middle + 0.4 * fine) * streakiness;
    float halo = nearness * nearness * (0.4 + 0.6 * nearness) * streaks * (1.0 + 0.35 * broad);
    float own = weight * smooth01(3.0 * nearness) * (0.55 * halo + 1.7 * line);

    float away = min(abs(depth - CREST) / e.spill, 1.0);
    float spill = e.glow * (1.0 - away) * (1.0 - away) / (1.0 + 2.0 * away) * (1.0 + 0.25 * broad);
    // Surfaces near the ring catch its light, and the air scatters a little of it.
    float room = max(1.0 - luma(under), 0.0);
    under.rgb *= 1.0 + 1.8 * e.glow_color.a * smooth_limit(spill) * room * room * room;
    float light = e.glow * own + 0.3 * spill;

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
    float light = e.glow * falloff * (1.0 + 0.6 * rays * smooth01(4.0 * out_by) * smooth01(e.glow - 0.3));
    vec3 color = mix(e.glow_color.rgb, e.hot_color.rgb, smooth01(0.7 * light));
    return over(vec4(color, e.glow_color.a * smooth_limit(light)), under);
}

// All of the wave's light for pixel art: solid bands a dot or two wide, which thin out and break up.
vec4 pixel_rings(Shockwave e, vec2 p, vec4 under) {
    vec2 cell = floor(p / e.dot_size);
    vec2 on_floor = shockwave_unsquashed(e, (cell + 0.5) * e.dot_size);
    float d = length(on_floor) + 1e-9, depth = e.size - d;
    float ring = max(floor(depth / e.spacing), 0.0);
    // A flattened ring's bands are measured on the screen, so that they have no gaps.
    float stretch = length(vec2(on_floor.x, on_floor.y / (1.0 - e.squash))) / d + 1e-9;
    float dots = (depth - ring * e.spacing) / (e.dot_size * stretch);
    float angle = atan(on_floor.y, on_floor.x + 1e-9);
    float swells = shockwave_swells(angle, 5.0, e.phase);
    float weight = depth > 0.0 ? clamp(e.rings - ring, 0.0, 1.0) / (1.0 + ring) : 0.0;
    bool is_whole = 2.6 * e.life * weight + 0.7 * swells > 0.75;
    bool is_split = 2.0 * e.life * e.life + swells > 1.05;

    if (ring == 0.0 && is_whole && dots < 2.0) {
        under = tinted(under, dots < 1.0 ? e.warm.rgb : e.cyan.rgb, is_split ? 0.45 * e.prism : 0.0);
        under = tinted(under, e.hot_color.rgb, e.highlight * (dots < 1.0 ? 0.9 : 0.4));
    } else if (ring == 0.0 && is_whole && dots < 3.4) {
        under.rgb *= 1.0 - 0.3 * e.highlight;
    }
    float width = e.glow * weight * (1.0 + 0.25 * swells);
    bool is_checker = mod(cell.x + cell.y, 2.0) < 1.0 && d > 16.0 * e.dot_size;
    bool is_lit = dots < (is_checker ? 8.0 : 3.6) * width;
    if (e.glow > 0.0 && is_whole && (is_lit || dots < 1.0)) {
        bool is_hot = dots < max(1.8 * width, 1.0) && width > 0.3;
        under = over(vec4(is_hot ? e.hot_color.rgb : e.glow_color.rgb, e.glow_color.a), under);
    }
    return under;
}

// The burst for pixel art is a solid star.
vec4 pixel_flare(Shockwave e, vec2 p, vec4 under) {
    vec2 at = abs(shockwave_unsquashed(e, (floor(p / e.dot_size) + 0.5) * e.dot_size));
    float out_by = (pow(at.x, 0.6) + pow(at.y, 0.6)) / pow(e.flare_radius, 0.6);
    vec3 color = out_by < 0.75 ? e.hot_color.rgb : e.glow_color.rgb;
    return over(vec4(color, e.glow_color.a * step(out_by, 1.0)), under);
}
