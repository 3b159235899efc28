// The place in the picture that a point of the tube shows, both from the middle. The middle of each of
// the picture's sides stays where it is.
vec2 on_tube(Crt e, vec2 away) {
    vec2 squared = away * away / dot(e.extent, e.extent);
    vec2 at_sides = e.extent * e.extent / dot(e.extent, e.extent);
    return away * (1.0 + e.bulge * (squared.x + squared.y)) / (1.0 + e.bulge * at_sides);
}

Warp bulged(Crt e, vec2 p) { return moved(e.middle + on_tube(e, p - e.middle) - p); }

// How far a place is inside the tube's face, whose corners are round.
float inside_face(Crt e, vec2 place) {
    if (!e.curved) return 1.0;
    float radius = 1.2 * e.bulge * min(e.extent.x, e.extent.y);
    vec2 past = abs(place) - e.extent + radius;
    return radius - length(max(past, 0.0)) - min(max(past.x, past.y), 0.0);
}

vec4 bright(Crt e, vec2 p, vec4 under) {
    vec3 color = clamp(under.rgb, 0.0, 1.0);
    float on_face = step(0.0, inside_face(e, on_tube(e, p - e.middle)));
    return vec4(color * color * under.a * on_face, 1.0);
}

// How bright the tube is: less toward its rim, and not at all outside it.
float face(Crt e, vec2 p) {
    vec2 place = on_tube(e, p - e.extent), outward = place / e.extent;
    float inside = inside_face(e, place);
    float rim = e.curved ? 0.55 + 0.45 * smooth01(0.2 + inside / (0.05 * e.extent.y)) : 1.0;
    return signal_gain(rim * (1.0 - 0.8 * e.bulge * min(dot(outward, outward), 2.0))) * cover(inside);
}

// The wave of the scanlines. A pure tone is what keeps them from beating against the pixels.
float beam(Crt e, vec2 p) {
    float down = e.on_rows ? p.y + 0.5 * pixel.x : on_tube(e, p - e.extent).y + e.extent.y;
    return 0.5 + (e.on_rows ? 0.3 : 0.5) * cos(TAU * down * e.per_line);
}

// The place within a triad of stripes. Red, green and blue each have a third.
float column(Crt e, vec2 p) { return in_255ths(fract(p.x / e.triad)); }

vec4 dimmed(Crt e, vec2 p, vec4 under) { return vec4(under.rgb * e.brightness, under.a); }

// A bright beam is wider, and so leaves less of a gap. That also keeps its crest below white.
// The tube's phosphors are purer than the picture's colours.
vec4 scanned(Crt e, vec2 p, vec4 under) {
    float level = luma(under), room = max(1.0 - level * WHITE_SIGNAL, 0.0), wave = 2.0 * e.gap - 1.0;
    float gain = 1.0 - SIGNAL_SLOPE * (0.1 - 0.3 * room + (0.1 + 0.42 * room) * wave);
    float color_gain = (1.05 + 0.35 * e.phosphor) * (1.0 - SIGNAL_SLOPE * 0.3 * wave);
    return vec4(neutral(level * gain) + (under.rgb - neutral(level)) * color_gain, under.a);
}

// Nearly a cosine of so many turns.
float tone(float turns) {
    float ramp = 4.0 * abs(fract(turns) - 0.5) - 1.0;
    return ramp * (1.55 - 0.55 * ramp * ramp);
}

// Samples that are too wide to show the stripes get none.
vec4 masked(Crt e, vec2 p, vec4 under) {
    float level = luma(under), room = max(1.0 - level * WHITE_SIGNAL, 0.0);
    vec3 stripes = (e.red.rgb - e.green.rgb) * tone(e.across - 1.0 / 6.0)
        + (e.blue.rgb - e.green.rgb) * tone(e.across - 5.0 / 6.0);
    float depth = SIGNAL_SLOPE * e.phosphor * level * (0.12 + 0.6 * room);
    return vec4(under.rgb + depth * (CHROMA && e.is_fine ? vec3(0.0) : stripes), under.a);
}
