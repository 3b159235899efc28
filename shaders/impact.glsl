// The picture is first sketched at a small size, as levels that are above 0 for paper and below 0
// for ink. Cutting those at 0 gives clean edges at any size.

// From 0 to 1, how much a colour is the green of leaves. The last two parts are R - B and R - G.
float leafiness(vec3 tone) {
    float green = tone.y - tone.z - 2.5 * max(tone.z, 0.0);
    return smoothstep(0.02, 0.16, green / tone.x);
}

// Brightness, two colour differences and 1, weighted by alpha. Leaves are darkened and dulled.
vec4 toning(Impact e, vec2 p, vec4 under) {
    vec3 color = sqrt(clamp(under.rgb, 0.0, 1.0) + 0.004);  // so that shadows count for more
    vec3 tone = vec3(dot(color, vec3(0.3, 0.55, 0.15)), color.r - color.bg);
    if (NEAREST) tone.x = sqrt(clamp(luma(under), 0.0, 1.0));
    else tone *= 1.0 - vec3(0.35, 0.55, 0.55) * leafiness(tone);
    return vec4(tone, 1.0) * (under.a + 1e-3);
}

vec3 mean(vec4 sums) { return sums.xyz / sums.w; }

// Brightness changes within a texture too, but colour mostly changes where one thing ends.
vec3 boundary_tone(vec4 sums) { return mean(sums) * vec3(0.4, 1.0, 1.6); }

// The slope with its angle doubled, so that in a blur the sides of a line add up and the slopes of
// a texture cancel. Then its steepness, and that of brightness alone.
vec4 sloping(Impact e, vec2 p) {
    vec3 left = boundary_tone(near(p + e.texel * vec2(-1.0, 0.5)));
    vec3 right = boundary_tone(near(p + e.texel * vec2(1.0, 0.5)));
    vec3 above = boundary_tone(near(p - e.texel * vec2(0.0, 1.0)));
    vec3 across = (right - left) / 2.0, down = (left + right - 2.0 * above) / 3.0;
    float xx = dot(across, across), yy = dot(down, down), xy = dot(across, down);
    vec3 slope = vec3(xx - yy, 2.0 * xy, xx + yy) * inversesqrt(xx + yy + 1e-12);
    return vec4(slope, 2.5 * length(vec2(across.x, down.x))) * e.slope_gain;
}

// Blurred, this gives the mean and the variance of brightness.
vec4 moments(Impact e, vec2 p) {
    float brightness = mean(e.around).x;
    return vec4(brightness, brightness * brightness, 0.0, 1.0) * e.around.w;
}

float deviation(vec3 means) { return sqrt(max(means.y - means.x * means.x, 0.0)); }

// The brightness that divides ink from paper, the contrast, and how steep the slopes nearby are.
vec4 surveying(Impact e, vec2 p) {
    vec3 broad = mean(e.broad);
    float contrast = 1.1 * deviation(broad) + 0.02;
    float middle = mix(broad.x, 0.62, min(1.5 * contrast, 0.25));
    middle -= 0.2 * contrast;
    // A pale subject on pale ground would be all paper, so near the centre its shading is inked.
    vec3 nearby = mean(e.nearby);
    float inner = NEAREST ? 0.0 : smooth01(2.4 - 7.0 * distance(p, e.center));
    float shading = nearby.x - 0.025 - 0.35 * deviation(nearby);
    middle = max(middle, mix(middle, shading, inner * smooth01(2.0 - 12.5 * deviation(nearby))));
    return vec4(middle + 1.5 * e.darkness * contrast, contrast, e.clutter.zw);
}

// The level of the drawing, and how much of a contour is there.
vec2 sketching(Impact e, vec2 p) {
    float middle = e.survey.x, contrast = e.survey.y, clutter = e.survey.z;
    vec3 near = mean(e.near), wide = mean(e.wide), around = mean(e.around);
    // Skin and fire stay light.
    middle -= clamp(0.22 * wide.y, 0.0, 0.08) * (1.0 - smoothstep(0.7, 0.85, middle));
    float aligned = length(e.flow.xy), coherence = aligned / (e.flow.z + 1e-6);
    float edge = smoothstep(0.7, 1.4, aligned / (clutter + 0.002));
    float textured = smoothstep(0.04, 0.14, e.survey.w / contrast) * (1.0 - edge);
    float foliage = textured * leafiness(around * vec3(1.0, 2.0, 2.0));

    // Textures merge into masses, and foliage sinks into the ink.
    float merged = min(around.x, wide.x + 0.3 * contrast);  // or a lamp would have a ring round it
    float height = mix(near.x, merged, textured) - middle - 1.5 * foliage * contrast;
    float mass = clamp(height / (0.7 * e.flow.w + 0.002), -1.0, 1.0);

    // A contour is the crest of a slope that keeps its way and stands out from those nearby.
    float outer = min(e.lines, 1.0) * smoothstep(0.1, 0.7, distance(p, e.center) - e.size);
    float inner = smooth01(2.0 - 5.0 * distance(p, e.center));
    float faintest = (0.85 - 0.4 * inner + 0.7 * outer + 0.9 * foliage) * clutter + 0.003;
    float crest = min(e.slopes.z / (1.22 * e.flow.z + 1e-6), 1.3 * aligned / faintest);
    float contour = clamp(4.0 * (crest - 1.0), -1.0, 1.0);
    // It is ink between two papers and light between two inks. Where they meet, it is not needed.
    float within = (wide.x - middle) / (2.0 * e.flow.w + 0.004) - 3.0 * foliage;
    float light_line = min(contour, -2.0 * within);
    float dark_line = min(contour, 2.0 * within - 0.3);

    // Folds, fingers and eyes are a little darker than what is around them, and glints are lighter.
    float shallowest = (0.2 * e.survey.w + 0.008 * contrast) * (1.0 + outer) + 0.002;
    float relief = (near.x - wide.x) / shallowest * (0.4 + coherence);
    float glint = min(relief * coherence * (0.55 - foliage) - 1.0, 1.0);
    float level = max(min(mass, -min(max(dark_line, -relief - 1.0), 1.0)), max(light_line, glint));
    float drawn = (1.0 - foliage) * max(aligned - 0.5 * e.flow.z, 0.0) / contrast;
    return vec2(level, drawn);
}

// The sketch, smoothed along its contours as a brush would, with 1/2 where ink meets paper.
float leveling(Impact e, vec2 p) {
    // Where a contour has no clear way, the brush runs toward the centre.
    vec2 away = p - e.center;
    vec2 around = vec2(away.y * away.y - away.x * away.x, -2.0 * away.x * away.y);
    float pull = 0.2 * min(e.lines, 1.0) * e.flow.z / (dot(away, away) + 1e-9);
    vec2 slope = e.flow.xy + pull * around;
    // Halving the slope's doubled angle, and a quarter turn, give the way along the contour.
    float aligned = length(slope);
    vec2 along = slope.x < 0.0 ? vec2(aligned - slope.x, -slope.y) : vec2(-slope.y, aligned + slope.x);
    along *= 0.005 * inversesqrt(dot(along, along) + 1e-12);
    float sum = e.sketch.x + sketch(p - along).x + sketch(p + along).x;
    sum += 0.7 * (sketch(p - 2.0 * along).x + sketch(p + 2.0 * along).x);
    return in_255ths(0.5 + 0.2 * sum);
}

// The brightness around a pixel of pixel art. A lone sprite stands on paper.
float pixel_ground(Impact e) { return e.around.x + 0.8 * (1.0 - e.around.w); }

// The brightness below which a pixel of pixel art is ink: if it is dark, or on an edge's dark side.
float pixel_leveling(Impact e, vec2 p) {
    float least = mix(pixel_ground(e) - 0.2 * e.survey.y, e.survey.x, 0.3);
    least = max(least, mean(e.wide).x - 0.025);
    return in_255ths(least * least);
}

// How much room the drawing leaves for speed lines, which near the borders take it anyway. It is
// above 1/2 on paper, and below that on ink.
float room_at(Impact e, vec2 p, float drawn, float ground) {
    float taken = smoothstep(0.006, 0.016, drawn) * smooth01(3.8 - 4.0 * distance(p, e.center));
    return in_255ths(0.5 + 0.5 * (1.0 - taken) * clamp(4.0 * ground, -1.0, 1.0));
}

float spacing(Impact e, vec2 p) { return room_at(e, p, e.rough.y, e.rough.x); }

float pixel_spacing(Impact e, vec2 p) {
    float height = (pixel_ground(e) - e.survey.x) / e.survey.y + 0.67;
    return room_at(e, p, 0.09 * e.survey.w / e.survey.y, 3.0 * height);
}

// A wave from 0 to 1 and back.
float zigzag(float x) { return abs(2.0 * fract(x) - 1.0); }

// Goes from 0 to 1 round the centre, unevenly, so that lines come in bunches.
float turn_of(vec2 away, float deal) {
    float turn = 0.5 + atan(away.y, away.x + 1e-9) / TAU;
    return turn + 0.012 * (zigzag(13.0 * turn + 7.0 * deal) - zigzag(7.0 * deal));
}

// The turn, the distance from the centre, and half the way round at that distance, in pixels.
vec4 field(Impact e, vec2 p) {
    float radius = distance(p, e.center);
    return vec4(turn_of(p - e.center, e.deal), radius, radius * 0.5 * TAU * pixel.y, 0.0);
}

// Divides the turn into wedges. x is 0 along a wedge's middle and 1 at its sides. y and z are random.
// It uses integers since `fract` is slow with no GPU.
vec3 wedge(float turn, float count, float deal) {
    float place = (turn + 1.0) * count;
    int index = int(place);
    int mixed = (index + int(deal * 997.0)) * 40503 & 0xffff;
    int chance = (mixed >> 1) * (mixed >> 2) >> 6;
    return vec3(abs(2.0 * (place - float(index)) - 1.0), vec2(chance & 255, chance >> 8 & 255) / 255.0);
}

// How much of a pixel a needle covers, given its width as a share of its wedge's.
float needle(float width, vec3 wedge, float half_wedge) {
    float half_width = width * half_wedge, aside = wedge.x * half_wedge;
    if (NEAREST) return step(0.2, half_width) * step(aside, max(half_width, 0.5));
    return clamp(min(0.5 + 0.75 * (half_width - aside), 2.0 * half_width), 0.0, 1.0);
}

// How much of a pixel a star of four rays covers, with its rim and without. They taper from `girth`.
vec2 star(vec2 at, float reach, float girth) {
    float along = max(abs(at.x), abs(at.y)), aside = min(abs(at.x), abs(at.y)) * pixel.y;
    float left = max(1.0 - along * (1.0 / reach), 0.0), cubed = left * left * left;
    float outer = girth * pixel.y * left * (0.15 + 0.85 * cubed * cubed);
    if (NEAREST) return vec2(step(0.1, outer) * step(aside, max(outer, 0.5)));
    vec2 half_width = vec2(outer, 0.55 * outer - 0.02 * girth * pixel.y);
    return clamp(min(0.5 + half_width - aside, 2.0 * half_width), 0.0, 1.0);
}

// The paper with a light star on it, whose dark rim shows it on paper too. Pixel art has no room
// for a rim, so its star is fat, and in the other tone.
float with_burst(Impact e, vec2 away, float paper) {
    vec2 at = rotation_to(e.tilt) * away;
    vec2 between = vec2(at.x + at.y, at.x - at.y) * sqrt(0.5);
    float girth = (NEAREST ? 3.0 : 0.42) * e.burst, shorter = (NEAREST ? 0.75 : 0.42) * e.reach;
    vec2 rays = max(star(at, e.reach, girth), star(between, shorter, girth));
    return NEAREST ? abs(paper - rays.x) : max(paper * (1.0 - rays.x), rays.y);
}

vec4 paint(Impact e, vec2 p, vec4 under, vec4 polar) {
    float turn = polar.x, radius = polar.y;
    vec3 fine = wedge(turn, e.fine, e.deal), bold = wedge(turn, e.bold, e.deal);
    float room = abs(2.0 * e.room - 1.0);
    float paper = clamp(0.5 + (e.level - 0.5) * max(pixel.y / 110.0, 4.0), 0.0, 1.0);
    if (NEAREST) paper = step(e.level, luma(under));

    // Speed lines are needles that point at the centre, in the tone that their ground is not.
    float past = radius - e.size, weight = e.lines * room;
    float thin = min((past - 0.45 * fine.y * fine.y) * 0.9, 0.42) * step(fine.z, 0.7) * weight;
    float thick = min((past - 0.35 * bold.y) * bold.z * bold.z * 1.7, 0.8) * weight;
    vec2 half_wedges = polar.z * (1.0 / vec2(e.fine, e.bold));
    float lines = max(needle(thin, fine, half_wedges.x), needle(thick, bold, half_wedges.y));
    paper = mix(paper, step(e.room, 0.5), lines);

    // It would hide a sprite's face, so on pixel art it goes behind.
    bool is_hidden = e.interior || e.burst <= 0.0 || (NEAREST && room < 0.02);
    if (!is_hidden) paper = with_burst(e, p - e.center, paper);
    if (e.grey && CHROMA) paper = 0.0;  // both tones have the same chroma
    vec4 drawn = mix(e.dark, e.light, NEAREST ? step(0.5, paper) : paper);
    return tinted(under, drawn.rgb, drawn.a);
}
