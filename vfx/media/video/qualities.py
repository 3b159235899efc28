"""Each encoder's settings for each `--quality`. docs/performance.md has the measurements."""

from fractions import Fraction

ENCODERS = ("libx264", "libx265", "libvpx-vp9", "libsvtav1", "ffv1", "prores_aw")
PARAMS_OPTIONS = {"libx265": "x265-params", "libsvtav1": "svtav1-params"}
HARDWARE = ("_nvenc", "_videotoolbox", "_qsv", "_amf")

_VP9 = {"b": "0", "row-mt": "1", "deadline": "realtime"}
# With these, x265 and SVT-AV1 need no more bytes than x264's veryfast for the same SSIM.
_X265_TUNING = "psy-rd=0:aq-mode=1:ipratio=1.6"
_AV1_TUNING = "tune=2:enable-tf=0:enable-variance-boost=1:enable-qm=1:keyint=10s"
# The older codecs have no crf, and their default bit rate suits only a tiny picture.
_QUANTIZERS = {
    "draft": {"qmin": "8", "qmax": "8"},
    "small": {"qmin": "6", "qmax": "6"},
    "good": {"qmin": "2", "qmax": "2"},
}
_SETTINGS = {
    "libx264": {
        "draft": {"preset": "ultrafast", "crf": "26"},
        "small": {"preset": "medium", "crf": "23"},
        "good": {"preset": "veryfast", "crf": "18"},
    },
    "libx265": {
        "draft": {"preset": "ultrafast", "crf": "28"},
        "small": {"preset": "veryfast", "crf": "25", "x265-params": _X265_TUNING},
        "good": {"preset": "veryfast", "crf": "18", "x265-params": _X265_TUNING},
    },
    "libvpx-vp9": {
        "draft": _VP9 | {"cpu-used": "8", "crf": "38"},
        "small": _VP9 | {"cpu-used": "5", "crf": "35"},
        "good": _VP9 | {"cpu-used": "5", "crf": "20"},
    },
    "libsvtav1": {
        "draft": {"preset": "12", "crf": "40"},
        "small": {"preset": "8", "crf": "35"},
        "good": {"preset": "7", "crf": "25", "svtav1-params": _AV1_TUNING},
    },
    "libvpx": {  # whose bit rate is only a ceiling
        "draft": {"b": "100M", "qmin": "40", "crf": "40"},
        "small": {"b": "100M", "qmin": "28", "crf": "28"},
        "good": {"b": "100M", "crf": "10"},
    },
    "ffv1": {"good": {"level": "3"}},
    **dict.fromkeys(("mpeg1video", "mpeg2video", "mpeg4", "mjpeg"), _QUANTIZERS),
}
_HARDWARE_BITS_A_PIXEL = {"draft": 0.08, "small": 0.08, "good": 0.3}


def quality_options(
    encoder: str, quality: str, size: tuple[int, int], rate: Fraction
) -> dict[str, str]:
    """Return an encoder's options. A quality that it has no settings for gets those of `good`."""
    if encoder.endswith(HARDWARE) and not encoder.startswith("prores"):
        # These have no crf, and their own default bit rates are far too low.
        bits = _HARDWARE_BITS_A_PIXEL.get(quality, _HARDWARE_BITS_A_PIXEL["good"])
        return {"b": str(round(size[0] * size[1] * rate * bits))}
    by_quality = _SETTINGS.get(encoder, {"good": {}})
    return dict(by_quality.get(quality, by_quality["good"]))
