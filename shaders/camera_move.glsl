// The warp of zoom and of shake, whose offsets are a linear function of position.
Warp warp(CameraMove e, vec2 p) {
    return moved(mat2(e.linear) * p + e.shift);
}
