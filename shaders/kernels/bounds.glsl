uniform float level;

// Where the pixels above the level begin and end in one row.
vec4 of_row(ivec2 at) {
    int width = textureSize(image, 0).x;
    vec2 span = vec2(width, 0.0);
    for (int x = 0; x < width; x++) {
        if (texelFetch(image, ivec2(x, at.y), 0).r > level) span = vec2(min(span.x, float(x)), x + 1);
    }
    return vec4(span, 0.0, 0.0);
}

uniform vec2 size;
uniform vec4 grid;  // the step and origin of the pixels
uniform bool swap;

// Left, top, right and bottom. With no such pixel it is everything, with left and right exchanged.
vec4 of_all(ivec2 at) {
    vec2 low = size, high = vec2(0.0);
    for (int y = 0; y < int(size.y); y++) {
        vec2 span = texelFetch(image, ivec2(0, y), 0).rg;
        if (span.x < span.y) {
            low = min(low, vec2(span.x, y));
            high = max(high, vec2(span.y, y + 1));
        }
    }
    vec4 corners = vec4(low, high) * grid.xyxy + grid.zwzw;
    if (swap) corners = corners.yxwz;
    vec4 box = vec4(min(corners.xy, corners.zw), max(corners.xy, corners.zw));
    return low.x < high.x ? box : box.zyxw;
}
