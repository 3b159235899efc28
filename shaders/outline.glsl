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
    float flying = 4.0 * just_below;
    for (float up = 0.2; up < 1.3; up += 0.2) {
        float below = fuel(p + vec2(0.0, (up + 0.08) * e.reach)).r;
        plume = max(plume, min(2.2 * below, 1.0) * (1.0 - up));
        flying = max(flying, min(6.0 * below, 1.0) * (1.5 - up));
    }
    return vec4(plume, min(2.0 * here, 1.0), min(flying, 1.0), 0.0);
}

// Four kinds of noise, each with a standard deviation of 1.
vec4 noise_at(vec2 at) { return 8.0 * textureLod(noise, at, 0.0) - 4.0; }

// Short streaks that rise with the flames. Each has a cell of a grid, and most cells are empty.
float embers(Outline e, vec2 p, float sway) {
    float across = (p.x * e.per_noise.z + 0.03 * sway) * 17.0, column = floor(across);
    float down = (p.y * e.per_noise.w + e.risen[1].y + fract(column * 0.618)) * e.ember_rows;
    vec4 dice = random4(vec2(column, mod(floor(down), e.ember_rows)), 0.0);
    vec2 away = (fract(vec2(across, down)) - vec2(0.2 + 0.6 * dice.x, 0.5)) * vec2(7.0, 5.5);
    return max(1.0 - dot(away, away), 0.0) * clamp(5.0 * dice.y - 3.2, 0.0, 1.0);
}

// The heat of three flames that overlap. `noise` shapes each, and `streaks` shreds them all.
float sheets(float plume, vec3 noise, vec3 swells, vec4 streaks) {
    // Where noise crosses 0 it draws thin, winding ridges, which end in points.
    vec3 ridges = 1.0 / (1.0 + 1.9 * noise * noise);
    vec3 tongues = 0.85 * ridges - 0.58 - 0.17 * swells + 0.13 * streaks.xyz;
    vec3 flames = plume * max(0.8 + tongues * (2.1 - 1.2 * plume), 0.0);
    // A flame is a thin sheet, which is brightest where it is seen edge on.
    vec3 within = flames - vec3(0.14, 0.34, 0.58);
    vec3 edge_on = clamp(within * vec3(2.4, 5.0, 7.0), 0.0, 1.0) * max(1.0 - 1.8 * within, 0.3);
    vec3 heat = edge_on + 0.35 * max(within, 0.0);
    float wisps = 0.12 + 1.7 / (1.0 + 3.0 * streaks.w * streaks.w);
    return dot(heat, vec3(0.5 * wisps, 0.2 + 0.14 * wisps, 0.25));
}

// The fire's heat: rising noise sways the plume, and tears it into tongues.
float burning(Outline e, vec2 p) {
    vec4 large = noise_at(p * e.per_noise.xy + e.risen[0]);
    vec3 warmth = plume(p + 0.06 * e.reach * large.xy).xyz;
    // The noise is read from higher up near the subject, so tongues lean away from it.
    vec2 at = p * e.per_noise.zw + e.risen[1] + vec2(0.02 * large.x, -e.lean * warmth.x);
    vec4 small = noise_at(at);
    if (e.crisp) {
        // Pixel art is too coarse for noise to shape, so its tongues are teeth that noise sways.
        float gap = abs(2.0 * fract(8.0 * p.x * e.per_noise.z + 0.12 * large.x) - 1.0);
        float notch = warmth.y * fract(at.y * e.ember_rows);
        return clamp(warmth.x * (1.45 + 0.22 * small.x) - 0.55 * gap - 0.4 * notch, 0.0, 1.0);
    }
    vec4 streaks = noise_at(at * vec2(1.8, 1.0) + vec2(0.025 * small.w, 0.5));
    float haze = 0.1 * warmth.z + 0.08 * warmth.x;
    float root = warmth.y * warmth.y * (0.13 + 0.05 * streaks.x);
    float flames = sheets(warmth.x, small.xyz, large.yzw, streaks) + root;
    float ember = embers(e, p, large.z) * min(1.5 * warmth.z, 0.9);
    float fire = min(haze + max(flames, ember), 1.0);
    if (!e.filmed) return fire;

    // On footage they give way to a flickering light inside the subject, which fades inward.
    float open = max(1.0 - solid(p).r, 0.0);
    float in_front = flames * clamp(large.w - 0.2, 0.0, 1.0);
    float light = sqrt(open) * (0.62 + 0.1 * large.w + 0.55 * in_front) * min(2.0 * warmth.y, 1.0);
    return min(mix(light, fire, smooth01(4.0 * open - 1.1)), 1.0);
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

// Tongues that deepen toward their tips, in a faint haze of light.
vec4 flame(Outline e, vec3 ink) {
    if (e.crisp) {
        float tone = flat_tone(e.fire);
        return vec4(light_color(e, ink, e.ember.rgb, tone), float(tone > 0.0));
    }
    vec3 faint = mix(e.dusk.rgb, e.ember.rgb, 0.6 * smooth01(4.0 * e.fire - 0.5));
    float opacity = min(e.fire * (e.behind ? 2.1 - 1.1 * e.fire : 1.8 - 0.75 * e.fire), 1.0);
    return vec4(light_color(e, ink, faint, e.fire), opacity);
}

// A small sprite's glow is three flat rings, of which the outermost is faint.
vec4 rings(Outline e, vec3 ink, float heat) {
    float tone = heat > 0.55 ? 0.8 : 0.6;
    float opacity = heat > 0.55 ? 1.0 : heat > 0.33 ? 0.8 : 0.3 * step(0.14, heat);
    return vec4(light_color(e, ink, ink, max(tone, e.line)), max(opacity, e.line));
}

// The line and the light that spreads from it.
vec4 glowing_line(Outline e, vec3 ink) {
    // The blur is 1/2 on a straight edge. Past that it levels off, or hollows would burn out.
    float near = min(e.halo, 0.7);
    float heat = near * (e.filmed ? 2.4 - 1.7 * near : 2.9 - 2.1 * near);
    if (e.ringed) return rings(e, ink, heat);
    // On footage the core is whitest where the glow is strong.
    heat = mix(heat, e.filmed ? min(0.62 + near, 1.0) : 1.0, e.line);
    return vec4(light_color(e, ink, e.dusk.rgb, heat), heat * (1.7 - 0.7 * heat));
}

// The line as the flames' root: white where they are strong, and gone or dull between them.
vec4 burning_line(Outline e, vec3 ink, float coverage) {
    if (e.crisp) return vec4(light_color(e, ink, ink, flat_tone(max(e.fire, 0.6))), coverage);
    float fed = 0.7 * smooth01(1.8 * e.fire - 0.8);
    return vec4(light_color(e, ink, ink, 1.0), coverage * mix(1.0, fed, e.torn));
}

// The light that the glow and the flames cast on the subject's own rim.
vec4 light_wrap(Outline e, vec3 ink) {
    float open = e.glows ? min(2.2 * (1.0 - e.halo), 1.0) : 0.0;
    float wrap = max(0.5 * open * open * open * open, e.fire * (0.9 - 0.1 * e.fire));
    return vec4(light_color(e, ink, e.dusk.rgb, wrap), wrap);
}

// e.subject, e.line, e.inner, e.halo and e.shade are how much of this pixel each of those covers.
vec4 paint(Outline e, vec2 p, vec4 under) {
    vec3 ink = e.stored_color ? stored_color(e, p, under) : e.color.rgb;
    vec3 line_color = e.glows || e.burns ? light_color(e, ink, ink, 1.0) : ink;
    float subject = e.smooth ? e.subject : float(e.subject > e.level);
    // Light covers a matte's soft edge, where the backdrop would else show as a dark seam.
    float room = e.under_subject ? 1.0 : 1.0 - (e.filmed ? subject * subject : subject);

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
        shown = lit(e, vec4(fire.rgb, e.color.a * min(fire.a, room)), shown, e.shine);
    }
    vec4 line = vec4(line_color, max(e.line, min(1.6 * e.halo, 1.0)));
    if (e.glows) line = glowing_line(e, ink);
    else if (e.burns) line = burning_line(e, ink, line.a);
    line.a = e.color.a * min(e.ink * line.a, room);
    shown = e.glows ? lit(e, line, shown, e.shine) : over(line, shown);
    return e.behind ? over(body, shown) : shown;
}
