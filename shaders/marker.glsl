vec4 paint(Marker e, vec2 p, vec4 under) {
    float d = length(p - e.center);
    float away = min(abs(d - 0.6 * e.size), d);
    vec3 ink = vec3(min(2.0 - 2.0 * e.confidence, 1.0), min(2.0 * e.confidence, 1.0), 0.15);
    vec4 shadowed = over(vec4(0.0, 0.0, 0.0, 0.6 * cover(0.005 - away)), under);
    return over(vec4(ink, cover(0.003 - away)), shadowed);
}
