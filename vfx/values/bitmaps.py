"""Pictures that a caller holds in memory: NumPy arrays and Pillow images."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from vfx.core import limits
from vfx.core.errors import TimelineError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

InMemory: TypeAlias = "NDArray[Any] | Image"

_SAMPLE_TYPES = ("bool", "uint8", "uint16", "float16", "float32", "float64")
_BRIGHTEST = 16  # in sRGB's encoding this is about 700 times the light of white, past any HDR


def is_image(raw: object) -> bool:
    """Return whether it is a Pillow image. Importing Pillow to ask would slow every start."""
    return hasattr(raw, "getbands")


def is_in_memory(raw: object) -> bool:
    return is_image(raw) or (hasattr(raw, "dtype") and getattr(raw, "ndim", 0) > 1)


class Bitmap:
    """A checked copy of an array or an image, so that the caller may go on changing their own."""

    def __init__(self, raw: Any) -> None:
        if not is_image(raw):
            _check_array(raw)
        width, height = self.size = raw.size if is_image(raw) else (raw.shape[1], raw.shape[0])
        if not (width and height):
            raise TimelineError(f"the picture is {width}x{height}, and so empty.")
        limits.check_size(width, height, "the picture")
        try:
            self.picture = raw.copy()
        except (OSError, ValueError) as error:  # Pillow reads a file only now
            raise TimelineError(f"the image is closed, cut off or damaged: {error}.") from error
        _check_floats(self.picture)

    @cached_property
    def digest(self) -> str:
        import hashlib

        picture = self.picture
        if is_image(picture):
            form = picture.mode, picture.getpalette(), picture.info.get("transparency")
        else:
            form = picture.dtype.str, picture.shape, None
        digest = hashlib.sha256(repr(form).encode())
        digest.update(picture.tobytes())
        return digest.hexdigest()[:16]

    def __repr__(self) -> str:
        """Effects are compared by their text, so this differs wherever the pixels do."""
        return "<picture {}x{} {}>".format(*self.size, self.digest)


def _check_array(array: Any) -> None:
    if not hasattr(array.dtype, "kind"):
        raise TimelineError(f"it is a {type(array).__name__}. Convert it to a NumPy array.")
    if array.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise TimelineError(
            f"the array's shape is {array.shape}. It must be (H, W), (H, W, 3) or (H, W, 4)."
        )
    if array.dtype.name not in _SAMPLE_TYPES:
        raise TimelineError(
            f"the array holds {array.dtype}, whose white is not known. "
            "Convert it to uint8, uint16, bool, or floats from 0 to 1."
        )


def _check_floats(picture: Any) -> None:
    """Refuse floats that were meant to run to 255, which would all show as white."""
    if is_image(picture):
        largest = picture.getextrema()[1] if picture.mode == "F" else 0
    else:
        largest = picture.max() if picture.dtype.kind == "f" else 0
    if largest > _BRIGHTEST:
        raise TimelineError(
            f"it holds floats up to {largest:g}, and white is 1. "
            "Divide it by 255, or convert it to 8 bits."
        )
