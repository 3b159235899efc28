Warp warp(Shake e, vec2 p) {
    vec4 swings = sin(TAU * e.phases);
    return moved(e.strength * (0.7 * swings.xz + 0.3 * swings.yw));
}
