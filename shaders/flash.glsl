// Exposure multiplies the darks by 1 + boost, and bends over so that white stays white. A pixel
// follows that curve's tangent at its own luma, and so pales toward the colour as it burns.
vec4 paint(Flash e, vec2 p, vec4 under) {
    float level = clamp(luma(under), 0.0, 1.0);
    float bend = 1.0 / (1.0 + e.boost * level);
    float slope = (1.0 + e.boost) * bend * bend;
    vec3 exposed = slope * (under.rgb + e.boost * level * level * e.color.rgb);
    return tinted(vec4(e.boost > 0.0 ? exposed : under.rgb, under.a), e.color.rgb, e.veil);
}
