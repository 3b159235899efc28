uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;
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
