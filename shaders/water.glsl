// A point's distance along the waterline, and below it.
vec2 from_shore(Water e, vec2 p) {
    if (!e.tilted) return vec2(p.x, p.y - e.level);
    vec2 away = p - vec2(e.middle, e.level);
    return vec2(e.middle, 0.0) + away * mat2(e.turn.x, e.turn.y, -e.turn.y, e.turn.x);
}

vec2 to_picture(Water e, vec2 q) {
    if (!e.tilted) return vec2(q.x, q.y + e.level);
    mat2 turn = mat2(e.turn.x, e.turn.y, -e.turn.y, e.turn.x);
    return vec2(e.middle, e.level) + turn * vec2(q.x - e.middle, q.y);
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

// How much bright light stands over a point, at any height: a steep ripple can reflect any of it.
float sunlight(Water e, vec2 p) {
    float along = from_shore(e, p).x, brightest = 0.0, total = 0.0;
    for (int i = 0; i < 8; i++) {
        vec4 seen = source(to_picture(e, vec2(along, -e.level * (float(i) + 0.5) / 8.0)));
        float light = seen.a * smooth01(2.0 * dot(seen.rgb, vec3(0.4, 0.5, 0.1)) - 1.0);
        brightest = max(brightest, light * light);
        total += light;
    }
    // A wall or an overcast sky is bright all over, and gives less sparkle than a lamp does.
    return brightest * (1.0 - 0.06 * total);
}

// In place of `sunlight` where there are no glints, so that the picture need not be read.
float darkness(Water e, vec2 p) { return 0.0; }

// x: how far below the surface the point is. y, z and w: as `ripples`.
vec4 field(Water e, vec2 p) {
    vec2 q = from_shore(e, p);
    float crest = water_crest(e, e.k * q.x - e.swell) * cos(0.2 * e.k * q.x + e.swell);
    vec3 wind = e.chop * ripples(e, on_surface(e, p));
    float sideways = 0.3 * wind.x + e.swaying * sway(e, on_surface(e, p));
    // More of the ripples glint under a bright light, and they do so more strongly.
    float light = e.glints > 0.0 ? sun(p).r : 0.0;
    float glitter = (wind.z + e.chop * (1.1 * light - 0.1)) * (0.25 + light);
    return vec4(q.y - e.wave_amplitude * (1.0 - crest), sideways, wind.y, glitter);
}

// A ripple that leans toward the viewer reflects what is higher up.
vec4 reflection(Water e, vec2 q, float sideways, float lean) {
    float depth = depth_of(e, q);
    float calm = 1.0 - e.perspective * (1.0 - depth);
    float rise = e.intensity * e.perspective * min(0.15 + 1.6 * depth, 8.0 * depth) * lean;
    vec2 shift = vec2(e.intensity * calm * sideways, max(rise, -0.5 * abs(q.y)));
    return source(to_picture(e, vec2(q.x, -q.y) - shift));
}

// Water is a mirror at a glancing angle, and shows its own colour where it faces the viewer.
float tint_amount(Water e, float depth, float lean) {
    float level = min(e.tint.a * (1.0 + 3.0 * e.depth_fade * depth * (1.0 - e.tint.a)), 1.0);
    float facing = 0.8 * smooth01(1.5 * lean + 0.1) + 0.5 * lean - 0.75;
    if (e.crisp) facing = 0.7 * floor(facing / 0.7 + 0.5);
    return clamp(level + e.relief * level * (1.0 - level) * facing, 0.0, 1.0);
}

// Points of light of many strengths, scattered along rows that grow toward the viewer.
float sparks(vec2 q, float depth) {
    float down = q.y * 340.0 / (1.0 + 0.3 * depth), row = floor(down);
    float across = q.x * 95.0 / (1.0 + min(row / 90.0, 1.0)) + fract(row * row * 0.137) * 40.0;
    float column = floor(across), even = fract(column * 0.7549 + row * 0.5698);
    float strength = max(fract(even * (even + 1.0) * 23.0) * 1.9 - 0.9, 0.0);
    vec2 away = 2.0 * vec2(across - column, down - row) - 1.0;
    float spark = max(1.0 - dot(away, away), 0.0) * strength;
    return spark * spark * spark;
}

// On a soft shore foam comes in streaks, which wash in and out with the ripples.
float foam_cover(Water e, float below, float lean) {
    if (e.shore <= 0.0) return cover(max(e.foam, thinnest()) - below);
    float from_streak = below + 0.5 * e.shore * (lean - 1.2) - 0.5 * e.foam;
    float streak = smooth01(1.0 - abs(from_streak) / (e.foam + 0.1 * e.shore));
    return streak * smooth01(0.4 - 2.0 * lean);
}

vec4 paint(Water e, vec2 p, vec4 under, vec4 f) {
    vec2 q = from_shore(e, p);
    float depth = depth_of(e, q), below = f.x, sideways = f.y, lean = f.z;
    vec4 mirrored = reflection(e, q, sideways, lean);
    vec4 shown = tinted(mirrored, e.tint.rgb, tint_amount(e, depth, lean));
    if (e.glints > 0.0) {
        float spark = sparks(on_surface(e, p) + vec2(0.02 * sideways, 0.0), depth);
        float glint = 9.0 * e.glints * max(f.w, 0.0) * spark;
        // A glint is as bright as what the water reflects allows, and stops at white.
        vec3 light = min(0.9 * mirrored.rgb + 0.6 * e.foam_color.rgb, max(mirrored.rgb, 1.0));
        shown = tinted(shown, light, min(glint, 1.0));
    }
    if (e.interior) return shown;

    if (e.foam > 0.0) {
        shown = over(vec4(e.foam_color.rgb, e.foam_color.a * foam_cover(e, below, lean)), shown);
    }
    if (e.shore > 0.0) {
        // The ground shows through the shallows. A margin has none, so there the reflection does.
        float deep = smooth01(below / e.shore * (1.0 + 0.5 * max(lean, -1.0)));
        shown = blend(e.padded ? mirrored : under, shown, deep);
    }
    return blend(under, shown, cover(below));
}
