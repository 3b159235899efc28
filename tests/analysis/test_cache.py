"""The names under which results are kept."""

from pathlib import Path

from kit import written

from vfx.analysis.cache import cache_name


def test_only_the_same_question_about_the_same_file_has_the_same_name():
    first, second = (Path(written(name, "sound")) for name in ("a.wav", "b.wav"))
    name = cache_name([first], "onsets", 0.5)
    assert name == cache_name([first.absolute()], "onsets", 0.5)
    assert name != cache_name([first], "onsets", 0.6)
    assert name != cache_name([second], "onsets", 0.5)
