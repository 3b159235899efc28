// The place in the picture that a point of the tube shows, from its middle. The middle of each of
// the picture's sides stays where it is.
vec2 on_tube(Crt e, vec2 p) {
    vec2 away = p - e.middle, squared = away * away / dot(e.extent, e.extent);
    vec2 at_sides = e.extent * e.extent / dot(e.extent, e.extent);
    return away * (1.0 + e.bulge * (squared.x + squared.y)) / (1.0 + e.bulge * at_sides);
}

Warp bulged(Crt e, vec2 p) { return moved(e.middle + on_tube(e, p) - p); }

// How far a place is inside the tube's face, whose corners are round.
float inside_face(Crt e, vec2 place) {
    if (!e.curved) return 1.0;
    float radius = 1.2 * e.bulge * min(e.extent.x, e.extent.y);
    vec2 past = abs(place) - e.extent + radius;
    return radius - length(max(past, 0.0)) - min(max(past.x, past.y), 0.0);
}

vec4 bright(Crt e, vec2 p, vec4 under) {
    vec3 color = clamp(under.rgb, 0.0, 1.0);
    float on_face = step(0.0, inside_face(e, on_tube(e, p)));
    return vec4(color * color * under.a * on_face, 1.0);
}

// The count of scanlines from the top, the distance inside the face, and how bright it is there.
vec4 field(Crt e, vec2 p) {
    vec2 place = on_tube(e, p), outward = place / e.extent;
    float inside = inside_face(e, place);
    float rim = e.curved ? 0.55 + 0.45 * smooth01(0.2 + inside / (0.05 * e.extent.y)) : 1.0;
    float brightness = rim * (1.0 - 0.8 * e.bulge * dot(outward, outward));
    float down = e.on_rows ? p.y - e.middle.y + 0.5 * pixel.x : place.y;
    return vec4((down + e.extent.y) * e.per_line, inside, signal_gain(brightness), 0.0);
}

// Nearly a cosine of so many turns. A pure tone is what keeps lines from beating against pixels.
float tone(float turns) {
    float ramp = 4.0 * abs(fract(turns) - 0.5) - 1.0;
    return ramp * (1.55 - 0.55 * ramp * ramp);
}

vec4 screen(Crt e, vec2 p, vec4 under, vec4 tube) {
    float level = luma(under), room = max(1.0 - level * WHITE_SIGNAL, 0.0);
    // A bright beam is wider, and so leaves less of a gap. That also keeps its crest below white.
    float gap = e.has_lines ? 0.1 - 0.3 * room + (0.1 + (e.on_rows ? 0.25 : 0.42) * room) * tone(tube.x) : 0.0;

    // Red, green and blue peak a third of a triad apart. Samples too wide to show that get none.
    float turns = (p.x - e.middle.x + e.extent.x) / e.triad;
    vec3 stripes = (e.red.rgb - e.green.rgb) * tone(turns - 1.0 / 6.0) + (e.blue.rgb - e.green.rgb) * tone(turns - 5.0 / 6.0);
    float depth = step(2.5 * sample_size().x, e.triad) * SIGNAL_SLOPE * e.phosphor;
    vec3 vivid = mix(neutral(level), under.rgb, 1.0 + 0.35 * e.phosphor);
    vec3 color = vivid + depth * level * (0.12 + 0.6 * room) * stripes;
    return vec4(color * ((1.0 - SIGNAL_SLOPE * gap) * tube.z * cover(tube.y)), under.a);
}
