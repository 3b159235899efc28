// A mosaic, one axis at a time. A sample belongs to the block that holds its centre.

uniform vec2 direction;  // the axis, as (1, 0) or (0, 1)
uniform vec2 block;      // a block's size in samples
uniform bool nearest;    // only its middle sample counts
uniform vec2 start;      // where the first block begins, which is at or before the image

// The mean of the block at this place along the axis.
vec4 mean(ivec2 at) {
    ivec2 along = ivec2(direction);
    float count = dot(vec2(textureSize(image, 0)), direction);
    vec2 ends = dot(start + vec2(at) * block, direction) + vec2(0.0, dot(block, direction));
    ivec2 range = ivec2(clamp(ceil(ends - 0.5), 0.0, count));
    if (nearest) range = (range.x + range.y - 1) / 2 + ivec2(0, 1);
    vec4 sum = vec4(0.0);
    for (int i = range.x; i < range.y; i++) sum += fetch(image, at * (1 - along) + i * along);
    return sum / float(max(range.y - range.x, 1));
}

vec4 enlarged(ivec2 at) { return fetch(image, ivec2((vec2(at) + 0.5 - start) / block)); }
