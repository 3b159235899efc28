// A ripple, a warmer tone and a vignette: the size of filter that Shadertoy is full of.
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.xy;
    vec2 away = uv - 0.5;
    uv += 0.004 * sin(30.0 * uv.yx + 3.0 * iTime);
    vec3 color = texture(iChannel0, uv).rgb;
    color = mix(vec3(dot(color, vec3(0.3, 0.6, 0.1))), color, 1.2) * vec3(1.05, 1.0, 0.92);
    fragColor = vec4(color * (1.0 - 0.9 * dot(away, away)), 1.0);
}
