// What every effect may use. Colours have straight alpha; positions are in shown heights, y down.

const float TAU = 6.283185307179586;

struct Warp {
    vec2 offset;   // the pixel at p shows the source at p + offset
    float spread;  // red goes this share farther, and blue this share less far
    float light;   // the colour is multiplied by 1 + light
};

Warp moved(vec2 offset) { return Warp(offset, 0.0, 0.0); }

float smooth01(float x) {
    x = clamp(x, 0.0, 1.0);
    return x * x * (3.0 - 2.0 * x);
}

// x up to a half, and then ever nearer to 1, with no crease.
float smooth_limit(float x) { return x <= 0.5 ? x : 1.0 - 0.25 / x; }

// The matrix that turns the x axis to a unit vector.
mat2 rotation_to(vec2 heading) { return mat2(heading.x, heading.y, -heading.y, heading.x); }

// A pixel's number, from 0 to 15, in Bayer's matrix for ordered dither.
int bayer_rank(ivec2 at) {
    int mixed = at.x ^ at.y;
    return (mixed & 1) * 8 + (at.y & 1) * 4 + (mixed & 2) + (at.y & 2) / 2;
}

// A value from 0 to 1, rounded to a whole 255th. With no GPU, a buffer of those is read fastest.
float in_255ths(float value) { return round(255.0 * clamp(value, 0.0, 1.0)) / 255.0; }

// A colour's brightness, with white at 1.
float luma(vec4 color) { return dot(color.rgb, LUMA); }

// About how far this picture's values move for a change of light that moves sRGB's by 1.
const float SIGNAL_SLOPE = IS_PQ ? 0.5 : IS_HLG ? 0.8 : 1.0;

// A grey, with white at 1. In a channelwise paint it is in the frame's own channels.
vec3 neutral(float level) { return vec3(level); }
vec3 native_neutral(float level) { return YUV ? vec3(level, 0.0, 0.0) : vec3(level); }

uniform vec2 pixel;  // a pixel's height, and how many make a unit

// How much of a pixel a shape covers, when the pixel's centre is `inside` past its edge.
float cover(float inside) {
    return NEAREST ? step(0.0, inside) : clamp(0.5 + inside * pixel.y, 0.0, 1.0);
}

// The thinnest line that is drawn without gaps.
float thinnest() { return NEAREST ? pixel.x : 0.0; }

vec4 tinted(vec4 color, vec3 tint, float amount) {
    return vec4(mix(color.rgb, tint, amount), color.a);
}

vec4 over(vec4 front, vec4 back) {
    if (!SEE_THROUGH) return vec4(mix(back.rgb, front.rgb, front.a), 1.0);
    float alpha = mix(back.a, 1.0, front.a);
    return vec4(mix(back.rgb, front.rgb, alpha > 0.0 ? front.a / alpha : 0.0), alpha);
}

// A cross-fade in which a transparent colour counts for nothing.
vec4 blend(vec4 from, vec4 to, float amount) {
    if (!SEE_THROUGH) return vec4(mix(from.rgb, to.rgb, amount), 1.0);
    float alpha = mix(from.a, to.a, amount);
    return vec4(mix(from.rgb, to.rgb, alpha > 0.0 ? to.a * amount / alpha : 0.0), alpha);
}
