// The steps that find a picture's edges, on luma and two colour differences of eight bits.

vec3 median3(vec3 a, vec3 b, vec3 c) { return max(min(a, b), min(max(a, b), c)); }

// Of four values, neither the lowest nor the highest can be the median of five.
vec3 median5(vec3 v[5]) {
    return median3(max(min(v[0], v[1]), min(v[2], v[3])), min(max(v[0], v[1]), max(v[2], v[3])), v[4]);
}

// For luma, the median of five rows' medians of five. For colour, that of 3x3 pixels.
vec4 median(ivec2 at) {
    vec3 rows[5], middles[5], highest_low = vec3(0.0), lowest_high = vec3(1.0);
    for (int y = 0; y < 5; y++) {
        vec3 v[5];
        for (int x = 0; x < 5; x++) v[x] = fetch(image, at + ivec2(x, y) - 2).rgb;
        rows[y] = median5(v);
        middles[y] = median3(v[1], v[2], v[3]);
        if (y == 0 || y == 4) continue;
        highest_low = max(highest_low, min(min(v[1], v[2]), v[3]));
        lowest_high = min(lowest_high, max(max(v[1], v[2]), v[3]));
    }
    vec3 color = median3(highest_low, median3(middles[1], middles[2], middles[3]), lowest_high);
    return vec4(median5(rows).x, color.yz, 1.0);
}

// The 3x3 binomial filter. The small shift rounds a half upward, as OpenCV does.
vec4 smoothed(ivec2 at) {
    vec4 sum = vec4(0.0);
    AROUND(1) sum += float((2 - abs(x)) * (2 - abs(y))) * fetch_mirrored(image, at + ivec2(x, y));
    return sum / 16.0 + 1e-6;
}

// The range among a pixel and its four neighbours.
vec3 range_at(sampler2D from, ivec2 at) {
    vec3 low = vec3(1.0), high = vec3(0.0);
    AROUND(1) if (x * y == 0) {
        vec3 value = fetch(from, at + ivec2(x, y)).rgb;
        low = min(low, value);
        high = max(high, value);
    }
    return high - low;
}

// Colour counts double.
vec4 steepness(ivec2 at) {
    vec3 range = range_at(image, at);
    return vec4(max(range.x, 2.0 * max(range.y, range.z)));
}

uniform sampler2D red, color;
uniform float gain;

// The steepness of colour at the size of its own two planes, `image` and `red`.
vec4 coarse_color(ivec2 at) { return vec4(gain * max(range_at(image, at).x, range_at(red, at).x)); }

// The same as steepness(), where that of colour is given.
vec4 steepness_with_color(ivec2 at) {
    return vec4(max(range_at(image, at).x, 2.0 * fetch(color, at).r));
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
