// The paints that put the result of a filter, or of a dialect's shader, on the picture.

vec4 replace(Composite e, vec2 p, vec4 under) {
    vec4 color = image(p);
    return color.a > 0.0 ? vec4(color.rgb / color.a, color.a) : vec4(under.rgb, 0.0);
}

vec4 replace_partly(Composite e, vec2 p, vec4 under) {
    return blend(under, replace(e, p, under), weight(p).r);
}

// Less is added the nearer a channel is to its brightest, so highlights keep their detail.
// Light that falls beside a sprite makes it less transparent there.
vec4 add_light(Composite e, vec2 p, vec4 under) {
    vec3 light = min(e.gain * image(p).rgb, BRIGHTEST);
    float alpha = mix(under.a, 1.0, min(max(light.r, max(light.g, light.b)), 1.0));
    if (alpha <= 0.0) return under;
    vec3 shown = under.rgb * under.a;
    return vec4((shown + light * clamp(1.0 - shown / BRIGHTEST, 0.0, 1.0)) / alpha, alpha);
}

vec4 mixed(Composite e, vec2 p, vec4 under) { return tinted(under, image(p).rgb, e.amount); }

vec4 mixed_partly(Composite e, vec2 p, vec4 under) {
    return tinted(under, image(p).rgb, e.amount * weight(p).r);
}

// Red from one side and blue from the other, with alpha premultiplied.
vec4 split_colors(Composite e, vec2 p, vec4 under) {
    vec2 move = mat2(e.linear) * p + e.shift;
    vec4 red = source(p - move), blue = source(p + move);
    float alpha = max(under.a, max(red.a, blue.a));
    if (alpha <= 0.0) return under;
    return vec4(vec3(red.r * red.a, under.g * under.a, blue.b * blue.a) / alpha, alpha);
}

vec4 replace_changed(Composite e, vec2 p, vec4 under) {
    return e.changed > 0.25 ? e.image : under;
}

// Marks where an effect shows, on the matte of a layer.
vec4 fill(Composite e, vec2 p, vec4 under) { return vec4(1.0); }
