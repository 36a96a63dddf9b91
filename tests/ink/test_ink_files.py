"""Every pen format gives the same strokes, the right way up."""

import gzip
import io
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from inkshield import DocumentError, Sample, read_ink, write_ink
from inkshield.ink.sample import PRESSURE, TILT_X, TILT_Y, TIME

# A "T": its bar, then its stem going down.
T = [[[0, 0], [10, 0], [20, 0]], [[10, 0], [10, 15], [10, 30]]]
REAL_FILES = Path(__file__).parents[3] / "shared/data/ink-files"
FAULTS = REAL_FILES.parents[1] / "faults/pen"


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


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def field(number, *parts):
    if isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    return varint(number << 3 | 2) + varint(len(body := b"".join(parts))) + body


def steps(number, values):
    return field(number, *(varint(2 * abs(n) - (n < 0)) for n in np.diff(values, prepend=0).tolist()))


def uim(inputs, strokes, old=False, packed=False):
    chunks = {b"HEAD": b"\3\1\0\0" + bytes([3, 1, 0, 1, 2 * packed, 0, 0, 0]) * 2}
    chunks |= {b"INPT": inputs, b"INKD": strokes}
    if old:
        chunks = {b"HEAD": b"\3\0\0", b"DATA": field(1, inputs) + field(2, strokes)}
    body = b"".join(
        name + struct.pack("<I", len(own)) + own + bytes(len(own) % 2) for name, own in chunks.items()
    )
    return b"RIFF" + struct.pack("<I", len(body) + 4) + b"UINK" + body


def uim_sensors(old=False):
    resolution = b"\x21" + struct.pack("<d", 96 / 0.0254)
    channels = [
        field(2, field(1, name), field(2, b"will://channel/" + name), resolution) for name in (b"X", b"Y")
    ]
    inputs = field(1, field(5, field(2, *channels)))
    for name, stroke in zip((b"a", b"b", b"erased"), [*T, [[5, 5], [6, 6]]], strict=True):
        x, y = np.transpose(stroke)
        columns = field(5, field(1, b"X"), steps(2, x)), field(5, field(1, b"Y"), steps(2, y))
        inputs += field(2, field(1, name), *columns)
    return uim(inputs, b"".join(field(1, field(20 if old else 15, name)) for name in (b"a", b"b")), old)


TRACES = "<trace>0 0,10 0,20 0</trace><trace>10 0,10 15,10 30</trace>"
WIDE_DIGITISER = """<context><inkSource xml:id="{}"><traceFormat><channel name="X"/><channel name="Y"/>
    </traceFormat><channelProperties><channelProperty channel="X" name="resolution" value="1"/>
    <channelProperty channel="Y" name="resolution" value="1.8"/></channelProperties></inkSource></context>"""
FILES = {
    "InkML from Office": inkml(WIDE_DIGITISER.format("inkSrc0") + TRACES),
    "InkML tip switch": inkml(
        """<traceFormat><channel name="X"/><channel name="Y"/><intermittentChannels><channel name="S"/>
        </intermittentChannels></traceFormat>
        <trace type="indeterminate">0 0 T,10 0,20 0,15 5 F,12 2,10 0 T,10 15,10 30</trace>"""
    ),
    "InkML continued": inkml(
        """<trace xml:id="a" continuation="begin">0 0</trace>
        <trace xml:id="b" continuation="middle" priorRef="#a">'10'0</trace><trace>10 0,10 15,10 30</trace>
        <trace continuation="end" priorRef="#b">20 0</trace>"""
    ),
    "InkML in Shift JIS": (
        '<?xml version="1.0" encoding="Shift_JIS"?>' + inkml("<annotation>筆跡</annotation>" + TRACES)
    ).encode("sjis"),
    "Word": zipped({"word/ink/ink1.xml": inkml(WIDE_DIGITISER.format("source") + TRACES)}),
    "PowerPoint": zipped({"ppt/slides/slide1.xml": "<a/>", "ppt/ink/ink1.xml": inkml(TRACES)}),
    "Xournal++": gzip.compress(
        b"""<xournal><page><layer><stroke tool="pen" width="2 1 1">0 0 10 0 20 0</stroke>
        <stroke tool="highlighter" width="9">0 0 9 9</stroke>
        <stroke tool="pen" width="2">10 0 10 15 10 30</stroke></layer></page><page/></xournal>""",
        mtime=0,
    ),
    "UIM": uim_sensors(),
    "UIM 3.0": uim_sensors(old=True),
    "UIM curves": uim(b"", b"".join(field(1, field(6, *map(steps, (1, 2), np.transpose(s)))) for s in T)),
    "CSV of one name in three spellings": "writer,stroke,x,y\n"
    + rows("Zoë A,{stroke},{x},{y}").replace("Zoë A", "ZOË  A", 1).replace("Zoë", "Zoe\u0308", 1),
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
        (uim(b"", b"", packed=True), "compressed"),
        ("<svg/>", "no pen movement"),
        (zipped({"word/document.xml": "<a/>"}), "no ink that was drawn"),
        (FILES["Word"][:-30], "truncated"),
        (FILES["Xournal++"][:-30], "truncated"),
        (FILES["UIM"][:-5], "truncated"),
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
    air = [stroke[: draw(st.integers(0, 2))] for stroke in (*strokes, strokes[0])]
    tool = draw(st.sampled_from(["stylus", "mouse", "touch"]))
    return Sample.of(strokes, tool, air, text=text, device="<&>")


@given(st.lists(samples(), min_size=1, max_size=3))
def test_inkml_round_trips(tmp_path, written):
    (tmp_path / "ink.inkml").unlink(missing_ok=True)
    write_ink(tmp_path / "ink.inkml", written)
    for before, after in zip(written, read_ink(tmp_path / "ink.inkml"), strict=True):
        assert np.array_equal(before.points, after.points, equal_nan=True)
        assert np.array_equal(before.air, after.air, equal_nan=True)
        assert np.array_equal(before.air_lengths, after.air_lengths)
        assert (after.sha256, after.tool, after.text, after.device) == (
            before.sha256,
            before.tool,
            before.text,
            "<&>",
        )


@pytest.mark.parametrize(
    ("name", "lengths"),
    [
        ("InkML contexts", [0, 1, 0]),
        ("InkML tip switch", [0, 2, 0]),
        ("UNIPEN", [0, 1, 0]),
        ("SVC", [0, 1, 0]),
        ("CSV with hovering", [2, 0, 0]),
        ("POT", [0, 0, 0]),
    ],
)
def test_movement_in_the_air_is_kept(tmp_path, name, lengths):
    assert [len(move) for move in read(tmp_path, FILES[name])[0].air_moves] == lengths


@pytest.mark.parametrize(
    ("content", "written", "device"),
    [
        (
            inkml(
                '<context><inkSource manufacturer="Acme" model="Z1"/>'
                '<timestamp timeString="2011-02-13T23:35:52"/></context>' + TRACES
            ),
            "2011-02-13T23:35:52",
            "Acme Z1",
        ),
        (".DATE 9 23 94\n.PAD Acme\n" + FILES["UNIPEN"], "1994-09-23", "Acme"),
        ("x,y,t\n0,0,1700000000.00\n1,1,1700000000.01", "2023-11-14T22:13:20+00:00", ""),
        ("x,y,t\n0,0,1700000000\n1,1,1700000010", "", ""),  # ms since the computer started
    ],
    ids=["InkML", "UNIPEN", "CSV", "CSV of no date"],
)
def test_the_date_and_device_are_the_files_own(tmp_path, content, written, device):
    (sample,) = read(tmp_path, content)
    assert (sample.written, sample.device) == (written, device)


@pytest.fixture
def collection(tmp_path):
    """Laid out like the public UNIPEN collection. Gives the file of segments."""
    (ink := tmp_path / "set/include/abc/data/w1.dat").parent.mkdir(parents=True)
    ink.write_text(
        ".INCLUDE abc/data/w1.dat\n" + "".join(f".PEN_DOWN\n{n} 0\n{n} 1\n{n} 2\n" for n in range(5))
    )
    (tmp_path / "private.dat").write_text(".PEN_DOWN\n7 7\n")
    (segments := tmp_path / "set/data/1a/abc/w1.dat").parent.mkdir(parents=True)
    return segments


def test_unipen_takes_its_segments_from_an_included_file(collection):
    collection.write_text(
        '.INCLUDE abc/doc/abc.doc\n.INCLUDE abc/data/w1.dat\n.SEGMENT C 1 ? "a"\n.SEGMENT C 2:1-3:0,4 ? "b"'
    )
    assert [(s.text, s.points[:, 0].tolist()) for s in read_ink(collection)] == [
        ("a", [1, 1, 1]),
        ("b", [2, 2, 3, 4, 4, 4]),
    ]


@pytest.mark.parametrize("name", ["../../../../private.dat", "{}/private.dat", "private.dat"])
def test_unipen_includes_nothing_from_outside_its_collection(collection, tmp_path, name):
    collection.write_text(f".INCLUDE {name.format(tmp_path)}\n")
    with pytest.raises(DocumentError, match="neither in its folder"):
        read_ink(collection)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "PDF", "TIFF", "WEBP", "GIF", "BMP"])
def test_a_scan_is_said_to_hold_no_pen_movement(tmp_path, kind):
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), kind)
    with pytest.raises(DocumentError, match="holds no pen movement"):
        read(tmp_path, picture.getvalue())


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"x,y,p\n" + b"1,2,3\n" * 4_100_000,
        lambda: inkml(f"<trace>{'1 2,' * 4_100_000}</trace>").encode(),
    ],
    ids=["CSV", "InkML"],
)
def test_a_huge_file_is_refused_in_little_memory(tmp_path, make):
    size = (tmp_path / "huge").write_bytes(make())
    tracemalloc.start()
    with pytest.raises(DocumentError, match="over the limit"):
        read_ink(tmp_path / "huge")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * size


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


@pytest.mark.skipif(not FAULTS.is_dir(), reason="other programs' files are not in the repository")
def test_office_ink_keeps_its_proportions():
    for name in ("office-wide-digitiser.xml", "powerpoint-ink.pptx"):
        width, height = np.ptp(read_ink(FAULTS / name)[0].points[:, :2], axis=0)
        assert width / height == pytest.approx(2.90, abs=0.01)
