// A kernel is a function from a pixel's column and row to its value. It works on stored pixels.

uniform sampler2D image;
out vec4 result;

// A pixel, or the nearest one if that lies outside.
vec4 fetch(sampler2D from, ivec2 at) {
    return texelFetch(from, clamp(at, ivec2(0), textureSize(from, 0) - 1), 0);
}

// A pixel, mirrored about the outermost ones if it lies outside, as OpenCV's filters have it.
vec4 fetch_mirrored(sampler2D from, ivec2 at) {
    ivec2 last = textureSize(from, 0) - 1;
    return fetch(from, last - abs(last - abs(at)));
}

#define AROUND(radius) for (int y = -(radius); y <= (radius); y++) for (int x = -(radius); x <= (radius); x++)
