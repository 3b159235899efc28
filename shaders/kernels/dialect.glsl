// What is done to the picture before and after a dialect's shader.

// A transparent pixel takes the colour of the visible ones beside it.
vec4 bled(ivec2 at) {
    vec4 own = fetch(image, at), sum = vec4(0.0);
    AROUND(1) {
        vec4 near = fetch(image, at + ivec2(x, y));
        sum += vec4(near.rgb * near.a, near.a);
    }
    return own.a > 0.0 || sum.a == 0.0 ? own : vec4(sum.rgb / sum.a, 0.0);
}

uniform sampler2D before;
uniform ivec2 block;  // the pixels of one chroma sample
uniform float tolerance;
uniform bool fills_specks, visible_only;

vec4 changed_blocks(ivec2 at) {
    bool changed = false;
    for (int y = 0; y < block.y; y++) {
        for (int x = 0; x < block.x; x++) {
            ivec2 pixel = at * block + ivec2(x, y);
            vec4 old = fetch(before, pixel), drawn = fetch(image, pixel);
            bool counts = !visible_only || max(old.a, drawn.a) > 0.0;
            changed = changed || counts && any(greaterThan(abs(drawn - old), vec4(tolerance)));
        }
    }
    return vec4(changed);
}

bool any_around(ivec2 at) {
    ivec2 within = clamp(at, ivec2(0), textureSize(image, 0) - 1);
    bool found = false;
    AROUND(1) found = found || fetch(image, within + ivec2(x, y)).r > 0.0;
    return found;
}

// A speck that is the same only by chance would clash with its neighbours' new chroma.
vec4 changed_pixels(ivec2 at) {
    ivec2 own = at / block;
    bool changed = fetch(image, own).r > 0.0;
    if (changed || !fills_specks) return vec4(changed);
    bool enclosed = true;
    AROUND(1) enclosed = enclosed && any_around(own + ivec2(x, y));
    return vec4(enclosed);
}
