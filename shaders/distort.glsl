// The map holds alpha * (0.5 - R, G - 0.5).
Warp warp(Distort e, vec2 p) {
    mat2 turn = e.turned ? mat2(e.turn.x, e.turn.y, -e.turn.y, e.turn.x) : mat2(1.0);
    vec2 within = ((p - e.center) * turn) * e.per_extent;
    vec2 push = textureLod(map, (within + 0.5) * e.tile - e.slid, 0.0).xy;
    if (e.flip_y) push.y = -push.y;
    if (e.fades_out) push *= smooth01((0.5 - length(within)) * 5.0);
    else if (e.sprite && max(abs(within.x), abs(within.y)) > 0.5) push = vec2(0.0);
    push = turn * push;
    return Warp(e.strength * push, e.aberration, e.light * (push.x + push.y));
}
