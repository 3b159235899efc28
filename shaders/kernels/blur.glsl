uniform vec2 direction;
uniform float sigma;
uniform int radius;

// One axis of a Gaussian. The sampler decides what lies outside.
vec4 along(ivec2 at) {
    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int i = -radius; i <= radius; i++) {
        float weight = exp(-0.5 * float(i * i) / max(sigma * sigma, 1e-6));
        vec2 uv = (vec2(at) + 0.5 + direction * float(i)) / vec2(textureSize(image, 0));
        sum += weight * textureLod(image, uv, 0.0);
        total += weight;
    }
    return sum / total;
}

uniform sampler2D other;
uniform float amount;

vec4 mixed(ivec2 at) { return mix(fetch(image, at), fetch(other, at), amount); }
