// `box` is a patch's left, top, width and height.
bool is_in(vec4 box, vec2 p) { return all(lessThan(abs(p - box.xy - 0.5 * box.zw), 0.5 * box.zw)); }

// Some of a patch's blocks slide, each a little more or less, by whole pixels.
Warp torn(Glitch e, vec2 p) {
    vec4 chance = random4(floor((p - e.box.xy) / e.block), e.offset);
    float across = round(e.shift.x * (1.0 - e.jitter * chance.x) * pixel.y) * pixel.x;
    return moved(is_in(e.box, p) && chance.y < e.share ? vec2(across, e.shift.y) : vec2(0.0));
}

// Runs of blocks lose a channel or have two exchanged, as in a damaged stream.
vec4 miscolored(Glitch e, vec2 p, vec4 under) {
    vec2 block = floor((p - e.box.xy) / e.block);
    vec4 of_row = random4(vec2(-1.0, block.y), e.offset);
    vec4 chance = random4(vec2(floor(block.x / (3.0 + 14.0 * of_row.x) + of_row.y), block.y), e.offset);
    vec3 color = under.rgb;
    vec3 magenta = vec3(0.25 + 0.75 * color.r, 0.35 * color.g, 0.3 + 0.7 * color.b);
    vec3 green = vec3(0.3 * color.r, 0.25 + 0.75 * color.g, 0.12 + 0.7 * color.b);
    vec3 wrong = chance.y < 0.35 ? magenta : chance.y < 0.7 ? green : color.bgr * 0.55;
    wrong *= 0.6 + 0.4 * random4(block, e.offset).z;
    return vec4(is_in(e.box, p) && chance.x < e.share ? wrong : color, under.a);
}
