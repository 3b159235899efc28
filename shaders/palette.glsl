vec3 nearest(Palette e, vec3 color) {
    vec3 best = e.colors[0];
    float closest = -1e30;
    for (int i = 0; i < e.colors.length(); i++) {
        vec3 each = e.colors[i];
        float closeness = dot(color, each) - 0.5 * dot(each, each);
        best = closeness > closest ? each : best;
        closest = max(closeness, closest);
    }
    return best;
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
