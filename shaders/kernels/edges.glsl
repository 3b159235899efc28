// The steps that find a picture's edges, on luma and two colour differences of eight bits.

// Of 5x5 pixels for luma and of 3x3 for colour. It is found a bit at a time, from the top one.
vec4 median(ivec2 at) {
    vec3 found = vec3(0.0);
    for (float bit = 128.0; bit >= 1.0; bit *= 0.5) {
        vec3 at_least = vec3(0.0);
        AROUND(2) {
            float near = float(max(abs(x), abs(y)) <= 1);
            vec3 codes = fetch(image, at + ivec2(x, y)).rgb * 255.0;
            at_least += step(found + bit - 0.5, codes) * vec3(1.0, near, near);
        }
        found += bit * step(vec3(12.5, 4.5, 4.5), at_least);
    }
    return vec4(found / 255.0, 1.0);
}

// The 3x3 binomial filter. The small shift rounds a half upward, as OpenCV does.
vec4 smoothed(ivec2 at) {
    vec4 sum = vec4(0.0);
    AROUND(1) sum += float((2 - abs(x)) * (2 - abs(y))) * fetch_mirrored(image, at + ivec2(x, y));
    return sum / 16.0 + 1e-6;
}

// The range among a pixel and its four neighbours. Colour counts double.
vec4 steepness(ivec2 at) {
    vec3 low = vec3(1.0), high = vec3(0.0);
    AROUND(1) if (x * y == 0) {
        vec3 value = fetch(image, at + ivec2(x, y)).rgb;
        low = min(low, value);
        high = max(high, value);
    }
    vec3 range = high - low;
    return vec4(max(range.x, 2.0 * max(range.y, range.z)));
}

// The least of 3x3 pixels, and of 5x5.
vec4 lowest(ivec2 at) {
    vec2 low = vec2(1.0);
    AROUND(2) {
        float value = fetch(image, at + ivec2(x, y)).r;
        low = min(low, vec2(max(abs(x), abs(y)) <= 1 ? value : 1.0, value));
    }
    return vec4(low, 0.0, 0.0);
}

uniform sampler2D lows;
uniform float level;

// Only the crest of a slope is inked, which keeps lines thin and busy texture clear.
vec4 crests(ivec2 at) {
    vec2 opened = vec2(0.0);
    AROUND(2) {
        vec2 low = fetch(lows, at + ivec2(x, y)).rg;
        opened = max(opened, vec2(max(abs(x), abs(y)) <= 1 ? low.x : 0.0, low.y));
    }
    float crest = 255.0 * min(2.0 * fetch(image, at).r - opened.x - opened.y, 1.0);
    return vec4((crest - level) / level + 0.5);
}
