"""Names that the system refuses."""

from pathlib import Path

import pytest
from kit import save, texture

import vfx
from vfx.preview.app import Preview


def test_an_overlong_timeline_name_gets_an_error_of_vfxs_own():
    source = Path(save("in.png", texture()))
    with pytest.raises(vfx.UsageError, match="must end in"):
        Preview(source, Path("n" * 300), [], {})
