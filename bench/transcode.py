"""A plain transcode through PyAV's own FFmpeg: transcode.py INPUT OUTPUT CODEC PRESET CRF

It is the limit for HEVC, because a system's x265 can be several times slower than PyAV's.
"""

import sys

import av

source, output, codec, preset, crf = sys.argv[1:]
with av.open(source) as reader, av.open(output, "w") as writer:
    old = reader.streams.video[0]
    new = writer.add_stream(codec, old.average_rate, {"preset": preset, "crf": crf})
    new.width, new.height, new.pix_fmt = old.width, old.height, old.pix_fmt
    old.thread_type = new.thread_type = "AUTO"
    for frame in reader.decode(old):
        frame.pict_type = 0
        writer.mux(new.encode(frame))
    writer.mux(new.encode())
