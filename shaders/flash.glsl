// Exposure multiplies the darks by 1 + boost and burns out the rest, as film does. A pixel follows
// that curve's tangent at its own luma, and so pales toward the colour as it burns.
vec4 paint(Flash e, vec2 p, vec4 under) {
    float level = clamp(luma(under), 0.0, 0.999);
    float unburnt = pow(1.0 - level, e.boost);
    float slope = (1.0 + e.boost) * unburnt;
    float above_white = max(luma(under) - level, 0.0);
    float curve = 1.0 - unburnt * (1.0 - level) + above_white;
    vec3 exposed = slope * under.rgb + (curve - slope * (level + above_white)) * e.color.rgb;
    return tinted(vec4(e.boost > 0.0 ? exposed : under.rgb, under.a), e.color.rgb, e.veil);
}
