// A larger copy of the map, which overtakes it, bends it and gathers it into plumes.
vec2 current_at(Distort e, vec2 at) {
    return textureLod(map, at * e.current_repeats - e.current_slid, 0.0).xy;
}

// From 0 in the calm between plumes to 1 within them.
float plume_of(vec2 current) { return smooth01(0.45 + 4.5 * current.x); }

// The map holds alpha * (0.5 - R, G - 0.5).
vec2 push_at(Distort e, vec2 at) {
    if (e.churn <= 0.0) return textureLod(map, at - e.slid, 0.0).xy;
    vec2 current = e.churn * current_at(e, at);
    vec2 fine = textureLod(map, at - e.slid + vec2(0.16, 0.25) * current.yx, 0.0).xy;
    // Turned sideways, its pushes are eddies, which ruffle edges and do not magnify as glass does.
    vec2 eddies = mix(fine, vec2(1.25 * fine.y, -0.75 * fine.x), e.churn);
    return eddies * mix(1.0, 0.3 + 1.3 * plume_of(current), e.churn) + 0.5 * current.yx;
}

mat2 turn_of(Distort e) { return e.turned ? rotation_to(e.turn) : mat2(1.0); }

// A point's place on the map, from -0.5 to 0.5 each way.
vec2 on_map(Distort e, vec2 p) { return ((p - e.center) * turn_of(e)) * e.per_extent; }

// How much of the map shows there.
float map_cover(Distort e, vec2 within) {
    if (e.fades_out) return smooth01((0.5 - length(within)) * 5.0);
    return e.sprite && max(abs(within.x), abs(within.y)) > 0.5 ? 0.0 : 1.0;
}

Warp pushed(Distort e, vec2 push) {
    return Warp(e.strength * push, e.aberration, e.light * (push.x + push.y));
}

Warp warp(Distort e, vec2 p) {
    vec2 within = on_map(e, p);
    vec2 push = push_at(e, (within + 0.5) * e.tile);
    if (e.flip_y) push.y = -push.y;
    return pushed(e, turn_of(e) * push * map_cover(e, within));
}

// Heat as 16-bit games draw it: each row slides sideways by whole pixels, in gusts that rise.
Warp slide_rows(Distort e, vec2 p) {
    float waves = (floor(p.y * pixel.y) + 0.5) * pixel.x / e.wavelength;
    float swell = smooth01(0.62 + 0.7 * sin(TAU * (0.37 * waves - e.gust_slid)));
    float push = 0.5 * swell * sin(TAU * (waves - e.wave_slid)) * map_cover(e, on_map(e, p));
    Warp slid = pushed(e, vec2(push, 0.0));
    slid.offset = round(slid.offset * pixel.y) * pixel.x;
    return slid;
}

// Where the air blurs the picture: in the thick of each plume.
float haze(Distort e, vec2 p) {
    vec2 within = on_map(e, p);
    float plume = plume_of(current_at(e, (within + 0.5) * e.tile));
    return smooth01(1.4 * plume - 0.3) * map_cover(e, within);
}
