"""Pictures and videos agree on which text is private."""

import pytest

from vfx.media.image.contents import COMMENT, Block
from vfx.media.image.privacy import without_location
from vfx.media.video.location import is_private_tag


@pytest.mark.parametrize(
    ("text", "is_private"),
    [
        ("$GPRMC,123519,A,4807.038,N,01131.000,E", True),
        ("N48.857700 E2.295000", True),
        ("+4851.46+00217.70/", True),
        ("lng: 2.29", True),
        ("48.85770 N, 2.29500 E", True),
        ("SN: WJ7JB001", True),
        ("serial #441325", True),
        ("On location, with no GPS", False),
        ("Serial Experiments, part 2", False),
    ],
)
def test_a_comment_is_private_in_both_or_in_neither(text, is_private):
    kept, _ = without_location([Block(COMMENT, text.encode())])
    assert (not kept) == is_private
    assert is_private_tag("comment", text) == is_private
