Warp warp(Zoom e, vec2 p) {
    return moved((e.center - p) * (e.amount / (1.0 + e.amount)));
}
