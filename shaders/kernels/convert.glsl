uniform sampler2D blue, red, alpha;
uniform bool is_yuv, premultiply;
uniform vec4 to_chroma;  // the scale and shift from pixels to chroma samples
uniform mat4 scale;
uniform vec4 shift;
uniform vec2 limits;

vec4 from_planes(ivec2 at) {
    vec4 texel = fetch(image, at);
    if (is_yuv) {
        vec2 uv = ((vec2(at) + 0.5) * to_chroma.xy + to_chroma.zw) / vec2(textureSize(blue, 0));
        texel.gba = vec3(textureLod(blue, uv, 0.0).r, textureLod(red, uv, 0.0).r, fetch(alpha, at).r);
    }
    vec4 color = scale * texel + shift;
    return vec4(clamp(color.rgb, limits.x, limits.y) * (premultiply ? color.a : 1.0), color.a);
}

uniform mat3x2 to_source;
uniform bool clear_outside;

// The mean over the pixel's footprint in the source. One that is a pixel wide gives a linear ramp.
// The sampler decides what lies outside.
vec4 resampled(ivec2 at) {
    vec2 center = to_source * vec3(vec2(at) + 0.5, 1.0);
    bool outside = any(lessThan(center, vec2(0.0))) || any(greaterThan(center, vec2(textureSize(image, 0))));
    if (clear_outside && outside) return vec4(0.0);
    vec2 extent = max(abs(to_source[0]) + abs(to_source[1]), 1.0);
    // Rounded, so that a pixel which lands on another is exactly that one.
    vec2 low = round((center - 0.5 * extent) * 256.0) / 256.0, high = low + extent;
    vec2 size = vec2(textureSize(image, 0));
    vec4 sum = vec4(0.0);
    for (float y = floor(low.y); y < high.y; y += 1.0) {
        for (float x = floor(low.x); x < high.x; x += 1.0) {
            vec2 overlap = min(vec2(x, y) + 1.0, high) - max(vec2(x, y), low);
            sum += overlap.x * overlap.y * textureLod(image, (vec2(x, y) + 0.5) / size, 0.0);
        }
    }
    return sum / (extent.x * extent.y);
}
