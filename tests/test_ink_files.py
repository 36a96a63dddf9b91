"""Every pen format gives the same strokes, the right way up."""

import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inkshield import DocumentError, Sample, read_ink, write_ink
from inkshield.ink.sample import PRESSURE, TILT_X, TILT_Y, TIME

# A "T": its bar, then its stem going down.
T = [[[0, 0], [10, 0], [20, 0]], [[10, 0], [10, 15], [10, 30]]]
REAL_FILES = Path(__file__).parents[2] / "shared/data/ink-files"


def inkml(body):
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'


def pot():
    points = [n for stroke in T for point in (*stroke, (-1, 0)) for n in point] + [-1, -1]
    return struct.pack(f"<H4sH{len(points)}h", 8 + 2 * len(points), b"\0T\0\0", 2, *points)


def rows(template, separator="\n"):
    return separator.join(
        template.format(x=x, y=y, up=-y, stroke=s, t=1000 * s + 10 * n, seconds=s + n / 100)
        for s, stroke in enumerate(T)
        for n, (x, y) in enumerate(stroke)
    )


FILES = {
    "InkML": inkml("<trace>0 0, 10 0, 20 0</trace><trace>10 0,10 15,10 30</trace>"),
    "InkML differences": inkml("""<trace>0 0,'10'0,"0"0</trace><trace>10 0,!10'15,* *</trace>"""),
    "InkML contexts": inkml(
        """<definitions><traceFormat xml:id="f"><channel name="F" max="10"/>
        <channel name="Y" orientation="-ve"/>
        <channel name="X"/></traceFormat><context xml:id="a" traceFormatRef="#f"/>
        <context xml:id="b" contextRef="#a"/></definitions><trace>0 0,10 0,20 0</trace>
        <traceGroup contextRef="#b"><trace type="penUp">0 9 9</trace>
        <trace>5 0 10,5-15 10,5-30 10</trace></traceGroup>"""
    ),
    "InkML resolutions": inkml(
        """<context><inkSource><traceFormat><channel name="X"/><channel name="Y"/></traceFormat>
        <channelProperties>
        <channelProperty channel="Y" name="resolution" value="2"/></channelProperties></inkSource></context>
        <trace>0 0,10 0,20 0</trace><trace>10 0,10 30,10 60</trace>"""
    ),
    "IAM": "<WhiteboardCaptureSession><StrokeSet>"
    + "".join("<Stroke>" + "".join(f'<Point x="{x}" y="{y}"/>' for x, y in s) + "</Stroke>" for s in T)
    + "</StrokeSet></WhiteboardCaptureSession>",
    "UNIPEN": '.COORD Y X\n.SEGMENT WORD 0-2 OK "T"\n.PEN_DOWN\n30 0\n30 10\n30 20\n.PEN_UP\n9 9\n'
    ".PEN_DOWN\n30 10\n15 10\n0 10\n.PEN_UP\n",
    "SVC": "7\n0 30 0 1\n10 30 8 1\n20 30 16 1\n15 30 24 0\n10 30 32 1\n10 15 40 1\n10 0 48 1\n",
    "POT": pot(),
    "CSV": "stroke,x,y\n" + rows("{stroke},{x},{y}"),
    "CSV from a spreadsheet": '\ufeffCase 12;;\r\n;;\r\n"Y (mm)";X [mm];Stroke ID\r\n'
    + rows("{y},0;{x};{stroke}", "\r\n;;\r\n"),
    "CSV with units and grouped digits": "x;y;stroke;t\nmm;mm;;ms\n"
    + rows("{x};{y};{stroke};1.722.44{stroke}.000,5"),
    "CSV with hovering": "stroke,x,y,p\n0,5,5,0\n0,6,6,0\n" + rows("{stroke},{x},{y},9"),
    "CSV with times alone": "x\ty\tTime\n" + rows("{x}\t{y}\t{seconds}"),
    "CSV with pen state": "x,y,pen_down\n0,0,TRUE\n10,0,1\n20,0,1\n5,5,false\n10,0,1\n10,15,1\n10,30,1",
}


def read(tmp_path, content):
    (tmp_path / "ink.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_ink(tmp_path / "ink.txt")


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_upright_strokes(tmp_path, name):
    (sample,) = read(tmp_path, FILES[name])
    assert [(stroke[:, :2] - sample.points[0, :2]).tolist() for stroke in sample.strokes] == T


def test_channels_come_in_our_units(tmp_path):
    channels = (
        '<channel name="X"/><channel name="Y"/><channel name="T" units="s"/><channel name="F" max="200"/>'
    )
    angles = '<channel name="OA"/><channel name="OE"/>'
    (sample,) = read(
        tmp_path, inkml(f"<traceFormat>{channels}{angles}</traceFormat><trace>1 2 1.5 50 0 45</trace>")
    )
    assert sample.points[0, [TIME, PRESSURE, TILT_X, TILT_Y]] == pytest.approx([1500, 0.25, 45, 0])
    assert read(tmp_path, FILES["CSV with times alone"])[0].points[1, TIME] == 10


def test_unipen_gives_a_sample_for_each_word_not_each_letter(tmp_path):
    stroke = ".PEN_DOWN\n0 0\n1 1\n.PEN_UP\n"
    segments = '.SEGMENT WORD 0-1 ? "to"\n.SEGMENT WORD 2 ? "a"\n' + "".join(
        f".SEGMENT CHARACTER {n}\n" for n in range(3)
    )
    assert [(s.text, len(s.lengths)) for s in read(tmp_path, segments + 3 * stroke)] == [("to", 2), ("a", 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no ink"),
        (inkml(""), "no ink"),
        (FILES["InkML"][:-9], "truncated"),
        (inkml('<trace contextRef="#gone">1 2</trace>'), "doesn't define"),
        (inkml("<trace>1 2, 3</trace>"), "no X and Y"),
        (inkml("<trace>1 1e999</trace>"), "out of range"),
        ('<!DOCTYPE ink [<!ENTITY a "1 2">]><ink><trace>&a;</trace></ink>', "entities"),
        ("<ink>" + "<traceGroup>" * 5000 + "</traceGroup>" * 5000 + "</ink>", "damaged"),
        (pot() + pot()[:-6], "character 2 is truncated"),
        ("90\n" + FILES["SVC"][2:], "truncated"),
        (".WRITER_ID a\n.PEN_DOWN\n1 1\n.WRITER_ID b\n.PEN_DOWN\n1 1\n", "2 writers"),
        ("x,y\n1,2\n3,4", "where strokes end"),
        ("x,y,stroke\n1,2,0\n3,four,0", "line 3: 'four'"),
        ("x,y,stroke\n1,5,2,5,0", "line 2 has 5 cells"),
        ('x,y,stroke\n998,2,0\n"1,002",2,0', "thousands or a decimal"),
        ("writer,x,y,t\nA,1,1,0\nB,2,2,5", "2 writers"),
        ("Dear diary", "it is not InkML"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    with pytest.raises(DocumentError, match=rf"^ink\.txt: .*{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize("name", FILES)
@given(
    st.integers(0, 400),
    st.integers(0, 8),
    st.binary(max_size=3) | st.sampled_from([b"-", b"?", b"e9", b"\n", b","]),
)
def test_damage_gives_samples_or_our_own_error(tmp_path, name, place, cut, junk):
    data = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    place %= len(data)
    try:
        samples = read(tmp_path, data[:place] + junk + data[place + cut :])
    except DocumentError as error:
        assert str(error).startswith("ink.txt: ")
    else:
        assert all(np.isfinite(sample.points[:, :2]).all() for sample in samples)


@st.composite
def samples(draw):
    shape = st.tuples(st.integers(1, 6), st.just(draw(st.sampled_from([2, 3, 4, 6]))))
    strokes = draw(st.lists(arrays(float, shape, elements=st.floats(-1e6, 1e6)), min_size=1, max_size=4))
    for stroke in strokes:
        stroke[:, PRESSURE : PRESSURE + 1] %= 1
    text = draw(st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=8))
    return Sample.of(strokes, draw(st.sampled_from(["stylus", "mouse", "touch"])), text=text, device="<&>")


@given(st.lists(samples(), min_size=1, max_size=3))
def test_inkml_round_trips(tmp_path, written):
    (tmp_path / "ink.inkml").unlink(missing_ok=True)
    write_ink(tmp_path / "ink.inkml", written)
    for before, after in zip(written, read_ink(tmp_path / "ink.inkml"), strict=True):
        assert np.array_equal(before.points, after.points, equal_nan=True)
        assert (after.sha256, after.tool, after.text, after.device) == (
            before.sha256,
            before.tool,
            before.text,
            "<&>",
        )


def test_writing_never_replaces_a_file(tmp_path):
    ink = read(tmp_path, FILES["CSV"])
    with pytest.raises(DocumentError, match="another name"):
        write_ink(tmp_path / "ink.txt", ink)
    assert (tmp_path / "ink.txt").read_text() == FILES["CSV"]


@pytest.mark.skipif(not REAL_FILES.is_dir(), reason="other programs' files are not in the repository")
@pytest.mark.parametrize(
    ("name", "count", "strokes"),
    [
        ("casia-200-characters.pot", 200, 2),
        ("crohme-HAMEX.inkml", 1, 5),
        ("crohme-MfrDB-xyt.inkml", 1, 4),
        ("iam-line.xml", 1, 20),
        ("journal_output.xml", 1, 116),
        ("onenote_web.xml", 1, 6),
        ("pendigits-30-digits.unipen", 30, 1),
        ("powerpoint-ink1.xml", 1, 9),
        ("signal.svc", 1, 5),
        ("wacom-sensor.csv", 1, 4),
        ("word_output.xml", 1, 1),
    ],
)
def test_other_programs_files(name, count, strokes):
    ink = read_ink(REAL_FILES / name)
    assert (len(ink), len(ink[0].lengths)) == (count, strokes)
