// e.outer and e.inner are how much of this pixel the line covers, outside and inside the subject.
vec4 paint(Outline e, vec2 p, vec4 under) {
    vec3 ink = e.own_color ? under.rgb : e.color.rgb;
    float inner = e.inner * e.color.a;
    vec4 body = e.knockout ? vec4(ink, inner * under.a) : tinted(under, ink, inner);
    vec4 line = vec4(ink, e.outer * e.color.a);
    return e.behind ? over(body, line) : over(line, body);
}
