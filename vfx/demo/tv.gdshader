// An old television, written as it would be for Godot 4.
shader_type canvas_item;

uniform sampler2D screen : hint_screen_texture, filter_linear;
uniform float bend : hint_range(0.0, 1.0) = 0.35;  // How far the glass bulges.
uniform float lines : hint_range(20.0, 540.0) = 90.0;  // Scan lines from top to bottom.
uniform vec3 glow : source_color = vec3(1.0, 0.97, 0.9);  // The tube's white.

void fragment() {
    vec2 away = SCREEN_UV - 0.5;
    vec2 uv = 0.5 + away * (1.0 + bend * dot(away, away));
    vec2 fringe = vec2(0.002 + 0.001 * sin(TIME * 9.0 + uv.y * 14.0), 0.0);
    vec3 color = vec3(texture(screen, uv + fringe).r, texture(screen, uv).g, texture(screen, uv - fringe).b);
    vec2 margin = smoothstep(0.0, 0.015, 0.5 - abs(uv - 0.5));
    COLOR.rgb = color * glow * margin.x * margin.y * (0.92 + 0.16 * cos(uv.y * lines * TAU));
}
