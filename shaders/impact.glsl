// Blurred, these give the mean and the variance of the brightness of what is visible, and its warmth.
vec4 moments(Impact e, vec2 p, vec4 under) {
    vec4 color = clamp(under, 0.0, 1.0);
    float tone = luma(color);
    return vec4(tone, tone * tone, color.r - color.g, 1.0) * (under.a + 1e-3);
}

vec3 means(vec4 sums) { return sums.xyz / sums.w; }

float deviation(vec3 mean) { return sqrt(max(mean.y - mean.x * mean.x, 0.0)); }

// The gain and the offset that take brightness to a scale on which ink is below 0, and how steep
// the step to ink can be without jagged edges.
vec4 leveling(Impact e, vec2 p) {
    vec3 local = means(e.near), around = means(e.around), broad = means(e.broad);
    float contrast = deviation(broad) + 0.025;
    float middle = mix(broad.x, 0.45, min(1.35 * contrast, 0.5));
    // Clutter sinks into the ink, and leaves the highlights.
    middle = mix(middle, around.x, 0.2) + 8.0 * contrast * contrast * min(deviation(around), 0.1);
    float outer = min(e.lines, 1.0) * smooth01((distance(p, e.center) - e.size) * 1.5);

    // Away from the centre, shapes are dragged outward, and their smear breaks up into strokes.
    float smear = 0.0;
    for (int i = 1; i <= 3; i++) smear += means(near(mix(p, e.center, 0.025 * float(i)))).x / 3.0;
    // Skin and fire stand out from leaves and sky that are just as bright.
    float shape = mix(local.x, smear, 0.45 * outer) + clamp(0.6 * (local.z - broad.z), -0.05, 0.08);
    float mass = clamp(2.6 * (shape - middle) / contrast - 2.5 * e.darkness, -1.5, 1.5);

    // Faint edges are drawn as boldly as strong ones, and busy textures are calmed.
    float busy = deviation(around) + 0.02;
    float gain = mix(1.5, 0.55, outer) / busy;
    mass += 0.8 * (1.0 - outer) * (local.x - around.x) / busy;
    return vec4(gain, mass - gain * local.x, 0.25 / busy, 0.0);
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
    float half_width = min(width, 0.9) * half_wedge;
    return clamp(min(0.5 + half_width - wedge.x * half_wedge, 2.0 * half_width), 0.0, 1.0);
}

vec4 paint(Impact e, vec2 p, vec4 under, vec4 level) {
    float turn = turn_of(p - e.center, e.deal), radius = distance(p, e.center);
    vec3 fine = wedge(turn, e.fine, e.deal), bold = wedge(turn, e.bold, e.deal);

    // Middle tones become pen strokes, which swell and thin along their length.
    float pressure = 0.8 + 1.3 * fine.y + 0.9 * zigzag(radius * 1.7 + 9.0 * fine.z);
    float stroke = 1.1 - (1.0 - fine.x) * pressure + 0.7 * (1.0 - bold.x) * (bold.y - 0.5);
    float fine_pixels = radius * 0.5 * TAU / e.fine * pixel.y;
    float hatching = min(e.lines, 1.0) * clamp(min(2.8 * radius - 0.15, fine_pixels - 0.8), 0.0, 1.0);
    float tone = min(luma(under), 1.0) * level.x + level.y + hatching * stroke;
    float steepness = mix(max(level.z, 2.0), clamp(0.5 * fine_pixels, 1.3, 4.0), hatching);
    float paper = clamp(0.5 + tone * steepness, 0.0, 1.0);

    // Speed lines are needles that point at the centre: thin ones of both tones, and thick dark ones.
    float past = (radius - e.size) / (0.55 + 0.6 * radius);
    float thin = needle((past - 0.7 * fine.y * fine.y) * 1.25 * e.lines, fine, e.fine, radius);
    paper = mix(paper, step(fine.z, 0.36), thin * step(fine.z, 0.8));
    float thick = (past - 0.4 * bold.y) * bold.z * bold.z * 1.9 * e.lines;
    paper *= 1.0 - needle(thick, bold, e.bold, radius);

    // The burst is light needles that point outward, over dark ones that show it on paper too.
    float halo = e.burst * (0.55 + 1.2 * bold.y * bold.y);
    paper *= 1.0 - needle(2.0 * (1.0 - radius / (halo + 1e-9)), bold, e.bold, radius);
    float reach = e.burst * (0.35 + 3.2 * bold.z * bold.z * bold.z * bold.z);
    float flare = needle(1.3 * (1.0 - radius / (reach + 1e-9)), bold, e.bold, radius);
    paper = max(paper, max(flare, cover(e.burst * (0.36 - 0.17 * bold.x) - radius - 0.5 * pixel.x)));
    if (e.grey && CHROMA) paper = 0.0;  // both tones have the same chroma
    vec4 drawn = mix(e.dark, e.light, NEAREST ? step(0.5, paper) : paper);
    return tinted(under, drawn.rgb, drawn.a);
}
