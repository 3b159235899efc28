// Finding one colour, in a picture of luma, two colour differences and alpha.

uniform vec3 key, weights;
uniform float reach;

vec3 codes(ivec2 at) { return fetch(image, at).rgb * 255.0; }
float from_key(ivec2 at) { return length((codes(at) - key) * weights); }
bool is_key(ivec2 at) { return from_key(at) <= reach && fetch(image, at).a > 0.0; }

// What is not the backdrop. It passes a half at the distance `reach`.
vec4 subject(ivec2 at) { return vec4(128.0 / 255.0 + 2.0 * (from_key(at) - reach) / reach); }

// A pixel beside the fill is part key if it lies on the line from the key to a neighbour's colour.
vec4 fill(ivec2 at) {
    if (is_key(at)) return vec4(1.0);
    bool beside = false;
    AROUND(2) beside = beside || is_key(at + ivec2(x, y));
    if (!beside || fetch(image, at).a == 0.0) return vec4(0.0);

    ivec2 farthest = at - 1;
    AROUND(1) if (from_key(at + ivec2(x, y)) > from_key(farthest)) farthest = at + ivec2(x, y);
    vec3 mixed = codes(at) - codes(farthest), line = key - codes(farthest);
    float fraction = dot(mixed, line) / max(dot(line, line), 1.0);
    bool on_line = length(mixed - fraction * line) < 4.0 + 24.0 * fraction;
    return vec4(on_line ? min(floor(fraction * 255.0), 254.0) / 255.0 : 0.0);
}
