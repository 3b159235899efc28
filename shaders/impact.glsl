// Blurred, these give the mean and the variance of the brightness of what is visible, and its warmth.
vec4 moments(Impact e, vec2 p, vec4 under) {
    vec4 color = clamp(under, 0.0, 1.0);
    float tone = luma(color);
    return vec4(tone, tone * tone, color.r - color.g, 1.0) * (under.a + 1e-3);
}

vec3 means(vec4 sums) { return sums.xyz / sums.w; }

float deviation(vec3 mean) { return sqrt(max(mean.y - mean.x * mean.x, 0.0)); }

vec2 shade_at(Impact e, vec2 p, vec2 texels) {
    return means(near(p + e.texel * texels)).xz * vec2(1.0, 2.5);
}

// How fast brightness and warmth change, from the corners of a triangle.
float slope(Impact e, vec2 p) {
    vec2 left = shade_at(e, p, vec2(-1.0, 0.5)), right = shade_at(e, p, vec2(1.0, 0.5));
    vec2 above = shade_at(e, p, vec2(0.0, -1.0));
    return length(vec4(right - left, (left + right - 2.0 * above) / 1.5));
}

// The gain and the offset that take brightness to a scale on which ink is below 0, how steep the
// step to ink can be without jagged edges, and a contour, which is inked where it is above 0.
vec4 leveling(Impact e, vec2 p) {
    vec3 local = means(e.near), around = means(e.around), broad = means(e.broad);
    float contrast = deviation(broad) + 0.025;
    float middle = mix(broad.x, 0.45, min(1.35 * contrast, 0.5));
    float outer = min(e.lines, 1.0) * smooth01((distance(p, e.center) - e.size) * 1.5);

    // In a texture all slopes are alike. Textures merge into masses, and sink into the ink.
    float busy = smoothstep(0.12, 0.4, e.clutter / contrast);
    float edge = smoothstep(1.1, 2.2, e.slopes / (e.clutter + 0.004));
    float detail = mix(1.0 - 0.65 * busy, 1.0, edge);
    float shape = mix(around.x, local.x, detail) - 0.12 * contrast * busy * (1.0 - edge);
    // Skin and fire stand out from leaves and sky that are just as bright.
    shape += clamp(0.9 * (local.z - broad.z), -0.05, 0.12);
    float mass = clamp(2.6 * (shape - middle) / contrast - 2.5 * e.darkness, -1.5, 1.5);

    // Faint edges are drawn as boldly as strong ones.
    float spread = deviation(around) + 0.02;
    float gain = mix(0.2, 2.0, edge) * (1.0 - 0.5 * outer) / spread;
    mass += 1.8 * edge * (1.0 - 0.5 * outer) * (local.x - around.x) / spread;

    // A contour is a slope that stands out from those around it.
    float least = (0.7 + 0.6 * busy) * e.clutter + (0.08 + 0.3 * outer) * contrast + 0.004;
    // A strong one is cut back to its crest, which keeps it thin.
    float contour = clamp(e.slopes / max(least, 1.02 * e.beside) - 1.0, -0.5, 0.5);
    // Where all around is ink, it is a line of light instead.
    float inked = smoothstep(0.15, 0.4, (middle - around.x) / contrast + e.darkness);
    mass += 7.0 * inked * edge * edge * max(contour, 0.0);
    return vec4(gain, mass - gain * local.x, max(0.4 / spread, 7.0), mix(contour, -0.5, inked));
}

vec4 field(Impact e, vec2 p) { return levels(p); }

// A wave from 0 to 1 and back.
float zigzag(float x) { return abs(2.0 * fract(x) - 1.0); }

// Goes from 0 to 1 round the centre, unevenly, so that lines come in bunches.
float turn_of(vec2 away, float deal) {
    float share = away.x / (abs(away.x) + abs(away.y) + 1e-9);
    float half_turn = 0.25 + share * (0.3125 - 0.0625 * share * share);
    float turn = away.y < 0.0 ? half_turn : 1.0 - half_turn;
    return turn + 0.012 * (zigzag(13.0 * turn + 7.0 * deal) - zigzag(7.0 * deal));
}

// Divides the turn into wedges. x is 0 along a wedge's middle and 1 at its sides. y and z are random.
vec3 wedge(float turn, float count, float deal) {
    float mixed = fract(floor(turn * count) * 0.7548777 + deal) * 61.0 + 7.0;
    float chance = fract(mixed * mixed);
    return vec3(zigzag(turn * count), chance, fract(chance * 17.0));
}

// How much of a pixel a needle covers, given its width as a share of its wedge's.
float needle(float width, vec3 wedge, float count, float radius) {
    float half_wedge = radius * 0.5 * TAU / count * pixel.y;
    float half_width = width * half_wedge;
    return clamp(min(0.5 + half_width - wedge.x * half_wedge, 2.0 * half_width), 0.0, 1.0);
}

vec4 paint(Impact e, vec2 p, vec4 under, vec4 level) {
    float turn = turn_of(p - e.center, e.deal), radius = distance(p, e.center);
    vec3 fine = wedge(turn, e.fine, e.deal), bold = wedge(turn, e.bold, e.deal);

    // Middle tones become pen strokes, but only where there is room between them.
    float pressure = 1.1 + 1.6 * fine.y;
    float stroke = 1.1 - (1.0 - fine.x) * pressure;
    float fine_pixels = radius * 0.5 * TAU / e.fine * pixel.y;
    float hatching = min(e.lines, 1.0) * clamp(min(3.2 * radius - 0.7, fine_pixels - 1.2), 0.0, 1.0);
    float tone = min(luma(under), 1.0) * level.x + level.y + hatching * stroke;
    float steepness = mix(level.z, clamp(0.5 * fine_pixels, 1.3, 6.0), hatching);
    float off_contour = -3.5 * max(e.texel * pixel.y, 1.0) * level.w;
    float paper = clamp(0.5 + min(tone * steepness, off_contour), 0.0, 1.0);

    // Speed lines are needles that point at the centre: thin ones of both tones, and thick dark ones.
    float past = radius - e.size;
    float thin = needle(min((past - 0.7 * fine.y * fine.y) * 1.25 * e.lines, 0.9), fine, e.fine, radius);
    paper = mix(paper, step(fine.z, 0.36), thin * step(fine.z, 0.8));
    float thick = min((past - 0.4 * bold.y) * bold.z * bold.z * 1.9 * e.lines, 0.9);

    // The burst is light needles that point outward, over dark ones that show it on paper too.
    float outward = (radius + 1e-6) * (1.0 / (e.burst + 1e-9));
    float halo = 2.0 - outward * (3.6 - 2.4 * bold.y);
    paper *= 1.0 - needle(max(thick, halo), bold, e.bold, radius);
    float flare = needle(1.5 - outward * (4.2 - 3.75 * bold.z), bold, e.bold, radius);
    paper = outward < 0.4 - 0.14 * bold.x ? 1.0 : max(paper, flare);
    if (e.grey && CHROMA) paper = 0.0;  // both tones have the same chroma
    vec4 drawn = mix(e.dark, e.light, NEAREST ? step(0.5, paper) : paper);
    return tinted(under, drawn.rgb, drawn.a);
}
