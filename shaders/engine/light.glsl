// Between the picture's values and linear light, with reference white at 1 in both. A draw has this
// file only if it calls into it. Every standard-range curve counts as sRGB's.

vec3 srgb_to_light(vec3 color) {
    vec3 size = abs(color), upper = pow((size + 0.055) / 1.055, vec3(2.4));
    return sign(color) * mix(upper, size / 12.92, lessThanEqual(size, vec3(0.04045)));
}

vec3 light_to_srgb(vec3 light) {
    vec3 size = abs(light), upper = 1.055 * pow(size, vec3(1.0 / 2.4)) - 0.055;
    return sign(light) * mix(upper, size * 12.92, lessThanEqual(size, vec3(0.0031308)));
}

// The constants of ITU-R BT.2100, and the light of reference white on each of its curves.
const float PQ_M1 = 0.1593017578, PQ_M2 = 78.84375, PQ_C1 = 0.8359375, PQ_C2 = 18.8515625, PQ_C3 = 18.6875;
const float HLG_A = 0.17883277, HLG_B = 0.28466892, HLG_C = 0.55991073;
const float PQ_WHITE = 0.0203, HLG_WHITE = 0.26496256;

vec3 to_light(vec3 color) {
    vec3 signal = clamp(color * WHITE_SIGNAL, 1e-9, 1.0);
    if (IS_PQ) {
        vec3 root = pow(signal, vec3(1.0 / PQ_M2));
        return pow(max(root - PQ_C1, 1e-9) / (PQ_C2 - PQ_C3 * root), vec3(1.0 / PQ_M1)) / PQ_WHITE;
    }
    if (IS_HLG) {
        vec3 upper = (exp((signal - HLG_C) / HLG_A) + HLG_B) / 12.0;
        return mix(upper, signal * signal / 3.0, lessThanEqual(signal, vec3(0.5))) / HLG_WHITE;
    }
    return srgb_to_light(color);
}

vec3 from_light(vec3 light) {
    if (IS_PQ) {
        vec3 power = pow(max(light * PQ_WHITE, 1e-20), vec3(PQ_M1));
        return pow((PQ_C1 + PQ_C2 * power) / (1.0 + PQ_C3 * power), vec3(PQ_M2)) / WHITE_SIGNAL;
    }
    if (IS_HLG) {
        vec3 scene = max(light, 0.0) * HLG_WHITE;
        vec3 upper = HLG_A * log(max(12.0 * scene - HLG_B, 1e-9)) + HLG_C;
        return mix(upper, sqrt(3.0 * scene), lessThanEqual(scene, vec3(1.0 / 12.0))) / WHITE_SIGNAL;
    }
    return light_to_srgb(light);
}

// A colour on sRGB's curve, which for HDR goes on above 1, and back.
vec3 to_srgb_curve(vec3 color) { return IS_PQ || IS_HLG ? light_to_srgb(to_light(color)) : color; }
vec3 from_srgb_curve(vec3 color) { return IS_PQ || IS_HLG ? from_light(srgb_to_light(color)) : color; }

// The factor that changes this picture's light about as `gain` changes an sRGB picture's.
float signal_gain(float gain) { return IS_PQ || IS_HLG ? pow(max(gain, 1e-9), SIGNAL_SLOPE) : gain; }
