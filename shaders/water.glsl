// A point's distance along the waterline, and below it.
vec2 from_shore(Water e, vec2 p) {
    if (!e.tilted) return vec2(p.x, p.y - e.level);
    vec2 away = p - vec2(e.middle, e.level);
    return vec2(e.middle, 0.0) + away * rotation_to(e.turn);
}

vec2 to_picture(Water e, vec2 q) {
    if (!e.tilted) return vec2(q.x, q.y + e.level);
    return vec2(e.middle, e.level) + rotation_to(e.turn) * vec2(q.x - e.middle, q.y);
}

// A point's place on the lake's surface, which stays level however the shore slopes.
vec2 on_surface(Water e, vec2 p) { return vec2(p.x, p.y - e.horizon); }

// From 0 at the waterline to 1 at the bottom of the picture.
float depth_of(Water e, vec2 q) { return clamp(q.y * e.per_depth, 0.0, 1.0); }

float water_crest(Water e, float angle) {
    if (e.wave_shape == SINE) return sin(angle);
    // A trochoid is a sine whose points crowd toward its crests.
    float along = angle;
    for (int i = 0; i < 4; i++) along = angle - 0.7 * cos(along);
    return sin(along);
}

// Four long, crossing waves, which add up to between -0.5 and 0.5.
float sway(Water e, vec2 q) {
    float nearness = 1.0 + e.perspective * (2.0 * depth_of(e, q) - 0.6);
    vec2 at = vec2(q.x - e.middle, q.y * (1.0 + e.perspective)) / nearness;
    return dot(sin(at.x * e.sway_x + at.y * e.sway_y + e.phases), vec4(0.17, 0.15, 0.11, 0.07));
}

// Parabolas that look like a sine of so many cycles, a quarter as high, for a fifth of the work.
vec4 arches(vec4 cycles) {
    vec4 x = 2.0 * fract(cycles) - 1.0;
    return x - x * abs(x);
}

// The slopes of four wind ripples, along the shore and toward the viewer, and a third mix of them.
// They fade out where distance has crowded them too closely to be drawn.
vec3 octave(Water e, int i, vec2 at, vec2 crowding, vec3 coarser) {
    vec2 fineness = crowding * e.fineness[i];
    float shown = clamp(2.0 - 2.0 * max(fineness.x, fineness.y), 0.0, 1.0);
    // Riding on the coarser ripples bends their crests, so that no pattern repeats.
    vec4 bends = coarser.xyzx * vec4(0.61, -0.47, 0.53, -0.67);
    vec4 slopes = arches(at.x * e.ripple_x[i] + (at.y * e.ripple_y[i] + e.drifts[i]) + bends);
    vec2 sums = slopes.xz + slopes.yw, gaps = slopes.xz - slopes.yw;
    return shown * vec3(gaps.x + gaps.y, sums.x + sums.y, gaps.x - gaps.y);
}

// The two slopes of a lake that stretches away to the waterline, and how apt it is to glint.
vec3 ripples(Water e, vec2 q) {
    float range = 1.0 / mix(e.far, 1.0, max(q.y * e.per_range, 0.0));
    vec2 at = vec2(q.x - e.middle, q.y / e.far) * range;
    vec2 crowding = vec2(range, range * range);
    vec3 swells = octave(e, 0, at, crowding, vec3(0.0));
    vec3 large = octave(e, 1, at, crowding, swells);
    vec3 medium = octave(e, 2, at, crowding, 0.8 * large + swells);
    vec3 small = octave(e, 3, at, crowding, 0.7 * medium + 1.5 * large);
    float gust = 1.0 + 0.9 * swells.z;
    vec2 slopes = (0.45 * swells + 0.75 * large + gust * (0.9 * medium + 0.65 * small)).xy;
    float backs = -0.6 * slopes.y - 0.5 * medium.y - 0.7 * small.y;
    // In the distance the small ripples are not drawn, but they would still glint.
    return vec3(slopes, backs + 0.35 * swells.z + 0.07 * range - 0.66);
}

float scattered(float even) { return fract(even * (even + 1.0) * 23.0); }

// Glints lie in rows, which grow toward the viewer. The whole part counts them.
float glint_row(Water e, vec2 q) { return q.y * 250.0 / (1.0 + 0.45 * q.y * e.per_range); }

// How bright a light the steepest ripples reflect. Each row of them leans by its own amount, and
// so sees another height of the picture. Together they draw a glittering path below a lamp.
float sunlight(Water e, vec2 p) {
    float height = e.level * fract(floor(glint_row(e, on_surface(e, p))) * 0.618);
    vec4 seen = source(vec2(p.x, height));
    float light = seen.a * smooth01(2.5 * luma(seen) - 1.5);
    return light * light;
}

// The shore is seen from higher up where it comes nearer, so it is wider there.
float shore_width(Water e, vec2 p) {
    vec2 on_line = to_picture(e, vec2(from_shore(e, p).x, 0.0));
    return e.shore * (0.6 + 2.0 * clamp(on_surface(e, on_line).y * e.per_range, 0.0, 1.0));
}

// The height of the ground, from about -1 to 1: spits and inlets, which perspective flattens.
float ground(Water e, vec2 p) {
    vec4 large = arches(p.x * vec4(1.3, -2.1, 3.1, -4.7) + p.y * vec4(7, 11, -19, -29) + e.coast);
    vec4 small = p.x * vec4(7.3, -11.1, 17.7, -23.1) + p.y * vec4(-47, 41, 89, -73) + 1.5 * large;
    return dot(large, vec4(1.5, 1.3, 1.0, 0.8)) + dot(arches(small), vec4(0.5, 0.45, 0.35, 0.3));
}

// x: how far below the surface the point is. y, z and w: as `ripples`.
vec4 field(Water e, vec2 p) {
    vec2 q = from_shore(e, p);
    float crest = water_crest(e, e.k * q.x - e.swell) * cos(0.2 * e.k * q.x + e.swell);
    float below = q.y - e.wave_amplitude * (1.0 - crest);
    if (e.beach) below -= shore_width(e, p) * ground(e, p);
    vec3 wind = e.chop * ripples(e, on_surface(e, p));
    float sideways = 0.3 * wind.x + e.swaying * sway(e, on_surface(e, p));
    // More of the ripples glint under a bright light, and they do so more strongly.
    float light = e.glints > 0.0 ? sunlight(e, p) : 0.0;
    float glitter = (wind.z + e.chop * (0.3 + 0.7 * light)) * (0.33 + 0.9 * light);
    return vec4(below, sideways, wind.y, glitter);
}

// A ripple that leans toward the viewer reflects what is higher up.
vec4 reflection(Water e, vec2 p, vec2 q, float sideways, float lean) {
    float depth = depth_of(e, q);
    float calm = 1.0 - e.perspective * (1.0 - depth);
    float rise = e.intensity * e.perspective * min(0.15 + 1.6 * depth, 8.0 * depth) * lean;
    // Pixel art's rows only slide, which keeps its figures whole.
    if (e.crisp) rise = 0.0;
    vec2 shift = vec2(e.intensity * calm * sideways, max(rise, -0.5 * abs(q.y)));
    if (e.tilted && e.upright) return source(vec2(p.x, p.y - 2.0 * q.y / e.turn.x) - shift);
    return source(to_picture(e, vec2(q.x, -q.y) - shift));
}

// Water is a mirror at a glancing angle, and shows its own colour where it faces the viewer.
float tint_amount(Water e, float depth, float lean) {
    // Pixel art gets three flat bands, of which even the first stands out from the land.
    if (e.crisp) depth = mix(depth, 0.25 * min(floor(3.0 * depth) + 1.0, 3.0), e.relief);
    float level = min(e.tint.a * (1.0 + 3.0 * e.depth_fade * depth * (1.0 - e.tint.a)), 1.0);
    float facing = 0.8 * smooth01(1.5 * lean + 0.1) + 0.5 * lean - 0.75;
    if (e.crisp) facing = 0.6 * floor(facing / 0.7 + 1.5);
    return clamp(level + e.relief * level * (1.0 - level) * facing, 0.0, 1.0);
}

// Flashes along the rows. Most are specks, and a few burn out to a streak with a halo.
float sparks(Water e, vec2 q, float sideways) {
    float down = glint_row(e, q), row = floor(down), own = scattered(fract(row * 0.7549));
    float per_length = (40.0 + 170.0 * own * own) / (1.0 + min(row / 60.0, 1.0));
    float across = (q.x + 0.02 * sideways) * per_length + 40.0 * own;
    float column = floor(across), chance = scattered(fract(column * 0.7549 + row * 0.5698));
    float age = fract(37.0 * chance + e.twinkle);
    // Many cells stay dark, or a brightly lit row would be a string of beads.
    float power = max(2.0 * chance - 1.0, 0.0) * (age - age * age);
    vec2 away = 2.0 * vec2(across - column, down - row) - 1.0;
    float halo = max(1.0 - dot(away, away), 0.0), core = halo * halo * halo;
    return power * (0.03 + power) * (core * core + 0.1 * halo);
}

// On a soft shore foam comes in streaks, which wash in and out with the ripples.
float foam_cover(Water e, float below, float lean) {
    if (e.shore <= 0.0) return cover(max(e.foam, thinnest()) - below);
    float from_streak = below + 0.1 * e.shore * (lean - 0.5) - 0.5 * e.foam;
    float streak = smooth01(1.0 - abs(from_streak) / e.foam);
    return streak * smooth01(0.65 - 1.5 * lean);
}

// Pixel art's ripples are too fine to draw at the shore, so two rows of dashes drift there.
float dashes(Water e, vec2 q, float below) {
    float row = floor(below / thinnest());
    float swing = sin(0.45 * q.x / thinnest() + 1.7 * row + (row == 2.0 ? e.swell : -e.swell));
    float is_drawn = float(row == 2.0 || row == 4.0);
    return is_drawn * step(0.4 + 0.1 * row, swing * cos(0.11 * q.x / thinnest() + row));
}

// Ground is darker where the waves have reached, and darkest at the water's edge.
vec4 wetted(Water e, vec2 p, vec4 land, float below) {
    // That follows the ground only in part, so the band is wide on a spit and narrow in an inlet.
    float up_the_beach = -mix(below, from_shore(e, p).y, 0.45) / shore_width(e, p);
    float wet = smooth01(3.5 * (0.8 - up_the_beach)) * (0.22 - 0.2 * max(up_the_beach, 0.0));
    return tinted(land, e.mud.rgb, wet);
}

vec4 paint(Water e, vec2 p, vec4 under, vec4 f) {
    vec2 q = from_shore(e, p);
    float depth = depth_of(e, q), below = f.x, sideways = f.y, lean = f.z;
    vec4 mirrored = reflection(e, p, q, sideways, lean);
    vec4 shown = tinted(mirrored, e.tint.rgb, tint_amount(e, depth, lean));
    if (e.glints > 0.0) {
        // What hides the sky from the water hides the sun too, so dark reflections have none.
        float sun = e.glints * max(f.w, 0.0) * clamp(3.0 * luma(mirrored) - 1.2, 0.0, 1.0);
        float glint = sun * (0.5 * f.w + 260.0 * sparks(e, on_surface(e, p), sideways));
        if (e.crisp) glint = 0.8 * step(0.2, glint);
        // A glint is too small to show a colour of its own, which spares video's chroma planes.
        vec3 light = neutral(min(glint, 1.0) * max(1.0 - luma(shown), 0.0));
        shown.rgb = min(shown.rgb + light, max(shown.rgb, 1.0));
    }
    if (e.interior) return shown;

    vec4 land = e.beach ? wetted(e, p, under, below) : under;
    if (e.shore > 0.0) {
        // The ground shows through the shallows. A margin has none, so there the reflection does.
        float deep = smooth01(below / shore_width(e, p) * (1.0 + 0.5 * max(lean, -1.0)));
        shown = e.beach ? blend(land, shown, 0.35 + 0.65 * deep) : blend(mirrored, shown, deep);
    }
    if (e.foam > 0.0) {
        // On a soft shore it has no light of its own, and so is as dim as the scene.
        float lit = e.shore > 0.0 ? clamp(1.8 * luma(mirrored), 0.0, 1.0) : 1.0;
        float foam = e.foam_color.a * lit * foam_cover(e, below, lean);
        if (e.lapping) foam = min(2.0 * foam + 1.2 * e.foam_color.a * dashes(e, q, below), 1.0);
        shown = over(vec4(e.foam_color.rgb, foam), shown);
    }
    return blend(land, shown, cover(below));
}
