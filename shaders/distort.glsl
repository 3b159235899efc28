// The map holds alpha * (0.5 - R, G - 0.5).
vec2 push_at(Distort e, vec2 at) {
    if (e.churn <= 0.0) return textureLod(map, at - e.slid, 0.0).xy;
    // A larger copy of the map overtakes it, bends it and gathers it into gusts.
    vec2 current = e.churn * textureLod(map, at * e.current_repeats - e.current_slid, 0.0).xy;
    vec2 fine = textureLod(map, at - e.slid + vec2(0.16, 0.25) * current.yx, 0.0).xy;
    // Turned sideways, its pushes are eddies, which ruffle edges and do not magnify as glass does.
    vec2 eddies = mix(fine, vec2(1.25 * fine.y, -0.75 * fine.x), e.churn);
    return eddies * clamp(1.0 + 3.5 * current.x, 0.25, 1.7) + 0.35 * current.yx;
}

Warp warp(Distort e, vec2 p) {
    mat2 turn = e.turned ? mat2(e.turn.x, e.turn.y, -e.turn.y, e.turn.x) : mat2(1.0);
    vec2 within = ((p - e.center) * turn) * e.per_extent;
    vec2 push = push_at(e, (within + 0.5) * e.tile);
    if (e.flip_y) push.y = -push.y;
    if (e.fades_out) push *= smooth01((0.5 - length(within)) * 5.0);
    else if (e.sprite && max(abs(within.x), abs(within.y)) > 0.5) push = vec2(0.0);
    push = turn * push;
    return Warp(e.strength * push, e.aberration, e.light * (push.x + push.y));
}
