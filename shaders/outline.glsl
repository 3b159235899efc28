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
    if (e.crisp) {
        // Pixel art is too coarse for noise to shape, so its tongues are teeth that noise sways.
        float gap = abs(2.0 * fract(8.0 * p.x * e.per_noise.z + 0.12 * large.x) - 1.0);
        return clamp(warmth.x * (1.35 + 0.22 * small.x) - 0.6 * gap, 0.0, 1.0);
    }
    // Where noise crosses 0 it draws thin, winding ridges, which end in points.
    vec3 ridges = 1.0 / (1.0 + 1.9 * small.xyz * small.xyz);
    vec3 tongues = 0.9 * ridges - 0.6 + 0.13 * small.w - 0.17 * large.yzw;
    vec3 flames = warmth.x * max(0.8 + tongues * (2.1 - 1.2 * warmth.x), 0.0);

    // A flame is a thin sheet, which is brightest where it is seen edge on. Three of them overlap.
    vec3 within = flames - vec3(0.2, 0.36, 0.6);
    vec3 edge_on = clamp(within * vec3(5.0, 8.0, 8.0), 0.0, 1.0) * max(1.0 - 2.0 * within, 0.3);
    vec3 sheets = edge_on + 0.35 * max(within, 0.0);
    sheets.x *= 0.7 + 0.55 * ridges.z;
    float root = warmth.y * warmth.y, haze = 0.07 * warmth.z + 0.1 * warmth.x;
    float fire = dot(sheets, vec3(0.4, 0.33, 0.27)) + haze + root * (0.15 + 0.25 * tongues.x);
    float ember = embers(e, p, large.z) * min(1.5 * warmth.z, 0.9);
    fire = min(max(fire, haze + ember), 1.0);
    if (!e.filmed) return fire;

    // On footage they die away inside the subject, but for a few tongues that lick across it.
    float open = 1.0 - solid(p).r;
    float lick = clamp(2.0 * large.w - 0.6, 0.0, 1.0) * ridges.x * ridges.x * min(25.0 * open, 1.0);
    float wrap = min(1.3 * sqrt(open), 0.45) + max(4.0 * open - 0.8, 0.0);
    return fire * min(max(wrap, lick), 1.0);
}

// The colour stored in a transparent pixel. A margin has none, so it takes its neighbour's.
vec3 stored_color(Outline e, vec2 p, vec4 under) {
    vec2 within = clamp(p, vec2(0.5 * pixel.x), vec2(e.aspect, 1.0) - 0.5 * pixel.x);
    return distance(within, p) < 0.25 * pixel.x ? under.rgb : source(within).rgb;
}

// Light is a deep colour where it is faint, and nearly white where it is strongest.
vec3 light_color(Outline e, vec3 ink, vec3 faint, float heat) {
    if (e.stored_color) return ink;
    vec3 warm = mix(faint, ink, clamp(2.5 * heat - 0.55, 0.0, 1.0));
    vec3 bright = mix(warm, e.blaze.rgb, clamp(5.0 * heat - 3.1, 0.0, 1.0));
    return mix(bright, e.core.rgb, clamp(5.0 * heat - 4.0, 0.0, 1.0));
}

// Faint light adds to what is behind it, and strong light hides that. As paint it would be muddy.
vec4 lit(Outline e, vec4 light, vec4 back, float shine) {
    vec4 painted = over(light, back);
    if (e.behind) return painted;
    // No more is kept than would leave white as bright as it was.
    float kept = light.a * min(shine * (1.0 - light.a), max(1.0 - luma(light), 0.0));
    return vec4(painted.rgb + kept * back.a * back.rgb, painted.a);
}

// Pixel art's flames have three flat tones.
float flat_tone(float fire) { return floor(fire * 3.5) / 3.5; }

// Tongues with a dark, sooty edge, in a faint haze of light.
vec4 flame(Outline e, vec3 ink) {
    if (e.crisp) {
        float tone = flat_tone(e.fire);
        return vec4(light_color(e, ink, e.ember.rgb, tone), float(tone > 0.0));
    }
    float solid = smooth01(3.6 * e.fire - 0.45);
    vec3 faint = mix(e.dusk.rgb, 0.92 * e.ember.rgb, solid);
    float opacity = mix(1.5 * e.fire, min(0.4 + 0.9 * e.fire, 1.0), solid);
    return vec4(light_color(e, ink, faint, e.fire), opacity);
}

// The line and the light that spreads from it.
vec4 glowing_line(Outline e, vec3 ink) {
    // The blur is 1/2 on a straight edge. Past that it levels off, or hollows would burn out.
    float near = min(e.halo, 0.7);
    float heat = near * (e.filmed ? 2.4 - 1.7 * near : 2.9 - 2.1 * near);
    // On footage the core is whitest where the glow is strong.
    heat = mix(heat, e.filmed ? min(0.62 + near, 1.0) : 1.0, e.line);
    return vec4(light_color(e, ink, e.dusk.rgb, heat), heat * (1.7 - 0.7 * heat));
}

// The line as the flames' root: white where they are strong, and gone or dull between them.
vec4 burning_line(Outline e, vec3 ink, float coverage) {
    if (e.crisp) return vec4(light_color(e, ink, ink, flat_tone(max(e.fire, 0.6))), coverage);
    float fed = 0.9 * smooth01(2.2 * e.fire - 0.9);
    return vec4(light_color(e, ink, ink, 1.0), coverage * mix(1.0, fed, e.torn));
}

// The light that the glow and the flames cast on the subject's own rim.
vec4 light_wrap(Outline e, vec3 ink) {
    float open = e.glows ? min(2.2 * (1.0 - e.halo), 1.0) : 0.0;
    float wrap = max(0.5 * open * open * open * open, e.fire * (0.6 + 0.3 * e.fire));
    return vec4(light_color(e, ink, e.dusk.rgb, wrap), wrap);
}

// e.subject, e.line, e.inner, e.halo and e.shade are how much of this pixel each of those covers.
vec4 paint(Outline e, vec2 p, vec4 under) {
    vec3 ink = e.stored_color ? stored_color(e, p, under) : e.color.rgb;
    vec3 line_color = e.glows || e.burns ? light_color(e, ink, ink, 1.0) : ink;
    float subject = e.smooth ? e.subject : float(e.subject > e.level);
    // Light covers a matte's soft edge, where the backdrop would else show as a dark seam.
    float room = e.under_subject ? 1.0 : 1.0 - (e.filmed ? subject * subject * subject : subject);

    float inner = e.color.a * (e.smooth && e.behind ? e.inner : min(e.inner, subject));
    vec4 body = e.knockout ? vec4(line_color, inner * under.a) : tinted(under, line_color, inner);
    if (e.filmed) {
        vec4 wrap = light_wrap(e, ink);
        wrap.a *= e.color.a * e.heat * max(subject, e.line);
        body = lit(e, wrap, body, 0.6 * e.shine);
    }

    vec4 shown = e.behind ? vec4(ink, 0.0) : body;
    if (e.shaded) shown = over(vec4(e.shadow_color.rgb, e.shadow_color.a * e.shade * room), shown);
    if (e.burns) {
        vec4 fire = flame(e, ink);
        shown = lit(e, vec4(fire.rgb, e.color.a * min(fire.a, room)), shown, 0.6 * e.shine);
    }
    vec4 line = vec4(line_color, max(e.line, min(1.6 * e.halo, 1.0)));
    if (e.glows) line = glowing_line(e, ink);
    else if (e.burns) line = burning_line(e, ink, line.a);
    line.a = e.color.a * min(e.ink * line.a, room);
    shown = e.glows ? lit(e, line, shown, e.shine) : over(line, shown);
    return e.behind ? over(body, shown) : shown;
}
