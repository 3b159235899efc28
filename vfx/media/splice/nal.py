"""H.264 and HEVC packets and headers, as MP4 and Matroska store them.

A new stretch gets parameter sets with ids that the source does not use, and the file's header holds
both. So no copied packet changes its meaning, and `avc1` and `hvc1` files keep their tags.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vfx.core.errors import Unsafe

_CRA, _BLA = 21, 18  # HEVC's open keyframe, and the same once it has no leading pictures
_VPS, _SPS, _PPS = 32, 33, 34
# These take just one byte more than x265's own 0, and leave no byte of a slice's header at zero.
_SLICE_IDS = range(16, 31, 2)


def units(packet: bytes | memoryview, length: int) -> Iterator[bytes | memoryview]:
    """Each is preceded by its size, in `length` bytes."""
    at = 0
    while at + length < len(packet):
        size = int.from_bytes(packet[at : at + length])
        if size:
            yield packet[at + length : at + length + size]
        at += length + size


def _kind(unit: bytes | memoryview, hevc: bool) -> int:
    return unit[0] >> 1 & 63 if hevc else unit[0] & 31


def _bits(unit: bytes) -> str:
    """Without its escapes or its closing bits."""
    plain = unit.replace(b"\0\0\3", b"\0\0")
    return f"{int.from_bytes(plain):0{8 * len(plain)}b}".rstrip("0")[:-1]


def _unit(bits: str) -> bytes:
    closed = bits + "1" + "0" * (-(len(bits) + 1) % 8)
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", int(closed, 2).to_bytes(len(closed) // 8))


def _golomb(number: int) -> str:
    return "0" * ((number + 1).bit_length() - 1) + f"{number + 1:b}"


def _number(bits: str, at: int) -> int:
    first = bits.index("1", at)
    return int(bits[first : 2 * first - at + 1], 2) - 1


def _sps_id_at(bits: str) -> int:
    """In an HEVC sequence set, past the profile of each sub-layer."""
    layers, at = int(bits[20:23], 2), 120
    flags = [bits[at + 2 * layer : at + 2 * layer + 2] for layer in range(layers)]
    return at + 16 * bool(layers) + sum(88 * int(flag[0]) + 8 * int(flag[1]) for flag in flags)


@dataclass(frozen=True)
class Header:
    """An avcC or hvcC record."""

    hevc: bool
    start: bytes
    sets: tuple[bytes, ...]
    end: bytes

    @classmethod
    def read(cls, codec: str, data: bytes | None) -> "Header | None":
        """None for another codec, or for a stream that has start codes."""
        if codec not in ("h264", "hevc") or not data or data[0] != 1:
            return None
        hevc, sets = codec == "hevc", []
        at = 23 if hevc else 5
        try:
            for array in range(data[22] if hevc else 2):
                count = (
                    int.from_bytes(data[at + 1 : at + 3])
                    if hevc
                    else data[at] & (255 if array else 31)
                )
                at += 3 if hevc else 1
                for _ in range(count):
                    size = data[at] << 8 | data[at + 1]
                    sets += [data[at + 2 : at + 2 + size]] * bool(size)
                    at += 2 + size
        except IndexError:
            return None
        return cls(hevc, data[: 22 if hevc else 5], tuple(sets), data[at:])

    @property
    def length(self) -> int:
        return (self.start[-1] & 3) + 1

    def _of(self, kind: int) -> list[bytes]:
        return [unit for unit in self.sets if _kind(unit, self.hevc) == kind]

    def __bytes__(self) -> bytes:
        kinds = sorted({_kind(unit, True) for unit in self.sets}) if self.hevc else [7, 8]
        parts = [self.start, bytes([len(kinds)]) * self.hevc]
        for kind in kinds:
            sets = self._of(kind)
            count = bytes([kind, 0, len(sets)] if self.hevc else [len(sets) | 0xE0 * (kind == 7)])
            parts += [count, *(len(unit).to_bytes(2) + unit for unit in sets)]
        return b"".join([*parts, self.end])

    def restarts(self, packet: memoryview) -> bool:
        """Whether a decoder can take up the stream at this keyframe, whatever came before."""
        kinds = (_kind(unit, self.hevc) for unit in units(packet, self.length))
        return any(16 <= kind <= _CRA if self.hevc else kind == 5 for kind in kinds)

    def _free(self, taken: set[int], among: range) -> int:
        if free := sorted(set(among) - taken):
            return free[0]
        raise Unsafe("it has been spliced so often that no parameter set id is free")

    def free_id(self) -> int:
        """For the new picture set, and in H.264 for the sequence set too."""
        if self.hevc:
            return self._free({_number(_bits(unit), 16) for unit in self._of(_PPS)}, _SLICE_IDS)
        places = ((unit, 32 if _kind(unit, False) == 7 else 8) for unit in self.sets)
        # Low ids are left for sets that the source sends only in its packets.
        return self._free({_number(_bits(unit), at) for unit, at in places}, range(8, 32))

    def joined(self, new: "Header") -> "Header":
        """With the sets of a new stretch too. x264 was told its id, and x265 cannot be."""
        if not self.hevc:
            return replace(self, sets=self.sets + new.sets)
        vps = self._free({unit[2] >> 4 for unit in self._of(_VPS)}, range(1, 16))
        known = (_bits(unit) for unit in self._of(_SPS))
        sps = self._free({_number(bits, _sps_id_at(bits)) for bits in known}, range(4, 16))
        video, sequence, picture = (_bits(new._of(kind)[0]) for kind in (_VPS, _SPS, _PPS))
        at = _sps_id_at(sequence)
        renumbered = (
            f"{video[:16]}{vps:04b}{video[20:]}",
            f"{sequence[:16]}{vps:04b}{sequence[20:at]}{_golomb(sps)}{sequence[at + 1 :]}",
            f"{picture[:16]}{_golomb(self.free_id())}{_golomb(sps)}{picture[18:]}",
        )
        return replace(self, sets=self.sets + tuple(map(_unit, renumbered)))

    def _packet(self, parts: Iterator[bytes]) -> bytes:
        return b"".join(len(unit).to_bytes(self.length) + unit for unit in parts)

    def adopted(self, packet: bytes, new: "Header") -> bytes:
        """A packet of a new stretch, as it must be under `joined(new)`."""

        def parts() -> Iterator[bytes]:
            for unit in map(bytes, units(packet, new.length)):
                kind = _kind(unit, self.hevc)
                if self.hevc and kind < _VPS:
                    first, flags = f"{unit[2]:08b}", 1 + (kind >= 16)
                    changed = first[:flags] + _golomb(self.free_id()) + first[flags + 1 :]
                    yield unit[:2] + int(changed, 2).to_bytes(2) + unit[3:]
                elif not (self.hevc and kind <= _PPS):
                    yield unit

        return self._packet(parts())

    def resumed(self, packet: bytes) -> bytes:
        """The first packet after a new stretch. An open keyframe must say that its link is cut."""
        return self._packet(
            bytes([unit[0] & 0x81 | _BLA << 1]) + unit[1:]
            if self.hevc and _kind(unit, True) == _CRA
            else unit
            for unit in map(bytes, units(packet, self.length))
        )
