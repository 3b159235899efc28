// The colour stored in a transparent pixel. A margin has none, so it takes its neighbour's.
vec3 stored_color(Outline e, vec2 p, vec4 under) {
    vec2 within = clamp(p, vec2(0.5 * pixel.x), vec2(e.aspect, 1.0) - 0.5 * pixel.x);
    return distance(within, p) < 0.25 * pixel.x ? under.rgb : source(within).rgb;
}

// e.subject, e.line, e.halo and e.inner are how much of this pixel each of those covers.
vec4 paint(Outline e, vec2 p, vec4 under) {
    vec3 ink = e.stored_color ? stored_color(e, p, under) : e.color.rgb;
    float subject = e.smooth ? e.subject : float(e.subject > e.level);
    float outer = e.ink * max(e.line, min(1.6 * e.halo, 1.0));
    if (!e.under_subject) outer = min(outer, 1.0 - subject);
    float inner = e.color.a * (e.smooth && e.behind ? e.inner : min(e.inner, subject));

    vec4 body = e.knockout ? vec4(ink, inner * under.a) : tinted(under, ink, inner);
    vec4 line = vec4(ink, outer * e.color.a);
    return e.behind ? over(body, line) : over(line, body);
}
