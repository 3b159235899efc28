"""The patterns that mark metadata as a position or a serial number, in pictures and in videos.

Each is a regular expression, to be compiled with `re.IGNORECASE`.
"""

# The names of tags and properties. DJI writes "Longtitude".
POSITION_NAME = (
    r"gps|latitude|longt?itude|altitude|coordinates|geo:|geo_?(tag|loc|pos|data)"
    r"|(?<![a-z])(lat|lon|lng)(?![a-z])"
)
SERIAL_NAME = r"serial(?!i[sz])|(?-i:[a-z]SN\b)"

# The forms that devices write, which are strict enough to be searched for in binary data.
LOGGED_POSITION = (
    r"[+-]\d{2,6}\.\d{2,}[+-]\d{3,7}\.\d{2,}"  # ISO 6709
    r"|\$G[A-Z](RMC|GGA|GLL),"  # NMEA
    r"|(gps|\blat(itude)?|\blon(gitude)?)[\W_]{0,4}[NSEW]?\W?\d{1,3}\.\d{3}"  # a drone's log
    r"|\b[NS][: ]?\d{1,4}\.\d{4,}\W{1,3}[EW][: ]?\d{1,5}\.\d{4}"  # a dashcam's
    r"|GPSLatitude"  # XMP
)
_LABELLED_NUMBER = r"\b(gps\w*|lat|latitude|lon|lng|longitude|geo)\W{1,4}[NSEW]?\s?\d+[.,°/ ]\s?\d"
_DEGREES_AND_MINUTES = r"\d°[\d\s.'\"′″]*[NS]\b"  # noqa: RUF001
_DECIMAL_PAIR = (
    r"(^|[>\"'])[-+]?\d\d?\.\d{4,}\s*[NS]?\s*,\s*[-+]?\d{1,3}\.\d{4,}\s*[EW]?\s*($|[<\"'])"
)

# Free text that spells one out.
POSITION_TEXT = f"{LOGGED_POSITION}|{_LABELLED_NUMBER}|{_DEGREES_AND_MINUTES}|{_DECIMAL_PAIR}"
SERIAL_TEXT = (
    r"serial[ _]?(number|no\b)\W{1,4}\w"
    r"|(serial[ _]?(number|num|no)\b|serial\s*[:=#]|\bs/n\b)\W{0,4}[\w-]*\d"
    r"|\bS/?N[:=] ?\w{6}"
)
