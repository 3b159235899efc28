const vec2 TO_LAMP = vec2(-0.6, -0.8);
// The steps of light to each side of 0. A buffer of whole 255ths is read fastest.
const float LEVELS = 127.0;

// The pattern lies in the unit disc.
vec2 in_pattern(Crack e, vec2 p) { return (p - e.center) / e.size; }

// Filtering would give the border of two shards a tilt that neither has.
vec2 tilt_at(sampler2D tilts, vec2 at) {
    vec2 side = vec2(textureSize(tilts, 0));
    vec2 texel = clamp((0.5 + 0.5 * at) * side, vec2(0.0), side - 1.0);
    return 2.0 * texelFetch(tilts, ivec2(texel), 0).xy - 1.0;
}

// 1 where the cracks have got to. They run ahead in some directions.
float reached(Crack e, vec2 at) {
    if (!e.spreading) return 1.0;
    float radius = length(at);
    vec2 way = at / max(radius, 1e-6);
    float lag = abs(2.0 * fract(1.7 * way.x + 2.3 * way.y * way.y + way.y) - 1.0);
    return smooth01((e.front * (1.0 - 0.6 * lag * (1.0 - e.front)) - radius) * 25.0);
}

// Shards are knocked farthest askew near the middle.
float looseness(Crack e, vec2 at) { return smooth01(2.4 - 2.4 * length(at) / e.loose); }

Warp warp(Crack e, vec2 p) {
    vec2 at = in_pattern(e, p);
    return moved(e.shift * reached(e, at) * looseness(e, at) * tilt_at(shards, at));
}

float line_at(Crack e, vec2 p) {
    vec2 at = 0.5 + 0.5 * in_pattern(e, p), side = vec2(textureSize(lines, 0));
    if (e.pixel_art) at = (floor(at * side + 0.01) + 0.5) / side;
    // A line that ends on the pattern's border would be smeared on past it.
    return textureLod(lines, at, 0.0).r * step(distance(at, vec2(0.5)), 0.5);
}

// Above its middle level the glass catches light, and below that it loses some of the picture's.
float lighting(Crack e, vec2 p) {
    vec2 at = in_pattern(e, p);
    float line = line_at(e, p);
    vec2 to_caster = TO_LAMP * max(0.002 * e.size * e.boldness, thinnest());
    float shadow = min(1.3 * line_at(e, p + to_caster), 1.0);
    // In pixel art only the bright stretch of a line has a shadow, so it seems to thin out.
    if (e.pixel_art) shadow = 0.6 * step(0.8, line_at(e, p - vec2(0.0, pixel.x)));

    // Each shard mirrors another part of one broad, soft light. In pixel art it is one flat tone.
    vec2 tilt = tilt_at(shards, at);
    float sweep = e.pixel_art ? 0.0 : 5.0 * dot(at, TO_LAMP);
    float band = sin(sweep + 4.0 * tilt.x + 2.0 * tilt.y);
    float loose = e.pixel_art ? 1.0 : smooth01(1.7 - 2.17 * length(at));
    float mirrored = 0.24 * band * band * band;
    float sheen = e.shine * loose * (0.4 + 0.6 * loose) * mirrored;
    float powder = e.pixel_art ? 0.0 : 0.55 * exp(-dot(at, at) * 190.0);

    float light = mix(sheen + powder, -0.75, shadow);
    light = mix(light, 1.0, e.pixel_art ? 0.9 * line : min(1.2 * line, 1.0));
    float dither = e.pixel_art ? 0.5 : fract(dot(floor(p * pixel.y), vec2(0.7548777, 0.5698403)));
    return floor(LEVELS * (1.0 + light) + 0.1 + 0.8 * dither) / 255.0;
}

// Where two shards show different things, and their border would be jagged.
float jaggedness(Crack e, vec2 p) {
    vec2 at = in_pattern(e, p);
    float seam = textureLod(seams, 0.5 + 0.5 * at, 0.0).r;
    return in_255ths(min(1.6 * seam, 1.0) * min(4.0 * looseness(e, at), 1.0));
}

vec4 paint(Crack e, vec2 p, vec4 under) {
    float light = (e.light * (255.0 / LEVELS) - 1.0) * reached(e, in_pattern(e, p));
    // The gap around 0 keeps whole glass exact, however the buffer is rounded.
    under.rgb *= min(1.001 + light, 1.0);
    return tinted(under, e.color.rgb, e.color.a * max(light - 0.001, 0.0));
}
