// e.lamp is the lamp's left, top, right and bottom.
vec2 extent(Lava e) { return abs(e.lamp.zw - e.lamp.xy); }

// The mean size of a blob, in picture heights.
float blob_size(Lava e) {
    vec2 lamp = extent(e);
    float typical_distance = 0.5 * sqrt(lamp.x * lamp.y) + 0.05 * abs(lamp.x - lamp.y);
    return e.size * (e.fitted ? typical_distance : lamp.y);
}

// x: threshold / field, which unlike the field has no poles. y: the way from middle to side.
vec4 field(Lava e, vec2 p) {
    vec2 from_corner = p - e.lamp.xy;
    float sum = 0.0;
    for (int i = 0; i < e.blob.length(); i++) {
        vec2 away = from_corner - e.blob[i].xy * extent(e);
        sum += e.blob[i].z / sqrt(dot(away, away) + 1e-12);
    }
    vec2 within = from_corner * (1.0 / extent(e));
    vec2 off_center = (within - 0.5) * vec2(1.8, 0.85);
    return vec4(1.0 / (sum * blob_size(e) + 1e-9), min(dot(off_center, off_center), 1.0), within.y, 0.0);
}

vec4 paint(Lava e, vec2 p, vec4 under, vec4 f) {
    float near = 1.0 / max(f.x, 1.0);
    float near2 = near * near;
    float glow = e.glow * near2 * near2 * near2 * near;
    float blob = cover((1.0 - f.x) * 3.0 * blob_size(e));
    vec4 wax = mix(e.color_top, e.color_bottom, f.z);
    vec4 liquid = mix(e.background_center, e.background_edge, f.y);
    vec4 lamp = mix(liquid, wax, mix(glow, 1.0, blob));
    if (!e.keyed) return over(lamp, under);
    // Swap the key for the lamp, so that a smooth edge keeps no trace of the key's colour.
    vec3 swapped = e.glass > 0.999 ? lamp.rgb : under.rgb + e.glass * (lamp.rgb - e.glass_color.rgb);
    return vec4(swapped, under.a * mix(1.0, lamp.a, e.glass));
}
