// `box` is a patch's middle and half its size.
bool is_in(vec4 box, vec2 p) { return all(lessThan(abs(p - box.xy), box.zw)); }

// A patch slides, and each of its rows a little more or less, by whole pixels.
Warp torn(Glitch e, vec2 p) {
    float chance = random4(vec2(0.0, floor((p.y - e.box.y + e.box.w) / e.row)), e.offset).x;
    float across = round(e.shift.x * (1.0 - e.jitter * chance) * pixel.y) * pixel.x;
    return moved(is_in(e.box, p) ? vec2(across, e.shift.y) : vec2(0.0));
}

// Runs of blocks lose a channel or have two exchanged, as in a damaged stream.
vec4 miscolored(Glitch e, vec2 p, vec4 under) {
    vec2 from_corner = p - e.box.xy + e.box.zw;
    float row = floor(from_corner.y / (2.0 * e.row));
    vec4 of_row = random4(vec2(1.0, row), e.offset);
    vec4 chance = random4(vec2(floor(from_corner.x / (0.03 + 0.2 * of_row.x) + of_row.y), row), e.offset);
    vec3 color = under.rgb;
    vec3 magenta = vec3(0.25 + 0.75 * color.r, 0.35 * color.g, 0.3 + 0.7 * color.b);
    vec3 green = vec3(0.3 * color.r, 0.25 + 0.75 * color.g, 0.12 + 0.7 * color.b);
    vec3 wrong = chance.y < 0.35 ? magenta : chance.y < 0.7 ? green : color.bgr * 0.55;
    // Each small block has lost some of its levels too.
    wrong *= 0.6 + 0.5 * random4(floor(from_corner / (e.row * vec2(2.0, 1.0))), e.offset).x;
    return vec4(is_in(e.box, p) && chance.x < 0.45 ? min(wrong, BRIGHTEST) : color, under.a);
}
