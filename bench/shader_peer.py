"""filter.glsl through another tool: shader_peer.py glshader|libplacebo INPUT OUTPUT

Both get the same mainImage and vfx's encoder settings. Neither is asked to carry the sound.
"""

import os
import sys
from pathlib import Path

tool, source, output = sys.argv[1:]
code = Path(__file__).with_name("filter.glsl").read_text()

if tool == "glshader":
    shader = (
        "#version 100\nprecision highp float;\nuniform sampler2D tex; uniform float time, width, height;\n"
        "#define texture texture2D\n#define iChannel0 tex\n"
        "#define iTime time\n#define iResolution vec2(width, height)\n"
        f"{code}\nvoid main() {{ mainImage(gl_FragColor, gl_FragCoord.xy); }}"
    )
    # The conversions are on the CPU, which is faster here than glcolorconvert.
    pipeline = (
        f"filesrc location={source} ! qtdemux ! avdec_h264 ! queue ! videoconvert ! "
        "video/x-raw,format=RGBA ! glupload ! glshader SHADER ! gldownload ! queue ! videoconvert ! "
        "video/x-raw,format=I420 ! x264enc speed-preset=veryfast pass=qual quantizer=18 "
        f"bitrate=2000000 ! mp4mux ! filesink location={output}"
    )
    words = [f'fragment="{shader}"' if word == "SHADER" else word for word in pipeline.split()]
    os.environ.update(GST_GL_WINDOW="surfaceless", GST_GL_PLATFORM="egl", GST_GL_API="opengl3")
    if not os.environ.get("DISPLAY"):  # before GStreamer 1.24 it needs a screen
        os.environ.update(GST_GL_WINDOW="x11")
        os.execvp("xvfb-run", ["xvfb-run", "-a", "gst-launch-1.0", "-q", *words])
    os.execvp("gst-launch-1.0", ["gst-launch-1.0", "-q", *words])

Path("filter.hook").write_text(
    "//!HOOK MAIN\n//!BIND HOOKED\n#define iResolution HOOKED_size\n"
    "#define iTime (float(frame) / 30.0)\n"
    + code.replace("texture(iChannel0, ", "HOOKED_tex(")
    + "vec4 hook() { vec4 result; mainImage(result, HOOKED_pos * HOOKED_size); return result; }\n"
)
cheapest = "upscaler=bilinear:downscaler=bilinear:dithering=none:sigmoid=0:disable_linear=1"
command = (
    f"ffmpeg -v error -nostdin -y -init_hw_device vulkan -i {source} -an -vf "
    f"hwupload,libplacebo=custom_shader_path=filter.hook:format=yuv420p:{cheapest},"
    f"hwdownload,format=yuv420p -c:v libx264 -preset veryfast -crf 18 {output}"
)
os.execvp("ffmpeg", command.split())
