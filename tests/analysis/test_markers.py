"""Editing programs' lists of markers, in any language and with any names."""

import csv
import io
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import vfx
from vfx.analysis.tables import read_rows

TIMECODES = ["00:00:00:00", "00:00:00:20", "00:00:01:05"]
PREMIERE_HEADINGS = [
    "Marker Name|Description|In|Out|Duration|Marker Type",
    "Nom du marqueur|Description|Entrée|Sortie|Durée|Type de marqueur",
    "Markenname|Beschreibung|In-Point|Out-Point|Dauer|Markentyp",
    "マーカー名|説明|イン|アウト|デュレーション|マーカーの種類",
]
AWKWARD = ["#1 hit", '"Boom" here', '"open', '12"', "1,000", "Start", "time", "", "a;b", "1.5"]
NAMES = st.one_of(
    st.sampled_from([*AWKWARD, "09:00:00:00", "one\ntwo", "a\u2028b"]),
    st.text('#",; 1:é命', max_size=12),
)


def timecodes_in(text, encoding="utf-8"):
    Path("markers.csv").write_bytes(text.encode(encoding))
    names, rows = read_rows(Path("markers.csv"))
    assert not names and not any(row.cells for row in rows)
    return [str(row.time.timecode or float(row.time.amount)) for row in rows]


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("heading", PREMIERE_HEADINGS)
@given(st.lists(st.tuples(NAMES, NAMES), min_size=3, max_size=3))
@example([("Start", "one\ntwo"), ('"open', ""), ('12"', "09:00:00:00")])
def test_premieres_markers_give_their_in_points_as_exported_or_saved_again(heading, labels):
    rows = [heading.split("|")]
    for label, start in zip(labels, TIMECODES, strict=True):
        rows.append([*label, start, "00:00:09:00", "00:00:05:00", "Commentaire"])
    exported = "".join("\t".join(row) + "\t\r\n" for row in rows)
    assert timecodes_in(exported, "utf-16") == TIMECODES
    assert timecodes_in(as_csv(rows)) == timecodes_in(as_csv(rows, ";")) == TIMECODES


@pytest.mark.parametrize("name", [*AWKWARD, "one\ntwo"])
@pytest.mark.parametrize(
    "heading",
    [
        "#|Name|Source In|Source Out|Record In|Record Out|Color|Notes",
        "#|Nombre|Entrada original|Salida original|Entrada de grabación|Salida|Color|Notas",
        "#|名称|源入点|源出点|录制入点|录制出点|颜色|备注",
    ],
)
def test_resolves_markers_give_their_places_on_the_timeline(heading, name):
    rows = [
        [number, name, "07:00:00:00", "07:00:00:01", start, "00:00:09:00", "Blue", name]
        for number, start in enumerate(TIMECODES)
    ]
    rows[0][1] = "plain"
    assert timecodes_in(as_csv([heading.split("|"), *rows])) == TIMECODES


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize(
    "heading",
    ["Name|Start|Duration|Time Format|Type|Description", "Nom|Début|Durée|Format|Type|Description"],
)
def test_auditions_markers_give_their_starts(heading, name):
    rows = [f"{name}|{start}|0:00.000|decimal|Cue|" for start in ("0:00.500", "1:01.250")]
    assert timecodes_in("\n".join([heading, *rows]).replace("|", "\t")) == ["0.5", "61.25"]


@pytest.mark.parametrize("name", AWKWARD)
def test_avids_markers_need_no_heading(name):
    rows = [f"Ann\t{start}\tV1\tred\t{name}\t1" for start in TIMECODES]
    assert timecodes_in("\n".join(rows)) == TIMECODES


@pytest.mark.parametrize("name", AWKWARD)
def test_a_table_keeps_each_row_whatever_its_name_and_drops_its_comments(name):
    Path("hits.tsv").write_text(f'name\ttime\n{name}\t1\n# loud ones\t\n12"\t2\n')
    assert [row.time.amount for row in read_rows(Path("hits.tsv"))[1]] == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a|b|c|d|e|f\nhit||soon|00:00:01:00|00:00:00:00|Comment\n", "line 2"),
        ("Nom|Début|Type\na|0:01.5|Cue\nb|bientôt|Cue\n", "line 3"),
        ("Durée|Fin|Début|Nom\n0:02.0|0:03.0|0:01.0|a\n0:00.0|0:05.0|0:05.0|b\n", "`time`"),
        ("Zeit|x|y\n0:01.5|0.2|0.3\n", "`time`"),
    ],
)
def test_a_list_that_would_lose_a_marker_or_its_values_is_refused(text, message):
    with pytest.raises(vfx.TimelineError, match=message):
        timecodes_in(text.replace("|", "\t"))
