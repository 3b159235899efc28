// All the loops of a user's shader share this many turns for each pixel. A GPU has no cap of its own.
int vfx_budget = VFX_BUDGET;

bool vfx_spend() {
    vfx_budget = max(vfx_budget - 1, -1);
    return vfx_budget >= 0;
}
