"""Dear ImGui with no window of its own: it is fed events, and draws on an image."""

import ctypes
import time
from collections.abc import Callable

from imgui_bundle import imgui

from vfx.core.color import Array
from vfx.preview.view.style import apply_style
from vfx.render.gl.overlay import Batch, Mesh, Overlay

_KEYS = {
    "left": imgui.Key.left_arrow,
    "right": imgui.Key.right_arrow,
    "home": imgui.Key.home,
    "end": imgui.Key.end,
    "delete": imgui.Key.delete,
    "backspace": imgui.Key.backspace,
    **{letter: getattr(imgui.Key, letter) for letter in "acvxyz"},
}
_MODIFIERS = {"ctrl": imgui.Key.mod_ctrl, "shift": imgui.Key.mod_shift}
_SETTLING_UPDATES = 2  # a popup is measured before it shows, and a field takes the keys a turn late


class Gui:
    """Calls `build`, which declares the widgets, once for each event and once for each picture."""

    def __init__(self, build: Callable[[], None], device: int | None) -> None:
        self._build = build
        self._overlay = Overlay(device)
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._io = io = imgui.get_io()
        io.set_ini_filename("")
        io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
        io.config_input_trickle_event_queue = False
        io.config_input_text_cursor_blink = False  # a still window is not drawn again
        io.config_mac_osx_behaviors = False
        io.mouse_drag_threshold = 4
        apply_style()
        self._updated = time.perf_counter()

    def close(self) -> None:
        imgui.destroy_context(self._context)
        self._overlay.close()

    @property
    def has_popup(self) -> bool:
        return imgui.is_popup_open("", imgui.PopupFlags_.any_popup)

    def close_popups(self) -> None:
        imgui.internal.close_popups_except_modals()

    def move(self, x: float, y: float) -> None:
        self._io.add_mouse_pos_event(x, y)
        self.update()

    def button(self, button: imgui.MouseButton_, is_down: bool, shift: bool = False) -> None:
        self._io.add_key_event(imgui.Key.mod_shift, shift)
        self._io.add_mouse_button_event(button, is_down)
        self.update()

    def wheel(self, left: float, up: float) -> None:
        self._io.add_mouse_wheel_event(left, up)
        self.update()

    def key(self, name: str) -> None:
        """Press and release a key, in whatever field has the keys."""
        if len(name) == 1 or name == "space":
            self._io.add_input_characters_utf8(" " if name == "space" else name)
            self.update()
            return
        *modifiers, key = name.split("+")
        if key in _KEYS:
            for is_down in (True, False):
                for each in (*(_MODIFIERS[word] for word in modifiers), _KEYS[key]):
                    self._io.add_key_event(each, is_down)
                self.update()

    def resize(self, size: tuple[int, int]) -> None:
        self._io.display_size = imgui.ImVec2(*size)

    def settle(self) -> None:
        for _ in range(_SETTLING_UPDATES):
            self.update()

    def update(self) -> None:
        now = time.perf_counter()
        self._io.delta_time = max(now - self._updated, 1e-6)
        self._updated = now
        imgui.set_current_context(self._context)
        imgui.new_frame()
        self._build()
        imgui.render()

    def draw(self, image: Array) -> None:
        """Draw the widgets, as they were at the last update, on a BGRA image."""
        changed = {}
        for texture in imgui.get_platform_io().textures:
            if texture.status == imgui.ImTextureStatus.want_destroy:
                texture.set_tex_id(0)
                texture.set_status(imgui.ImTextureStatus.destroyed)
            elif texture.status not in (imgui.ImTextureStatus.ok, imgui.ImTextureStatus.destroyed):
                pixels = texture.get_pixels_array().reshape(texture.height, texture.width, -1)
                number = texture.unique_id + 1  # 0 is no texture
                changed[number] = pixels[..., -1].copy()
                texture.set_tex_id(number)
                texture.set_status(imgui.ImTextureStatus.ok)
        meshes = [_mesh_of(each) for each in imgui.get_draw_data().cmd_lists]
        self._overlay.draw(image, [mesh for mesh in meshes if mesh.indexes], changed)


def _mesh_of(draw_list: imgui.ImDrawList) -> Mesh:
    vertices, indexes = draw_list.vtx_buffer, draw_list.idx_buffer
    batches = []
    for command in draw_list.cmd_buffer:
        left, top, right, bottom = map(int, command.clip_rect)
        if command.elem_count and right > left and bottom > top:
            clip = left, top, right - left, bottom - top
            batches.append(
                Batch(command.idx_offset, command.elem_count, command.get_tex_id(), clip)
            )
    return Mesh(
        ctypes.string_at(vertices.data_address(), vertices.size() * imgui.VERTEX_SIZE),
        ctypes.string_at(indexes.data_address(), indexes.size() * imgui.INDEX_SIZE),
        batches,
    )
