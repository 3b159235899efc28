// A drop is found as the place within it, whose edge is 1 from its middle.

// The steps of the specks' light to each side of 0. A buffer of whole 255ths is read fastest.
const float LEVELS = 127.0;

vec4 chances(Rain e, vec2 cell) { return random4(cell, e.offset); }

// A wave from -1 to 1.
float wave(float x) {
    float saw = 2.0 * fract(x) - 1.0;
    return 4.0 * saw * (1.0 - abs(saw));
}

// No drop is quite round: it sags, and snags on the glass.
vec2 misshapen(vec2 place, vec4 chance, float amount) {
    vec2 near = clamp(place, -1.5, 1.5), bend = amount * (fract(chance.xy * 16.0) - vec2(0.5, 0.25));
    float across = place.x * (1.0 - 0.3 * bend.y * near.y) + 0.45 * bend.x * (near.y * near.y - 0.5);
    return vec2(across, place.y * (1.0 - 0.3 * bend.y) + 0.5 * bend.x * near.x);
}

// What a drop does to the light. x darkens its rim, and y is its glints.
vec2 shading(vec2 place) {
    float outward = min(dot(place, place), 1.0);
    outward *= outward;
    vec2 from_glint = place - vec2(-0.3, -0.42);
    float glint = max(1.5 - 36.0 * dot(from_glint, from_glint), 0.0);
    float crescent = max(place.y + 0.3 * place.x - 0.3, 0.0) * (1.0 - outward);
    return vec2(outward * (0.54 - 0.4 * place.y), glint + 0.8 * crescent);
}

// One layer of specks, with at most one in each cell of a turned grid: its light, and its coverage.
vec2 specks_in(Rain e, vec2 p, float cell_size, vec2 heading, float share) {
    mat2 turn = rotation_to(heading);
    float side = cell_size * e.size;
    vec2 at = turn * p / side;
    vec4 chance = chances(e, floor(at));
    float radius = 0.085 + 0.13 * chance.z * chance.z;
    vec2 away = (fract(at) - 0.5 - (chance.xy - 0.5) * (1.0 - 2.8 * radius)) * turn;
    vec2 place = misshapen(away / radius, chance, 0.9);
    vec2 light = shading(0.9 * place / max(length(place), 1.0));
    float in_pixels = radius * side * pixel.y;
    float shown = cover((1.0 - length(place)) * radius * side) * min(in_pixels * in_pixels, 1.0);
    float lit = 0.5 * e.shine * min(light.y, 1.2) + 0.3 * clamp(place.y, -1.0, 1.0) - 0.85 * light.x;
    return vec2(lit, shown * step(chance.w, share * e.density));
}

// Drops too small to show a picture. Above the middle level they brighten the glass.
float spray(Rain e, vec2 p) {
    vec2 small = specks_in(e, p, 0.24, vec2(0.8, 0.6), 0.9);
    vec2 middling = specks_in(e, p, 0.42, vec2(0.28, 0.96), 1.0);
    vec2 large = specks_in(e, p, 0.75, vec2(-0.6, 0.8), 1.0);
    float light = mix(mix(small.x * small.y, middling.x, middling.y), large.x, large.y);
    if (e.pixel_art) light = 0.0;  // they would be stray pixels
    return round(LEVELS * (1.0 + clamp(light, -1.0, 1.0))) / 255.0;
}

// A drop's place, and the distance outside its edge. One too small to see is far away.
vec3 drop_of(Rain e, vec2 place, float radius) {
    float least = e.pixel_art ? 1.9 * pixel.x : 0.03 * e.size;
    return radius > least ? vec3(place, (length(place) - 1.0) * radius) : vec3(9.0);
}

vec3 nearer(vec3 one, vec3 other) { return other.z < one.z ? other : one; }

// The drop that rests in this cell of a grid. It lands at once, and dries slowly or is wiped away.
vec3 resting(Rain e, vec2 p, float wiped) {
    vec2 at = p / (2.0 * e.size);
    at.y += 0.382 * floor(at.x);
    vec4 chance = chances(e, floor(at));
    float age = fract(29.0 * chance.w) < e.turnover ? fract(e.landing + 13.0 * chance.w) : 0.5;
    float grown = min(min(age * 300.0, (1.0 - age) * 3.0), (1.2 * e.amount - chance.w) * 20.0);
    float radius = (e.pixel_art ? 0.1 : 0.07) + 0.11 * chance.z * chance.z;
    vec2 away = fract(at) - 0.5 - (chance.xy - 0.5) * (0.84 - 2.4 * radius);
    radius *= clamp(min(grown, 1.0 - wiped * (1.3 + chance.x)), 1e-3, 1.0);
    return drop_of(e, misshapen(away / radius, chance, e.pixel_art ? 0.0 : 1.0), radius * 2.0 * e.size);
}

// A sliding drop, from the way to its middle, its radius, and how far its tail is drawn out.
vec3 runner(Rain e, vec2 p, vec4 head) {
    vec2 at = p / e.size;
    vec2 snags = vec2(wave(0.83 * at.y + 0.37 * at.x), wave(0.71 * at.x - 0.29 * at.y));
    vec2 place = head.xy / head.z + 0.075 * snags;
    float tail = max(-place.y, 0.0) / head.w;
    place.x *= 1.0 + 0.85 * smooth01(1.1 * tail) * (head.w - 1.0);
    return drop_of(e, vec2(place.x, place.y < 0.0 ? -tail : place.y), head.z);
}

// A trail breaks up into beads. It comes as the way from its head, their size, and their seed.
vec3 bead(Rain e, vec2 p, vec4 trail) {
    float spacing = 1.5 * e.size, number = floor(p.y / spacing + trail.w);
    vec4 chance = chances(e, vec2(number, floor(trail.w)));
    float below = p.y - (number - trail.w + 0.36 + 0.28 * chance.x) * spacing;
    float left_behind = smooth01((below - trail.y) / e.size - 1.3);
    float radius = trail.z * left_behind * step(0.33, chance.y) * (0.22 + 0.3 * chance.z) + 1e-9;
    return drop_of(e, misshapen(vec2(trail.x, 0.8 * below) / radius, chance, 0.6), radius);
}

// Glass is uneven, so drops wander from their lanes. This is how far, in their own widths.
float wander(vec2 at) {
    float broad = wave(0.067 * at.y + 1.3 * wave(0.011 * at.x));
    float tight = wave(0.24 * at.y + 0.07 * at.x) * wave(0.047 * at.y - 0.06 * at.x);
    return 0.27 * broad + 0.2 * tight;
}

// The nearest drop, and how clear a trail has wiped the glass. These are smooth, so a small
// buffer of them is enough to draw crisp edges from.
vec4 surface(Rain e, vec2 p) {
    vec2 at = p / e.size, bent = vec2(p.x + e.size * wander(at + e.offset), p.y);
    vec4 head = vec4(1e3, 1e3, 1.0, 1.0), trail = vec4(1e3, 0.0, 0.0, 0.0);
    float nearest = 1e6, inside_trail = -1.0;
    for (int i = 0; i < e.heads.length(); i++) {
        vec4 its_head = e.heads[i], its_trail = e.trails[i];
        vec2 away = vec2(bent.x - its_head.x - its_trail.y * p.y, p.y - its_head.y);
        float squared = dot(away, away);
        head = squared < nearest ? vec4(away, its_head.zw) : head;
        nearest = min(nearest, squared);

        // The mist creeps back, so a trail is narrower the older it is.
        float past_ends = max(max(away.y, 0.3 * (its_trail.x + e.size - p.y)), 0.0);
        float width = its_trail.w * max(1.0 + 0.4 * away.y, 0.0);
        float inside = width - abs(away.x) - past_ends - 0.1 * e.size;
        float beading = its_trail.w * clamp((p.y - its_trail.x) / e.size - 0.5, 0.0, 1.0);
        trail = inside > inside_trail ? vec4(away, beading, its_trail.z) : trail;
        inside_trail = max(inside_trail, inside);
    }
    float ragged = 0.06 * wave(0.55 * at.y + trail.w) * wave(0.21 * at.y + 0.9 * at.x);
    float wiped = clamp(0.42 + 2.4 * (inside_trail / e.size + ragged), 0.0, 1.0);
    vec3 drop = nearer(nearer(runner(e, p, head), bead(e, bent, trail)), resting(e, p, wiped));
    return vec4(clamp(drop.xy, -30.0, 30.0), min(drop.z, 0.1), wiped);
}

// Above a half wherever there may be a part of a drop.
float wetness(Rain e, vec2 p) { return e.pixel_art ? 1.0 : clamp(0.53 - 0.2 * e.water.z / e.texel, 0.0, 1.0); }

// How clear a trail has wiped the glass.
float trails(Rain e, vec2 p) { return clamp(2.2 * e.water.w - 0.6, 0.0, 1.0); }

// The picture in premultiplied alpha, which is never quite 0.
vec4 visible(Rain e, vec2 p, vec4 under) { return vec4(under.rgb, 1.0) * (under.a + 1e-4); }

// The picture through the mist.
vec4 misted(Rain e, vec2 p) {
    vec3 mist = mix(e.blurred.rgb / e.blurred.a, vec3(0.66, 0.7, 0.74), (0.12 + 0.25 * e.fog) * e.fog);
    // One bank of a trail is in shade, and the other in light.
    float bank = water(p + vec2(0.8 * e.texel, 0.0)).w - e.water.w;
    mist = mist * (1.0 - 0.5 * bank) + 0.3 * e.shine * max(-bank, 0.0) * max(1.0 - mist, 0.0);
    return vec4(min(mist * (1.0 - 0.2 * e.water.w), BRIGHTEST), 1.0);
}

vec4 field(Rain e, vec2 p) { return water(p); }

// Water brightens what it shows, but not past the brightest that video may be.
vec4 limited(vec3 color, vec4 under) { return vec4(min(color, max(under.rgb, BRIGHTEST)), under.a); }

vec4 specked(Rain e, vec2 p, vec4 under) {
    float specks = e.specks * (255.0 / LEVELS) - 1.0, level = luma(under);
    float lit = mix(level * (1.0 + 0.8 * specks), 1.0, 0.45 * max(specks, 0.0));
    return limited(under.rgb + neutral(lit - level), under);
}

// In pixel art a drop has a rim one pixel wide, a pale fill and one flat highlight, and a trail is
// a flat streak.
vec3 flat_drop(Rain e, vec3 under, vec4 drop) {
    if (drop.z >= 0.0) return mix(under, e.white.rgb, 0.22 * step(0.93, drop.w));
    float radius = drop.z / min(length(drop.xy) - 1.0, -1e-3);
    vec2 from_glint = abs(drop.xy + 0.25) * radius * pixel.y;
    bool is_glint = max(from_glint.x, from_glint.y) <= max(0.55, 0.2 * radius * pixel.y);
    if (drop.z >= -pixel.x) return drop.y > 0.35 ? mix(under, e.white.rgb, 0.6) : mix(under, e.rim.rgb, 0.55);
    return mix(under, e.white.rgb, is_glint ? min(2.0 * e.shine, 1.0) : 0.25);
}

vec4 drops(Rain e, vec2 p, vec4 under, vec4 drop) {
    if (e.pixel_art) return limited(flat_drop(e, under.rgb, drop), under);
    vec2 place = clamp(drop.xy, -1.5, 1.5);
    float outward = min(dot(place, place), 2.0);
    // Between two drops the place passes through 0 too, so the distance from an edge has its say.
    float shown = cover(min((1.0 - outward) * 0.11 * e.size, 0.1 * e.texel - drop.z));
    shown *= float(e.wet > 0.5);  // which lets dry glass be skipped

    // A drop is a wide lens, which shows the scene upside down.
    vec4 seen = scene(p - place * (0.2 + 0.2 * outward));
    vec2 light = shading(place);
    vec3 color = from_rgb(seen).rgb;
    if (SEE_THROUGH) color += under.rgb * (1.0 - seen.a);
    color *= 1.08 * (1.0 - light.x);
    color = mix(color, e.white.rgb, min(e.shine * light.y, 1.0));
    return limited(mix(under.rgb, color, shown), under);
}
