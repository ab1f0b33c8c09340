"""Pages, mail, subtitles, PDF and Word files, archives, and what the cells of tables hold."""

import gzip
import io
import json
import mailbox
import re
import sys
import tarfile
import zipfile
from email.message import EmailMessage
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pytest
from support import cli, texts

from embedstore import InputError, Store
from embedstore.ingest.readers import folders


@pytest.fixture
def store():
    return Store("s.duckdb", missing_ok=True)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def metadata(store):
    rows = store.sql("SELECT text, metadata FROM documents")
    return {text: json.loads(each or "{}") for text, each in rows}


PAGE = """<!DOCTYPE html><html><head><title>Our
shop</title><meta charset="{}"><style>p{{color:red}}</style></head><body><!-- note -->
<h1>Caf&eacute; <b>M</b>üller</h1>loose<p>fresh
   bread<br>daily</p><script>var a = "<p>no</p>";</script><div hidden><p>secret</p></div>
<i style="display: none">unseen</i><ul><li>rye<li>spelt</ul><table><tr><td>a<td>b</table>end"""


@pytest.mark.parametrize(
    ("name", "encoding"), [("p.html", "utf-8"), ("p.HTM", "windows-1252"), ("p", "utf-8")]
)
def test_a_page_gives_the_text_that_it_shows(store, name, encoding):
    store.add_files(save(name, PAGE.format(encoding).encode(encoding)))
    shown = "Café Müller\n\nloose\n\nfresh bread\ndaily\n\nrye\nspelt\n\na b\n\nend"
    assert metadata(store) == {shown: {"title": "Our shop"}}


def test_xhtml_and_preformatted_text(store):
    store.add_files(save("a.xhtml", '<head><title/><script src="a"/></head><pre>a\n<b>b</b></pre>'))
    assert texts(store) == ["a\nb"]


def test_format_text_takes_a_file_as_it_is(store):
    store.add_files(save("p.html", "<p>a</p>"), format="text")
    assert texts(store) == ["<p>a</p>"]


def message(body, subject="Re: Café", **content):
    made = EmailMessage()
    made["From"], made["Subject"] = "Zoë <zoe@example.org>", subject
    made["Date"] = "Tue, 05 Mar 2024 10:00:00 +0100"
    made.set_content(body, **content)
    return made


@pytest.mark.parametrize(
    "made",
    [
        message("Süße Grüße", cte="base64"),
        message("Süße Grüße", cte="quoted-printable", charset="latin-1"),
        message("Süße Grüße\n\n-- \nZoë\nHead of cakes", cte="8bit"),
        message("On 4 March 2024, Al <al@example.org>\nwrote:\n\n> old\n>> older\n\nSüße Grüße"),
        message("Süße Grüße\n\n-----Original Message-----\nFrom: Al\n\nold"),
        message("Süße Grüße\n\nFrom: Al\nSent: Monday\n\nold"),
        message("<p>S&uuml;ße Grüße</p><blockquote type=cite>old</blockquote>", subtype="html"),
    ],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_mail_gives_the_senders_own_words(store, made, line_end):
    store.add_files(save("m.eml", made.as_bytes().replace(b"\n", line_end)))
    details = {"sender": "Zoë <zoe@example.org>", "date": "2024-03-05T10:00:00+01:00"}
    assert metadata(store) == {"Café\n\nSüße Grüße": details}


def test_mail_whose_lines_were_padded(store):
    head = "From: a@b.c \nContent-Transfer-Encoding: quoted-printable \n"
    store.add_files(save("a.eml", f"{head}\ncaf=C3=A9 deliv= \nery \n"))
    assert texts(store) == ["café delivery"]


def test_mail_keeps_what_only_looks_like_a_quote_or_a_signature(store):
    body = "A>B holds\n--\nThe log says:"
    head = "From: a@b.c\nSubject: =?utf-8?q?Caf=C3=A9?= Привет\nContent-Type: text/plain; name=a"
    store.add_files(save("a.eml", f"{head}\n\n{body}\n> error"))
    store.add_files(save("notes", "From: London\nDate: Tuesday"))
    assert texts(store) == [f"Café Привет\n\n{body}", "Date: Tuesday", "From: London"]
    for name, content in (("b.eml", head.encode("utf-16")), ("c.srt", "no cues")):
        with pytest.raises(InputError, match="--format"):
            store.add_files(save(name, content))


def test_mail_keeps_a_long_text_after_dashes_but_no_attachment(store):
    body = "He said\n--\n" + "\n".join(f"line {number}" for number in range(30))
    made = message(body, "Notes")
    made.add_alternative("<p>twice</p>", subtype="html")
    made.add_attachment("attached", filename="a.txt")
    made.add_attachment(b"\0\1", maintype="image", subtype="png")
    store.add_files(Path(save("inbox/1.", made.as_bytes())).parent)
    assert texts(store) == [f"Notes\n\n{body}"]


@pytest.mark.parametrize("name", ["all.mbox", "Inbox"])
def test_a_mailbox_that_grew_adds_its_new_messages(store, name, monkeypatch):
    monkeypatch.setattr("embedstore.ingest.readers.mail.BATCH_BYTES", 100)
    bodies = ["first\n\nFrom here on\nmore", "second", "third"]
    for body in bodies:
        box = mailbox.mbox(name)
        box.add(message(body, ""))
        box.close()
        assert store.add_files(name).added == 1
    assert texts(store) == bodies


def test_a_maildir_message_stays_the_same_when_it_is_read(store):
    box = mailbox.Maildir("Mail")
    key = box.add(message("first", ""))
    box.add_folder("Sent").add(message("second", ""))
    save("Mail/dovecot-uidlist", "3 V1 N2")
    store.add_files("Mail")
    Path("Mail/new", key).rename(f"Mail/cur/{key}:2,S")
    assert store.add_files("Mail").added == 0
    assert {text: each.get("folder") for text, each in metadata(store).items() if text} == {
        "first": None,
        "second": ".Sent",
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>It was</i>\n\n2\n00:00:03,000 --> 00:00:04,000\n1984\nand cold\n"),
        ("a.srt", "1\r\n00:00:01,000 --> 00:00:02,000\r\nIt was\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n1984 and cold"),
        ("a.vtt", "WEBVTT\n\nNOTE no\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Al>It<00:01.500><c> was</c>\n\n00:03.000 --> 00:04.000\n \nIt was\n1984 and cold"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n\nIt was\n\n2\n00:00:02,000 --> 00:00:03,000\n\n3\n00:00:03,000 --> 00:00:04,000\n1984 and cold"),
        ("a.ass", "[Events]\nFormat: Layer, Text\nDialogue: 0,0:00:01.00,0:00:02.00,Main,,0,0,0,,{\\i1}It was\\N1984 and cold\n"),
    ],
)  # fmt: skip
def test_subtitles_run_on(store, name, content):
    store.add_files(save(name, content))
    assert texts(store) == ["It was 1984 and cold"]


def pdf(*lines):
    import matplotlib
    from matplotlib.figure import Figure

    figure, file = Figure(), io.BytesIO()
    for at, line in enumerate(lines):
        figure.text(0.1, 0.9 - at * 0.04, line)
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(file, format="pdf")
    return file.getvalue()


def test_pdfs_without_text_are_named_and_a_missing_library_removes_nothing(store, monkeypatch):
    save("in/a.pdf", pdf("regular mainte-", "nance helps"))
    save("in/scan.pdf", pdf())
    save("in/broken.pdf", b"%PDF-1.4 no")
    save("in/note.txt", "note")
    report = store.add_files("in")
    assert sorted(map(store.tokenize, texts(store))) == [
        ["note"],
        ["regular", "maintenance", "helps"],
    ]
    assert report.skipped_files == 2 and "scan.pdf has no text layer" in " ".join(report.notes)
    assert store.add_files("in/scan.pdf").skipped_files == 1
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    report = store.add_files("in", sync=True)
    assert report.removed == 0 and "pip install pypdfium2" in " ".join(report.notes)
    assert "pypdfium2" in cli("add", store.path, "in/a.pdf", "--sync", code=1).stderr
    assert len(texts(store)) == 2


def test_word_files_give_their_text_as_revised(store):
    def part(body):
        return f'<w:document xmlns:w="urn:w">{body}</w:document>'

    with zipfile.ZipFile("a.docx", "w") as file:
        body = """<w:p><w:pPr><w:tab/></w:pPr><w:r><w:t>Ha</w:t></w:r><w:r><w:t>rvest</w:t><w:tab/></w:r>
            <w:del><w:delText>bad</w:delText></w:del><w:ins><w:r><w:t>good</w:t></w:r></w:ins></w:p>
            <w:tbl><w:tc><w:p><w:t>cell</w:t></w:p></w:tc></w:tbl>"""
        file.writestr("word/document.xml", part(body))
        file.writestr("word/footnotes.xml", part("<w:p><w:t>note</w:t></w:p>"))
    store.add_files("a.docx")
    assert texts(store) == ["Harvest\tgood\n\ncell\n\nnote"]
    assert "damaged" in cli("add", store.path, save("b.docx", "no"), code=1).stderr


def test_arrow_files_and_streams(store):
    table = pa.table({"text": ["a", "b"], "label": [1, 0]})
    pyarrow.feather.write_feather(table[:1], "a.feather")
    with pa.ipc.new_stream("b.arrow", table.schema) as writer:
        writer.write_table(table[1:])
    store.add_files(["a.feather", "b.arrow"])
    assert metadata(store) == {"a": {"label": 1}, "b": {"label": 0}}
    save("c.arrow", Path("b.arrow").read_bytes()[:-40])
    assert "damaged" in cli("add", store.path, "c.arrow", code=1).stderr


MEMBERS = {
    "pos/a.txt": b"good",
    "neg/deep/b.html": b"<p>bad</p>",
    "neg/c.jsonl.gz": gzip.compress(b'{"text": "worse", "n": 1}'),
    "top.txt": b"top",
    "settings.json": b'{"version": "one"}',
    ".hidden": b"no",
    "inner.zip": b"no",
}


def packed(name, members):
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in members.items():
                archive.writestr(member, content)
    elif "." in name:
        with tarfile.open(name, "w" if name.endswith(".tar") else "w:gz") as archive:
            for member, content in members.items():
                info = tarfile.TarInfo(f"./{member}")
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    else:
        for member, content in members.items():
            save(f"{name}/{member}", content)
    return name


@pytest.mark.parametrize("name", ["in", "in.zip", "in.tar", "in.tar.gz", "in.tgz"])
def test_archives_are_folders_and_subfolders_are_metadata(store, name):
    assert store.add_files(packed(name, MEMBERS)).skipped_files == 3
    assert metadata(store) == {
        "good": {"folder": "pos"},
        "bad": {"folder": "neg/deep"},
        "worse": {"folder": "neg", "n": 1},
        "top": {},
    }
    Path("in/top.txt").unlink(missing_ok=True)
    fewer = {member: content for member, content in MEMBERS.items() if member != "top.txt"}
    report = store.add_files(packed(name, fewer), sync=True)
    assert (report.added, report.unchanged, report.removed) == (0, 3, 1)


@pytest.mark.parametrize("name", ["in.zip", "in.tar.gz", "in.tgz"])
def test_an_archive_that_is_too_large_or_cut_short_is_refused(store, name, monkeypatch):
    monkeypatch.setattr(folders, "_UNPACKED_BYTES", 10**5)
    with pytest.raises(InputError, match="past the limit"):
        store.add_files(packed(name, {"a.txt": b"a" * 10**7}))
    content = np.random.default_rng(0).bytes(20_000).hex().encode()
    packed(name, {"a.txt": content, "b.txt": content[::-1]})
    save(name, Path(name).read_bytes()[:-9000])
    with pytest.raises(InputError, match="damaged"):
        store.add_files(name)
    assert not store.path.exists()


@pytest.mark.parametrize("size", [1024, 1100])
def test_a_tar_that_ends_between_files_is_refused(store, size):
    packed("in.tar", {"a.txt": b"a", "b.txt": b"b"})
    with pytest.raises(InputError, match="damaged"):
        store.add_files(save("in.tar", Path("in.tar").read_bytes()[:size]))


def test_a_folder_in_which_no_table_has_text_is_refused(store):
    save("in/a.csv", "review,stars\ngood,5\n")
    with pytest.raises(InputError, match="--text"):
        store.add_files("in")
    save("in/shops.csv", "shop,town\nA,B\n")
    report = store.add_files("in", text="review")
    assert (texts(store), report.skipped_files) == (["good"], 1)


@pytest.mark.parametrize("name", ["dump", "RC_2020.gz", "rows.txt"])
def test_json_lines_are_known_without_an_extension(store, name):
    content = b'{"id": 1, "body": "a\\nb"}\n{"id": 2, "body": "c"}\n'
    store.add_files(save(name, gzip.compress(content) if name.endswith(".gz") else content))
    assert texts(store) == ["a\nb", "c"]


def test_a_column_of_html_is_read_as_that_unless_told(store):
    plain = "plain a<b or c>d, my <script> tag, <ann@example.org>"
    frame = pd.DataFrame({"text": ["<p>one<br />two &amp; <b>t</b>hree</p>", plain]})
    frame.to_csv("a.csv", index=False)
    assert "holds HTML" in " ".join(store.add_files("a.csv").notes)
    assert texts(store) == ["one\ntwo & three", plain]
    store.add_files("a.csv", html=False, sync=True)
    assert texts(store) == list(frame["text"])
    quoting = ["close it with </div>", *(f"word {number}" for number in range(20))]
    store.add(pd.DataFrame({"text": quoting}))
    assert quoting[0] in texts(store)


@pytest.mark.parametrize("order", [1, -1])
def test_text_in_styled_pieces_is_joined(store, order):
    rows = [{"text": "a\nb"}, {"text": ["bring ", {"type": "bold", "text": "two"}]}][::order]
    store.add_files(save("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert texts(store) == ["a\nb", "bring two"]
    save("chat.json", '{"name": "Market", "messages": [\n' + json.dumps(rows)[1:] + "}")
    refusal = cli("add", "t.duckdb", "chat.json", code=1).stderr
    query = re.search(r'--sql\s+"(.*)\.\.\."', refusal, re.DOTALL)[1] + "'chat.json'"
    cli("add", "t.duckdb", "--sql", query)
    assert texts(Store("t.duckdb")) == texts(store)


@pytest.mark.parametrize("kind", [list, np.array, json.dumps, lambda row: list(np.array(row))])
@pytest.mark.parametrize("rows", [[[101, 20], [7]], [["n't", "new york", "é\\"], ["c++"]]])
def test_lists_that_were_saved_as_text(store, kind, rows):
    pd.DataFrame({"n": [1, 2, 3], "items": [*map(kind, rows), None]}).to_csv("a.csv", index=False)
    store.add_files("a.csv", text="items")
    assert {word for word, *_ in store.sql("FROM unigrams")} == {
        str(x) for row in rows for x in row
    }


def test_a_list_that_was_cut_short_is_refused(store):
    pd.DataFrame({"text": [np.arange(2000)]}).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match="cut short"):
        store.add_files("a.csv")


@pytest.mark.parametrize(
    "content", ['oat milk,"rye, dark",jam\njam\n', "oat milk;rye, dark;jam\r\njam;;\r\n"]
)
def test_baskets_with_commas(content):
    store = Store.create("s.duckdb", items=True)
    store.add_files(save("a.csv", content), delimiter=";" if ";" in content else None)
    counts = dict(store.sql("SELECT word, count FROM unigrams"))
    assert counts == {"oat milk": 1, "rye, dark": 1, "jam": 2}
    with pytest.raises(InputError, match="--format baskets"):
        store.add_files(save("b.txt", "tea,jam\n"))
    with pytest.raises(InputError, match="--text"):
        store.add_files(save("events.csv", "user,item\n1,tea\n"))
    assert store.add_files("b.txt", format="baskets").added == 1


def test_items_saved_as_floats_are_the_same_items(store):
    save("a.csv", "user,item\n1,10.0\n1,\n1,20.0\n")
    save("b.csv", "user,item\n2,10\n3,1.0\n3,1.5\n")
    store.add_files(["a.csv", "b.csv"], text="item", group="user")
    assert texts(store) == ["1.0 1.5", "10", "10 20"]
