// Warmth trades blue light for red, and keeps a grey as bright as it was.
vec3 white_balance(float temperature) {
    vec3 gains = exp2(temperature * vec3(0.55, 0.0, -0.75));
    return gains / dot(gains, LUMA);
}

// An S-curve whose slope at a half is `contrast`. Black and white stay, so nothing is clipped.
vec3 contrasted(vec3 color, float contrast) {
    vec3 log_odds = log2(max(1.0 - color, 1e-18) / max(color, 1e-18));
    vec3 odds = exp2(clamp(contrast * log_odds, -60.0, 60.0));
    return 1.0 / (1.0 + odds) + max(color - 1.0, 0.0);
}

// Deeper contrast and softer highlights, with teal shadows and warm lights. Greens and blues turn
// toward teal, and greens fade, so that skin is the warmest and strongest colour left.
vec3 film_look(vec3 color) {
    const vec3 ORANGE = vec3(0.62, -0.11, -0.74), TEAL = vec3(-0.7, 0.17, 0.38);
    vec3 inside = clamp(color, 0.0, 1.0), squared = inside * inside;
    color += (0.25 + 0.3 * inside) * (smoothstep(0.0, 1.0, inside) - inside) - 0.06 * pow(dot(squared, LUMA), 2.0);
    float level = min(dot(color, LUMA), 1.0), dark = 1.0 - level;
    vec3 tint = color - dot(color, LUMA);
    float green = max(color.g - max(color.b, 1.6 * color.r - 0.6 * color.g), 0.0);
    float blue = max(color.b - color.g, 0.0), orange = max(min(color.r - color.g, color.g - color.b), 0.0);
    float muted = 1.0 - min(0.9 * length(tint), 0.6);  // a flat, pure colour turns less
    green *= muted;
    blue *= muted;
    color += green * (0.1 * TEAL - 0.3 * ORANGE) + blue * vec3(-0.2, 0.09, -0.26) + 0.45 * orange * ORANGE;
    color += level * dark * (0.42 * level * level * ORANGE + 0.42 * dark * dark * TEAL) - 0.12 * tint;
    return color + dark * dark * vec3(0.006, 0.015, 0.03);
}

vec3 corrected(Grade e, vec3 color) {
    if (!e.corrects) return color;
    if (e.changes_light) {
        color = light_to_srgb(to_light(color) * exp2(e.exposure) * white_balance(e.temperature));
    } else {
        color = to_srgb_curve(color);
    }
    color = clamp(color, 0.0, BRIGHTEST > 1.0 ? 1e30 : 1.0);
    if (e.contrast != 1.0) color = contrasted(color, e.contrast);
    color = mix(vec3(dot(color, LUMA)), color, e.saturation);
    if (e.look != 0.0) color = mix(color, film_look(color), e.look);
    return clamp(from_srgb_curve(color), 0.0, BRIGHTEST);
}

vec4 graded(Grade e, vec2 p, vec4 under) { return vec4(corrected(e, under.rgb), under.a); }

// A line of the file. They are folded into rows of 4096.
vec3 entry(float index) {
    int whole = int(index);
    return texelFetch(entries, ivec2(whole & 4095, whole >> 12), 0).rgb;
}

// Where a colour lies among a table's nodes, along each axis.
vec3 place_in(vec3 color, vec3 low, vec3 high, float size) {
    return clamp((color - low) / (high - low), 0.0, 1.0) * (size - 1.0);
}

vec3 through_curve(Grade e, vec3 color) {
    vec3 place = place_in(color, e.curve_low, e.curve_high, e.curve_size);
    vec3 node = min(floor(place), e.curve_size - 2.0);
    vec3 below = vec3(entry(node.r).r, entry(node.g).g, entry(node.b).b);
    vec3 above = vec3(entry(node.r + 1.0).r, entry(node.g + 1.0).g, entry(node.b + 1.0).b);
    return mix(below, above, place - node);
}

// Tetrahedral interpolation walks from a cell's first corner to its last, the longest axis first.
vec3 through_cube(Grade e, vec3 color) {
    vec3 place = place_in(color, e.cube_low, e.cube_high, e.cube_size);
    vec3 node = min(floor(place), e.cube_size - 2.0), part = place - node;
    vec3 stride = vec3(1.0, e.cube_size, e.cube_size * e.cube_size);
    float most = max(part.r, max(part.g, part.b)), least = min(part.r, min(part.g, part.b));
    float middle = part.r + part.g + part.b - most - least;
    float longest = part.r == most ? stride.r : part.g == most ? stride.g : stride.b;
    float shortest = part.b == least ? stride.b : part.g == least ? stride.g : stride.r;
    float first = e.cube_start + dot(node, stride), last = first + stride.r + stride.g + stride.b;
    return (1.0 - most) * entry(first) + (most - middle) * entry(first + longest)
        + (middle - least) * entry(last - shortest) + least * entry(last);
}

// A LUT takes the signal as the file stores it, in which 1 is the peak and not reference white.
vec4 through_lut(Grade e, vec2 p, vec4 under) {
    vec3 signal = clamp(corrected(e, under.rgb), 0.0, BRIGHTEST) * WHITE_SIGNAL;
    if (e.has_curve) signal = through_curve(e, signal);
    if (e.has_cube) signal = through_cube(e, signal);
    return vec4(clamp(signal / WHITE_SIGNAL, 0.0, BRIGHTEST), under.a);
}
