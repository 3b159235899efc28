"""H.264 and HEVC packets and headers, as MP4 and Matroska store them.

Newly encoded frames get parameter sets with ids that the source does not use, and the file's header
holds both. So no copied packet changes its meaning, and `avc1` and `hvc1` files keep their tags.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from vfx.core.errors import UnsafeSplice

# These are types of NAL unit in H.264.
_IDR = 5
_H264_SEI = 6
_H264_SPS = 7
_H264_PPS = 8
_H264_FILLER = 12
# These are types of NAL unit in HEVC.
_FIRST_KEYFRAME_TYPE = 16
_BLA = 18  # an open keyframe that has no leading pictures
_CRA = 21  # an open keyframe
_VPS = 32
_SPS = 33
_PPS = 34
_HEVC_FILLER = 38
_HEVC_SEI = (39, 40)
# These take just one byte more than x265's own 0, and leave no byte of a slice's header at zero.
_HEVC_PPS_IDS = range(16, 31, 2)
_SEI_HEAD = re.compile(rb"\xff*[^\xff](\xff*[^\xff])")


def units(packet: bytes | memoryview, size_length: int) -> Iterator[bytes | memoryview]:
    """Yield a packet's NAL units, each of which follows its size in `size_length` bytes."""
    at = 0
    while at + size_length < len(packet):
        size = int.from_bytes(packet[at : at + size_length])
        at += size_length
        if size:
            yield packet[at : at + size]
        at += size


def _type_of(unit: bytes | memoryview, hevc: bool) -> int:
    return (unit[0] >> 1) & 63 if hevc else unit[0] & 31


def _to_bits(unit: bytes) -> str:
    """Return a unit as a string of 0 and 1, without its escapes or its trailing bits."""
    plain = unit.replace(b"\0\0\3", b"\0\0")
    return f"{int.from_bytes(plain):0{8 * len(plain)}b}".rstrip("0")[:-1]


def _from_bits(bits: str) -> bytes:
    """Return the unit that `_to_bits` would turn into these bits."""
    padding = -(len(bits) + 1) % 8
    whole = bits + "1" + "0" * padding
    plain = int(whole, 2).to_bytes(len(whole) // 8)
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", plain)


def _to_golomb(number: int) -> str:
    """Return the bits of a number's Exp-Golomb code."""
    binary = f"{number + 1:b}"
    return "0" * (len(binary) - 1) + binary


def _read_golomb(bits: str, at: int) -> int:
    """Return the number whose Exp-Golomb code begins at this bit."""
    first_one = bits.index("1", at)
    zeros = first_one - at
    return int(bits[first_one : first_one + zeros + 1], 2) - 1


def _sps_id_position(bits: str) -> int:
    """Return where the id of an HEVC sequence parameter set is, after its sub-layers' profiles."""
    sub_layers = int(bits[20:23], 2)
    flags_at = 120
    position = flags_at + 16 if sub_layers else flags_at
    for layer in range(sub_layers):
        has_profile = bits[flags_at + 2 * layer] == "1"
        has_level = bits[flags_at + 2 * layer + 1] == "1"
        if has_profile:
            position += 88
        if has_level:
            position += 8
    return position


def _sei_is_whole(body: bytes) -> bool:
    """Return whether each message in an SEI unit ends inside the unit."""
    body = body.replace(b"\0\0\3", b"\0\0")
    at = 0
    while len(body) - at > 2:
        # The type and then the size are each a sum of bytes, which ends with one below 255.
        head = _SEI_HEAD.match(body, at)
        if not head:
            return False
        at = head.end() + sum(head[1])
    return at <= len(body)


def _first_free(taken: set[int], among: range) -> int:
    for number in among:
        if number not in taken:
            return number
    raise UnsafeSplice("it has been spliced so often that no parameter set id is free")


@dataclass(frozen=True)
class DecoderConfig:
    """A decoder configuration record, avcC or hvcC: parameter sets between bytes that are kept."""

    hevc: bool
    prefix: bytes
    parameter_sets: tuple[bytes, ...]
    suffix: bytes

    @classmethod
    def read(cls, codec: str, data: bytes | None) -> "DecoderConfig | None":
        """Parse a stream's extradata. Another codec, or a stream with start codes, gives None."""
        if codec not in ("h264", "hevc") or not data or data[0] != 1:
            return None
        hevc = codec == "hevc"
        prefix = data[:22] if hevc else data[:5]
        at = 23 if hevc else 5
        parameter_sets = []
        try:
            for array in range(data[22] if hevc else 2):
                if hevc:
                    count = int.from_bytes(data[at + 1 : at + 3])
                    at += 3
                else:
                    count = data[at] & 31 if array == 0 else data[at]
                    at += 1
                for _ in range(count):
                    size = data[at] << 8 | data[at + 1]
                    at += 2
                    if size:
                        parameter_sets.append(data[at : at + size])
                    at += size
        except IndexError:
            return None
        return cls(hevc, prefix, tuple(parameter_sets), data[at:])

    @property
    def size_length(self) -> int:
        """The number of bytes in which a packet gives the size of each NAL unit."""
        return (self.prefix[-1] & 3) + 1

    def _sets_of_type(self, unit_type: int) -> list[bytes]:
        return [unit for unit in self.parameter_sets if _type_of(unit, self.hevc) == unit_type]

    def __bytes__(self) -> bytes:
        parts = [self.prefix]
        if self.hevc:
            types = sorted({_type_of(unit, hevc=True) for unit in self.parameter_sets})
            parts.append(bytes([len(types)]))
        else:
            types = [_H264_SPS, _H264_PPS]
        for unit_type in types:
            sets = self._sets_of_type(unit_type)
            if self.hevc:
                parts.append(bytes([unit_type, 0, len(sets)]))
            else:
                reserved_bits = 0xE0 if unit_type == _H264_SPS else 0
                parts.append(bytes([reserved_bits | len(sets)]))
            parts += [len(unit).to_bytes(2) + unit for unit in sets]
        return b"".join([*parts, self.suffix])

    def is_entry_point(self, packet: memoryview) -> bool:
        """Return whether a decoder can start at this keyframe, whatever came before."""
        types = (_type_of(unit, self.hevc) for unit in units(packet, self.size_length))
        if self.hevc:
            return any(_FIRST_KEYFRAME_TYPE <= each <= _CRA for each in types)
        return _IDR in types

    def blank_damaged_sei(self, packet: memoryview) -> bool:
        """Turn SEI units that would stop a decoder into filler. Return whether there were any."""
        found = False
        for unit in units(packet, self.size_length):
            unit_type = _type_of(unit, self.hevc)
            is_sei = unit_type in _HEVC_SEI if self.hevc else unit_type == _H264_SEI
            if is_sei and not _sei_is_whole(bytes(unit[2 if self.hevc else 1 :])):
                assert isinstance(unit, memoryview)
                unit[0] = _HEVC_FILLER << 1 if self.hevc else _H264_FILLER
                found = True
        return found

    def free_id(self) -> int:
        """Return an id for a new picture parameter set, and in H.264 for its sequence set too."""
        if self.hevc:
            taken = {_read_golomb(_to_bits(unit), 16) for unit in self._sets_of_type(_PPS)}
            return _first_free(taken, _HEVC_PPS_IDS)
        taken = set()
        for unit in self.parameter_sets:
            position = 32 if _type_of(unit, hevc=False) == _H264_SPS else 8
            taken.add(_read_golomb(_to_bits(unit), position))
        # Low ids are left for sets that the source sends only in its packets.
        return _first_free(taken, range(8, 32))

    def joined(self, new: "DecoderConfig") -> "DecoderConfig":
        """Return this record with the parameter sets of newly encoded frames added."""
        if not self.hevc:  # x264 was told which id to use, but x265 cannot be
            return replace(self, parameter_sets=self.parameter_sets + new.parameter_sets)
        vps_id = _first_free({unit[2] >> 4 for unit in self._sets_of_type(_VPS)}, range(1, 16))
        known = [_to_bits(unit) for unit in self._sets_of_type(_SPS)]
        taken = {_read_golomb(bits, _sps_id_position(bits)) for bits in known}
        sps_id = _to_golomb(_first_free(taken, range(4, 16)))
        pps_id = _to_golomb(self.free_id())

        vps, sps, pps = (_to_bits(new._sets_of_type(each)[0]) for each in (_VPS, _SPS, _PPS))
        at = _sps_id_position(sps)
        renumbered = (
            f"{vps[:16]}{vps_id:04b}{vps[20:]}",
            f"{sps[:16]}{vps_id:04b}{sps[20:at]}{sps_id}{sps[at + 1 :]}",
            f"{pps[:16]}{pps_id}{sps_id}{pps[18:]}",
        )
        added = tuple(map(_from_bits, renumbered))
        return replace(self, parameter_sets=self.parameter_sets + added)

    def _packet(self, parts: Iterable[bytes]) -> bytes:
        return b"".join(len(unit).to_bytes(self.size_length) + unit for unit in parts)

    def renumbered(self, packet: bytes, new: "DecoderConfig") -> bytes:
        """Return a packet that was encoded under `new`, as it must be under `joined(new)`."""
        parts = []
        for unit in map(bytes, units(packet, new.size_length)):
            unit_type = _type_of(unit, self.hevc)
            if not self.hevc or unit_type > _PPS:
                parts.append(unit)
            elif unit_type < _VPS:  # a slice, whose header names its picture parameter set
                bits = f"{unit[2]:08b}"
                at = 2 if unit_type >= _FIRST_KEYFRAME_TYPE else 1
                changed = bits[:at] + _to_golomb(self.free_id()) + bits[at + 1 :]
                parts.append(unit[:2] + int(changed, 2).to_bytes(2) + unit[3:])
        return self._packet(parts)

    def with_broken_link(self, packet: bytes) -> bytes:
        """Mark an open HEVC keyframe as following other frames than those it was encoded after."""
        parts = []
        for unit in map(bytes, units(packet, self.size_length)):
            if _type_of(unit, hevc=True) == _CRA:
                unit = bytes([(unit[0] & 0x81) | (_BLA << 1)]) + unit[1:]
            parts.append(unit)
        return self._packet(parts)
