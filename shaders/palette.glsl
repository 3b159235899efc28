// The nearest colour so far, with its closeness in w, once 32 more have been tried.
// llvmpipe unrolls a loop of no more turns than that, and runs it three times as fast.
vec4 nearer(Palette e, vec3 color, int first, vec4 best) {
    for (int i = first; i < min(first + 32, e.colors.length()); i++) {
        vec3 each = e.colors[i];
        float closeness = dot(color, each) - 0.5 * dot(each, each);
        best = closeness > best.w ? vec4(each, closeness) : best;
    }
    return best;
}

vec3 nearest(Palette e, vec3 color) {
    vec4 best = nearer(e, color, 32, nearer(e, color, 0, vec4(e.colors[0], -1e30)));
    for (int first = 64; first < e.colors.length(); first += 32) best = nearer(e, color, first, best);
    return best.rgb;
}

vec4 plain(Palette e, vec2 p, vec4 under) { return vec4(nearest(e, under.rgb), under.a); }

// Bayer's matrix of 4 by 4, as a grey to add. It is stored in whole 255ths, around 128.
float pattern(Palette e, vec2 p) {
    float rank = float(bayer_rank(ivec2(p * e.per_dot)));
    return round(128.0 + 255.0 * e.spread * (rank - 7.5) / 16.0) / 255.0;
}

// A coarser pattern, which does not follow the first, for mixing warm colours with cool ones.
float coarse_pattern(Palette e, vec2 p) { return pattern(e, 0.5 * p); }

vec4 dithered(Palette e, vec2 p, vec4 under) {
    vec3 added = (e.grey - 128.0 / 255.0) + (e.tint - 128.0 / 255.0) * e.warmth;
    return vec4(nearest(e, under.rgb + added), under.a);
}
