uniform sampler2D other;

vec4 nothing(ivec2 at) { return vec4(0.0); }
vec4 united(ivec2 at) { return max(fetch(image, at), fetch(other, at)); }

uniform vec4 shapes[100];  // each centre, and half its extent. An ellipse's width is negative.
uniform int count;
uniform vec4 grid;  // the step and origin of the pixels
uniform float feather;
uniform bool swap, crisp, invert;

float covered(float inside, float step_size) {
    if (crisp) return float(inside > 0.0);
    return smoothstep(-0.5, 0.5, inside / max(feather, abs(step_size)));
}

vec4 with_shapes(ivec2 at) {
    vec2 p = (vec2(at) + 0.5) * grid.xy + grid.zw;
    float total = fetch(image, at).r;
    for (int i = 0; i < count; i++) {
        vec4 shape = swap ? shapes[i].yxwz : shapes[i];
        vec2 away = abs(p - shape.xy) + 1e-9, half_size = abs(shape.zw);
        if (any(greaterThan(away, half_size + 0.5 * feather + abs(grid.xy)))) continue;
        if (shapes[i].z < 0.0) {  // the distance to an ellipse, to first order
            float radius = length(away / half_size);
            float inside = (1.0 - radius) * radius / length(away / (half_size * half_size));
            total = max(total, covered(inside, grid.y));
        } else {
            vec2 inside = half_size - away;
            total = max(total, covered(inside.x, grid.x) * covered(inside.y, grid.y));
        }
    }
    return vec4(invert ? 1.0 - total : total);
}

uniform ivec2 block;
uniform float noise;

// A chroma sample is as protected as the most protected of its pixels.
vec4 protected_blocks(ivec2 at) {
    float most = 0.0;
    for (int y = 0; y < block.y; y++) {
        for (int x = 0; x < block.x; x++) most = max(most, fetch(image, at * block + ivec2(x, y)).r);
    }
    return vec4((most - noise) / (1.0 - 2.0 * noise));
}

uniform sampler2D protection, donors, before, after;

// A mirror image of the surroundings looks like more of them, where the nearest pixel smears.
vec4 donor(ivec2 at) {
    ivec2 offset = ivec2(fetch(image, at).yz);
    bool is_free = fetch(protection, at + 2 * offset).r == 0.0;
    return vec4(at + (is_free ? 2 : 1) * offset, 0.0, 0.0);
}

vec4 hidden(ivec2 at) { return fetch(image, ivec2(fetch(donors, at).xy)); }

// A partly protected pixel takes part of the change behind it, and stays between the two colours.
vec4 restored(ivec2 at) {
    vec4 original = fetch(image, at), drawn = fetch(after, at);
    float amount = fetch(protection, at).r;
    if (amount == 0.0) return drawn;
    if (amount == 1.0) return original;
    vec4 blended = original + (drawn - fetch(before, at)) * (1.0 - amount);
    return clamp(blended, min(original, drawn), max(original, drawn));
}
