vec4 paint(Flash e, vec2 p, vec4 under) {
    return tinted(under, e.color.rgb, e.color.a * e.strength);
}
