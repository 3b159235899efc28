// A glow that swells and ebbs along the line, by two waves that two others bend.
float swelling(Outline e, vec2 p) {
    vec2 at = p * e.per_swell;
    vec2 bends = sin(at.x * vec2(0.9, -0.6) + at.y * vec2(0.5, 0.8) + e.swells.xy);
    vec2 waves = sin(at.x * vec2(-1.1, 1.5) + at.y * vec2(1.3, 0.9) + e.swells.zw + 1.3 * bends);
    return e.even + 0.27 * (waves.x + waves.y) * e.even * (1.0 - e.even);
}

// x: where flames may burn, from 1 at the silhouette to 0 `reach` above it. Beside it they end
// much sooner, and there are none below it. y: an even rim of heat all round it. z: where embers
// fly, which is higher.
vec4 rising(Outline e, vec2 p) {
    float here = fuel(p).r, just_below = fuel(p + vec2(0.0, 0.1 * e.reach)).r;
    float plume = min(2.2 * just_below, 1.0) * clamp(1.0 + 5.0 * (just_below - here), 0.0, 1.0);
    float embers = 4.0 * just_below;
    for (float up = 0.2; up < 1.3; up += 0.2) {
        float below = fuel(p + vec2(0.0, (up + 0.08) * e.reach)).r;
        plume = max(plume, min(2.2 * below, 1.0) * (1.0 - up));
        embers = max(embers, min(6.0 * below, 1.0) * (1.5 - up));
    }
    return vec4(plume, min(2.0 * here, 1.0), min(embers, 1.0), 0.0);
}

// Four kinds of noise, each with a standard deviation of 1.
vec4 noise_at(vec2 at) { return 8.0 * textureLod(noise, at, 0.0) - 4.0; }

// Short streaks that rise with the flames. Each has a cell of a grid, and most cells are empty.
float embers(Outline e, vec2 p, float sway) {
    float across = (p.x * e.per_noise.z + 0.03 * sway) * 17.0, column = floor(across);
    float down = (p.y * e.per_noise.w + e.risen[1].y + fract(column * 0.618)) * e.ember_rows;
    float row = floor(down), even = fract(column * 0.7549 + mod(row, e.ember_rows) * 0.5698);
    float chance = fract(even * (even + 1.0) * 23.0), size = min(5.0 * chance - 3.2, 1.0);
    vec2 away = (vec2(across - column, down - row) - vec2(0.2 + 0.6 * even, 0.5)) * vec2(7.0, 5.5);
    float streak = max(1.0 - dot(away, away), 0.0);
    return streak * max(size, 0.0);
}

// The fire's heat: rising noise sways the plume, and tears it into tongues.
float burning(Outline e, vec2 p) {
    vec4 large = noise_at(p * e.per_noise.xy + e.risen[0]);
    vec3 warmth = plume(p + 0.06 * e.reach * large.xy).xyz;
    // The noise is read from higher up near the subject, so tongues lean away from it.
    vec2 lean = vec2(0.02 * large.x, -e.lean * warmth.x);
    vec4 small = noise_at(p * e.per_noise.zw + e.risen[1] + lean);
    // Where noise crosses 0 it draws thin, winding ridges, which end in points.
    vec3 ridges = 1.0 / (1.0 + 1.9 * small.xyz * small.xyz);
    vec3 tongues = 0.9 * ridges - 0.6 + 0.13 * small.w - 0.17 * large.yzw;
    vec3 flames = warmth.x * max(0.8 + tongues * (2.1 - 1.2 * warmth.x), 0.0);
    float root = warmth.y * warmth.y;
    if (e.crisp) return clamp(mix(flames.x, 1.0, 0.35 * root), 0.0, 1.0);

    // A flame is a thin sheet, which is brightest where it is seen edge on. Three of them overlap.
    vec3 within = flames - vec3(0.2, 0.36, 0.6);
    vec3 edge_on = clamp(within * vec3(5.0, 8.0, 8.0), 0.0, 1.0) * max(1.0 - 2.0 * within, 0.3);
    vec3 sheets = edge_on + 0.35 * max(within, 0.0);
    float haze = 0.07 * warmth.z + 0.1 * warmth.x;
    float fire = dot(sheets, vec3(0.4, 0.33, 0.27)) + haze + root * (0.15 + 0.25 * tongues.x);
    float ember = embers(e, p, large.z) * min(1.5 * warmth.z, 0.9);
    fire = min(max(fire, haze + ember), 1.0);
    // On footage they die away just inside the subject.
    return e.filmed ? fire * min(2.4 * (1.0 - solid(p).r), 1.0) : fire;
}

// The colour stored in a transparent pixel. A margin has none, so it takes its neighbour's.
vec3 stored_color(Outline e, vec2 p, vec4 under) {
    vec2 within = clamp(p, vec2(0.5 * pixel.x), vec2(e.aspect, 1.0) - 0.5 * pixel.x);
    return distance(within, p) < 0.25 * pixel.x ? under.rgb : source(within).rgb;
}

// Light is a deep colour where it is faint, and nearly white where it is strongest.
vec3 light_color(Outline e, vec3 ink, float heat) {
    if (e.stored_color) return ink;
    vec3 warm = mix(e.ember.rgb, ink, clamp(2.5 * heat - 0.55, 0.0, 1.0));
    vec3 bright = mix(warm, e.blaze.rgb, clamp(5.0 * heat - 3.1, 0.0, 1.0));
    return mix(bright, e.core.rgb, clamp(5.0 * heat - 4.0, 0.0, 1.0));
}

// Faint light adds to what is behind it, and strong light hides that. As paint it would be muddy.
vec4 lit(Outline e, vec4 light, vec4 back) {
    vec4 painted = over(light, back);
    if (e.behind) return painted;
    // No more is kept than would leave white as bright as it was.
    float kept = light.a * min(e.shine * (1.0 - light.a), max(1.0 - luma(light), 0.0));
    return vec4(painted.rgb + kept * back.a * back.rgb, painted.a);
}

// Tongues with a sharp edge, in a faint haze. Pixel art gets three flat tones.
vec4 flame(Outline e, vec3 ink) {
    if (e.crisp) return vec4(light_color(e, ink, floor(e.fire * 3.5) / 3.5), step(1.0 / 3.5, e.fire));
    // A sprite's flames cannot add to what is behind them, so they hide more of it.
    float clear = 1.0 - e.fire;
    return vec4(light_color(e, ink, e.fire), 1.0 - clear * clear * (e.behind ? clear : 1.0));
}

// How strongly the glow and the flames light the subject's own rim.
float light_wrap(Outline e) {
    float open = e.glows ? min(2.2 * (1.0 - e.halo), 1.0) : 0.0;
    return max(0.5 * open * open * open * open, 0.8 * e.fire);
}

// e.subject, e.line, e.inner, e.halo and e.shade are how much of this pixel each of those covers.
vec4 paint(Outline e, vec2 p, vec4 under) {
    vec3 ink = e.stored_color ? stored_color(e, p, under) : e.color.rgb;
    vec3 line_color = e.glows || e.burns ? light_color(e, ink, 1.0) : ink;
    float subject = e.smooth ? e.subject : float(e.subject > e.level);
    float room = e.under_subject ? 1.0 : 1.0 - subject;

    float inner = e.color.a * (e.smooth && e.behind ? e.inner : min(e.inner, subject));
    vec4 body = e.knockout ? vec4(line_color, inner * under.a) : tinted(under, line_color, inner);

    if (e.filmed) {
        float wrap = light_wrap(e), amount = e.color.a * e.heat * wrap * subject;
        body = lit(e, vec4(mix(ink, e.core.rgb, wrap * wrap), amount), body);
    }

    vec4 shown = e.behind ? vec4(ink, 0.0) : body;
    if (e.shaded) shown = over(vec4(e.shadow_color.rgb, e.shadow_color.a * e.shade * room), shown);
    if (e.burns) {
        vec4 fire = flame(e, ink);
        shown = lit(e, vec4(fire.rgb, e.color.a * min(fire.a, room)), shown);
    }
    vec4 line = vec4(line_color, max(e.line, min(1.6 * e.halo, 1.0)));
    if (e.glows) {
        // The blur is 1/2 on a straight edge. Past that it levels off, or hollows would burn out.
        float near = min(e.halo, 0.7);
        float heat = near * (e.filmed ? 2.4 - 1.7 * near : 2.9 - 2.1 * near);
        // On footage the core is whitest where the glow is strong.
        heat = mix(heat, e.filmed ? min(0.62 + near, 1.0) : 1.0, e.line);
        line = vec4(light_color(e, ink, heat), heat * (1.7 - 0.7 * heat));
    }
    if (e.burns && !e.glows && !e.crisp) {
        // The line is the flames' root: white where they are strong, and gone between them.
        float fed = mix(1.0, 0.9 * smooth01(2.2 * e.fire - 0.9), e.torn);
        line.a *= fed;
    }
    line.a = e.color.a * min(e.ink * line.a, room);
    shown = e.glows ? lit(e, line, shown) : over(line, shown);
    return e.behind ? over(body, shown) : shown;
}
