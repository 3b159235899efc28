"""How well `slowmo` finds frames that were held out: flow.py CLIP...

Every second frame of a stretch of each clip is dropped, the rest are played at half speed, and the
frames that were made are compared with those that were dropped, by the PSNR of their luma.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

import vfx

FIRST, COUNT = 30, 60


def lumas(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]


def lossless(source, filters, target):
    command = ["ffmpeg", "-v", "error", "-y", "-i", source, "-an", "-vf", filters, "-r", "30"]
    subprocess.run([*command, "-pix_fmt", "yuv420p", target], check=True)


def scores(clip, folder):
    """The mean PSNR in dB with `blend`, and with `flow`."""
    whole, halved, made = (Path(folder, f"{name}.y4m") for name in ("whole", "halved", "made"))
    lossless(clip, f"trim=start_frame={FIRST}:end_frame={FIRST + COUNT},settb=1/30,setpts=N", whole)
    # The padding gives slow motion the time to play all of what is left.
    lossless(
        whole, f"framestep=2,settb=1/30,setpts=N,tpad=stop={COUNT // 2}:stop_mode=clone", halved
    )
    truth = lumas(whole)[1:-1:2]
    for between in ("blend", "flow"):
        effect = vfx.Slowmo(speed=0.5, recover=0, duration="100%", between=between)
        vfx.apply(halved, made, effect, overwrite=True)
        yield np.mean(list(map(cv2.PSNR, truth, lumas(made)[1::2])))


if __name__ == "__main__":
    print("| clip | blend | flow | gain |\n|---|---|---|---|")
    for clip in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            blend, flow = scores(clip, folder)
        print(f"| {Path(clip).stem} | {blend:.1f} | {flow:.1f} | {flow - blend:.1f} |", flush=True)
