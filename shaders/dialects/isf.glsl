vec2 RENDERSIZE = vfx_size;
float TIME = vfx_time;
float TIMEDELTA = vfx_index > 0.0 ? vfx_delta : 0.0;
int FRAMEINDEX = int(vfx_index);
int PASSINDEX = VFX_PASS;
vec4 DATE = vfx_date();

#if VFX_VARIED
varying vec2 isf_FragNormCoord;
#else
vec2 isf_FragNormCoord = vfx_uv();
#endif
#define vv_FragNormCoord isf_FragNormCoord
#if VFX_VERTEX
void isf_vertShaderInit() { isf_FragNormCoord = vfx_corner(); }
#define vv_vertShaderInit isf_vertShaderInit
#endif

vec2 IMG_SIZE(sampler2D image) { return vec2(textureSize(image, 0)); }
vec4 IMG_NORM_PIXEL(sampler2D image, vec2 at) { return textureLod(image, at, 0.0); }
vec4 IMG_NORM_PIXEL(sampler2D image, vec2 at, float bias) { return textureLod(image, at, 0.0); }
vec4 IMG_PIXEL(sampler2D image, vec2 at) { return textureLod(image, at / IMG_SIZE(image), 0.0); }
vec4 IMG_THIS_PIXEL(sampler2D image) { return textureLod(image, isf_FragNormCoord, 0.0); }
#define IMG_THIS_NORM_PIXEL IMG_THIS_PIXEL
VFX_DECLARED
// The user's code goes here.
void vfx_user() {
#if !VFX_VARIED
    isf_FragNormCoord = vfx_uv();
#endif
#if defined(VFX_SHOWING) && VFX_PASS == VFX_SHOWING
#if VFX_VERTEX
    isf_vertShaderInit();
#else
    gl_FragColor = IMG_THIS_PIXEL(VFX_SHOWN);
#endif
#else
    main();
#endif
}
