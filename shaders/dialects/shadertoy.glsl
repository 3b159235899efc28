#if VFX_HAS_SOLIDS
// A cube map is read from a panorama, and a volume from its slices, which lie side by side.
struct vfx_Cube { sampler2D vfx_image; };
struct vfx_Volume { sampler2D vfx_image; };

vec4 vfx_readLod(vfx_Cube cube, vec3 way, float level) {
    vec2 turns = vec2(atan(way.x, way.z), atan(way.y, length(way.xz))) / 6.2831853;
    return textureLod(cube.vfx_image, turns * vec2(1.0, 2.0) + 0.5, level);
}
vec4 vfx_readLod(vfx_Volume volume, vec3 at, float level) {
    const float side = 32.0, stride = side + 1.0;  // each slice ends in its first column again
    vec3 texel = mod(at * side - 0.5, side);
    vec2 slices = floor(texel.z) + vec2(0.0, 1.0);
    vec2 across = (slices * stride + texel.x + 0.5) / (side * stride);
    vec4 near = textureLod(volume.vfx_image, vec2(across.x, at.y), 0.0);
    return mix(near, textureLod(volume.vfx_image, vec2(across.y, at.y), 0.0), fract(texel.z));
}
vec4 vfx_readLod(sampler2D image, vec2 at, float level) { return textureLod(image, at, level); }

vec4 vfx_read(vfx_Cube cube, vec3 way, float bias) { return vfx_readLod(cube, way, bias); }
vec4 vfx_read(vfx_Cube cube, vec3 way) { return vfx_readLod(cube, way, 0.0); }
vec4 vfx_read(vfx_Volume volume, vec3 at, float bias) { return vfx_readLod(volume, at, 0.0); }
vec4 vfx_read(vfx_Volume volume, vec3 at) { return vfx_readLod(volume, at, 0.0); }
vec4 vfx_read(sampler2D image, vec2 at, float bias) { return texture(image, at, bias); }
vec4 vfx_read(sampler2D image, vec2 at) { return texture(image, at); }

vec4 vfx_readGrad(vfx_Cube cube, vec3 way, vec3 dx, vec3 dy) { return vfx_read(cube, way); }
vec4 vfx_readGrad(vfx_Volume volume, vec3 at, vec3 dx, vec3 dy) { return vfx_read(volume, at); }
vec4 vfx_readGrad(sampler2D image, vec2 at, vec2 dx, vec2 dy) { return textureGrad(image, at, dx, dy); }

vec4 vfx_fetch(vfx_Volume volume, ivec3 at, int level) { return vfx_read(volume, (vec3(at) + 0.5) / 32.0); }
vec4 vfx_fetch(sampler2D image, ivec2 at, int level) { return texelFetch(image, at, level); }

ivec2 vfx_sizeOf(vfx_Cube cube, int level) { return textureSize(cube.vfx_image, level).yy; }
ivec3 vfx_sizeOf(vfx_Volume volume, int level) { return ivec3(32); }
ivec2 vfx_sizeOf(sampler2D image, int level) { return textureSize(image, level); }

vec3 vfx_sides(vfx_Cube cube) { return vec3(vfx_sizeOf(cube, 0), 1.0); }
vec3 vfx_sides(vfx_Volume volume) { return vec3(32.0); }

#undef texelFetch
#undef textureSize
#define samplerCube vfx_Cube
#define sampler3D vfx_Volume
#define texture vfx_read
#define textureLod vfx_readLod
#define textureGrad vfx_readGrad
#define texelFetch vfx_fetch
#define textureSize vfx_sizeOf
#endif

uniform VFX_CHANNEL0 iChannel0;
uniform VFX_CHANNEL1 iChannel1;
uniform VFX_CHANNEL2 iChannel2;
uniform VFX_CHANNEL3 iChannel3;
uniform vec2 vfx_u_iMouse;
vec3 iResolution = vec3(vfx_size, 1.0);
float iTime = vfx_time;
float iGlobalTime = vfx_time;
float iTimeDelta = vfx_delta;
float iFrameRate = 1.0 / vfx_delta;
int iFrame = int(vfx_index);
vec4 iMouse = vfx_u_iMouse.xyxy;
vec4 iDate = vfx_date();
float iSampleRate = 44100.0;
float iChannelTime[4] = float[](vfx_time, vfx_time, vfx_time, vfx_time);
vec3 vfx_sides(sampler2D image) { return vec3(textureSize(image, 0), 1.0); }
vec3 iChannelResolution[4] = vec3[](vfx_sides(iChannel0), vfx_sides(iChannel1), vfx_sides(iChannel2), vfx_sides(iChannel3));
#define HW_PERFORMANCE 1
vec2 vfx_place() { return vfx_coord().xy; }
// The user's code goes here.
void vfx_user() {
    vec4 vfx_color = vec4(0.0, 0.0, 0.0, 1.0);
    vec2 vfx_at = vfx_place();
    mainImage(vfx_color, vfx_at);
    vfx_data[0] = vfx_color;
}
