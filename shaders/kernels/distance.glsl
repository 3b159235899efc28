// An exact distance field in two passes: the nearest seed in each row, and then the best row.

uniform float level, limit;
uniform bool below, closed;
uniform int metric;  // round, square or diamond

bool is_seed(ivec2 at) {
    if (at.x < 0 || at.x >= textureSize(image, 0).x) return closed;
    return (texelFetch(image, at, 0).r > level) != below;
}

// The offset to the nearest seed in the row, or `limit`.
vec4 along_rows(ivec2 at) {
    int reach = min(int(limit), textureSize(image, 0).x + 1);
    for (int x = 0; x < reach; x++) {
        if (is_seed(at - ivec2(x, 0))) return vec4(-x);
        if (is_seed(at + ivec2(x, 0))) return vec4(x);
    }
    return vec4(limit);
}

float length_of(vec2 offset) {
    vec2 size = abs(offset);
    return metric == 0 ? length(size) : metric == 1 ? max(size.x, size.y) : size.x + size.y;
}

// The distance to the nearest seed, and the offset to it, which is 0 if there is none.
vec4 down_columns(ivec2 at) {
    int height = textureSize(image, 0).y;
    vec3 best = vec3(limit, 0.0, 0.0);
    for (int y = 0; y <= height && float(y) < best.x; y++) {
        for (int side = -1; side <= 1; side += 2) {
            int row = at.y + side * y;
            float outside = closed ? 0.0 : limit;
            float x = row < 0 || row >= height ? outside : texelFetch(image, ivec2(at.x, row), 0).r;
            vec2 offset = vec2(x, side * y);
            if (length_of(offset) < best.x) best = vec3(length_of(offset), offset);
        }
    }
    return vec4(best, 0.0);
}

uniform float reach, scale;
uniform bool keeps_input;
uniform sampler2D subject;

vec4 within(ivec2 at) { return vec4(float(fetch(image, at).r <= reach + 1e-3)); }

vec4 smoothed(ivec2 at) {
    float sum = 0.0;
    AROUND(1) sum += fetch_mirrored(image, at + ivec2(x, y)).r;
    return vec4(sum / 9.0);
}

// How much of a pixel is within reach, from distances that were measured at `scale`.
vec4 covered(ivec2 at) {
    float coverage = reach + 0.5 + (0.5 - fetch(image, at).r) / scale;
    return vec4(keeps_input ? max(coverage, fetch(subject, at).r) : coverage);
}

// The most of the pixels within reach. A fraction of a pixel mixes two whole reaches.
vec4 widened(ivec2 at) {
    vec2 most = vec2(0.0), reaches = floor(reach) + vec2(0.3, 1.3);
    ivec2 size = textureSize(image, 0);
    AROUND(int(reach) + 1) {
        ivec2 other = at + ivec2(x, y);
        bool is_outside = other != clamp(other, ivec2(0), size - 1);
        float value = closed && is_outside ? 0.0 : fetch(image, other).r;
        most = max(most, step(length_of(vec2(x, y)), reaches) * (below ? 1.0 - value : value));
    }
    return vec4(mix(most.x, most.y, fract(reach)));
}

// How much of a pixel is above `level`, going by the slope across it.
vec4 sharpened(ivec2 at) {
    float low = 1.0, high = 0.0;
    AROUND(1) if (x * y == 0) {
        float value = fetch(image, at + ivec2(x, y)).r;
        low = min(low, value);
        high = max(high, value);
    }
    // A gentle slope has half of its rise within the pixel, and a step from 0 to 1 has all of it.
    float rise = high - low, slope = max(rise * (0.5 + 0.5 * rise), 4e-6);
    float coverage = 0.5 + (fetch(image, at).r - level - 4e-5) / slope;
    return vec4(keeps_input ? max(coverage, fetch(subject, at).r) : coverage);
}
