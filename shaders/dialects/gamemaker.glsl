#define _YY_GLSLES_ 1
#define MATRIX_VIEW 0
#define MATRIX_PROJECTION 1
#define MATRIX_WORLD 2
#define MATRIX_WORLD_VIEW 3
#define MATRIX_WORLD_VIEW_PROJECTION 4
#define MATRICES_MAX 5
mat4 vfx_room = mat4(2.0 / vfx_size.x, 0, 0, 0, 0, 2.0 / vfx_size.y, 0, 0, 0, 0, 1.0 / 32000.0, 0, -1, -1, 0, 1);
mat4 gm_Matrices[5] = mat4[](mat4(1.0), vfx_room, mat4(1.0), mat4(1.0), vfx_room);
uniform sampler2D gm_BaseTexture;

// Fog, lighting and alpha testing are all off, as they are in a new game.
const bool gm_LightingEnabled = false;
const bool gm_VS_FogEnabled = false;
const bool gm_PS_FogEnabled = false;
const bool gm_AlphaTestEnabled = false;
const float gm_AlphaRefValue = 0.0;
const float gm_FogStart = 0.0;
const float gm_RcpFogRange = 0.0;
const vec4 gm_FogColour = vec4(0.0);
const vec4 gm_AmbientColour = vec4(1.0);
void DoAlphaTest(vec4 color) {}
void DoFog(inout vec4 color, float amount) {}
float CalcFogFactor(vec4 position) { return 0.0; }
vec4 DoLighting(vec4 color, vec4 position, vec3 normal) { return color; }
// The user's code goes here.
void vfx_user() {
#if VFX_VERTEX || !VFX_VARIED
    VFX_GIVEN
#endif
    main();
}
