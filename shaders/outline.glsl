// x: where flames may burn, from 1 at the silhouette to 0 `reach` above it. Beside it they end
// much sooner, and there are none below it. y: an even rim of heat all round it.
vec2 rising(Outline e, vec2 p) {
    float here = fuel(p).r, just_below = fuel(p + vec2(0.0, 0.1 * e.reach)).r;
    float plume = min(2.2 * just_below, 1.0) * clamp(1.0 + 5.0 * (just_below - here), 0.0, 1.0);
    for (float up = 0.2; up < 0.9; up += 0.2) {
        float below = fuel(p + vec2(0.0, (up + 0.08) * e.reach)).r;
        plume = max(plume, min(2.2 * below, 1.0) * (1.0 - up));
    }
    return vec2(plume, min(2.0 * here, 1.0));
}

vec2 noise_at(vec2 at) { return textureLod(noise, at, 0.0).xy; }

// The fire's heat: rising noise sways the plume, and tears it into tongues.
float burning(Outline e, vec2 p) {
    vec2 large = noise_at(p * e.per_noise.xy + e.risen[0]);
    vec2 warmth = plume(p + 0.06 * e.reach * large).xy;
    // The noise is read from higher up near the subject, so tongues lean away from it.
    vec2 lean = vec2(0.017 * large.x, -e.lean * warmth.x);
    vec2 small = noise_at(p * e.per_noise.zw + e.risen[1] + lean);
    // Where noise crosses 0 it draws thin, winding ridges, which end in points.
    float ridges = 1.0 / (1.0 + 1.9 * small.x * small.x);
    float tongues = 0.9 * ridges - 0.57 + 0.13 * small.y - 0.15 * large.y;
    float flames = warmth.x * max(0.8 + tongues * (1.9 - 1.4 * warmth.x), 0.3);
    if (!e.filmed) return mix(flames, 1.0, 0.35 * warmth.y * warmth.y);
    // On footage the tongues tear the rim too, and die away just inside the subject.
    float fire = mix(flames, 1.0, (0.3 + 0.5 * tongues) * warmth.y * warmth.y);
    fire *= min(1.0 + 0.55 * tongues, 1.1);
    return clamp(fire, 0.0, 1.0) * min(2.4 * (1.0 - solid(p).r), 1.0);
}

// The colour stored in a transparent pixel. A margin has none, so it takes its neighbour's.
vec3 stored_color(Outline e, vec2 p, vec4 under) {
    vec2 within = clamp(p, vec2(0.5 * pixel.x), vec2(e.aspect, 1.0) - 0.5 * pixel.x);
    return distance(within, p) < 0.25 * pixel.x ? under.rgb : source(within).rgb;
}

// Light is a deep colour where it is faint, and nearly white where it is strongest.
vec3 light_color(Outline e, vec3 ink, float heat) {
    if (e.stored_color) return ink;
    vec3 warm = mix(e.ember.rgb, ink, smooth01(2.2 * heat - 0.3));
    return mix(warm, e.core.rgb, smooth01(1.8 * heat - 0.8));
}

// Faint light adds to what is behind it, and strong light hides that. As paint it would be muddy.
vec4 lit(Outline e, vec4 light, vec4 back) {
    vec4 painted = over(light, back);
    if (e.behind) return painted;
    vec3 kept = e.shine * light.a * (1.0 - light.a) * back.a * back.rgb;
    return vec4(min(painted.rgb + kept, max(painted.rgb, 1.0)), painted.a);
}

// Tongues with a sharp edge, in a faint haze. Pixel art gets three flat tones.
vec4 flame(Outline e, vec3 ink) {
    if (e.crisp) return vec4(light_color(e, ink, floor(e.fire * 3.5) / 3.5), step(1.0 / 3.5, e.fire));
    float opacity = mix(min(1.1 * e.fire, 1.0), 1.0, 0.75 * smooth01((e.fire - 0.22) * 6.0));
    // On footage the scene shows through all but their roots.
    if (e.filmed) opacity = e.fire * (1.3 - 0.5 * e.fire) + 0.2 * smooth01((e.fire - 0.2) * 8.0);
    return vec4(light_color(e, ink, e.fire), opacity);
}

// How strongly the glow and the flames light the subject's own rim.
float light_wrap(Outline e) {
    float open = e.glows ? min(3.4 * (1.0 - e.halo), 1.0) : 0.0;
    return max(0.5 * open * open * open, 0.8 * e.fire);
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
        float near = min(e.halo, 0.75);
        float heat = mix(near * (2.6 - 1.7 * near), 1.0, e.line);
        line = vec4(light_color(e, ink, heat), heat * (1.5 - 0.5 * heat));
    }
    if (e.filmed && e.burns && !e.glows) {
        // The line is the flames' root: white where they are strong, and gone between them.
        float fed = mix(1.0, 0.8 * smooth01(1.9 * e.fire - 0.55), e.torn);
        line.a *= fed;
    }
    line.a = e.color.a * min(e.ink * line.a, room);
    shown = e.glows ? lit(e, line, shown) : over(line, shown);
    return e.behind ? over(body, shown) : shown;
}
