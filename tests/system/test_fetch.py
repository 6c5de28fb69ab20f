"""`attend fetch`, from a server on loopback that holds small archives of WMT's layout."""

import gzip
import hashlib
import io
import json
import random
import tarfile
import threading
import time
import zipfile
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import attend
from texts import SOURCE, TARGET, prepare

NO_PROXY = {"no_proxy": "*", "NO_PROXY": "*"}
EUROPARL_SHA256 = "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        server.times.append(time.time())
        fault = server.faults.pop(0) if server.faults else None
        body = server.files.get(self.path.rpartition("/")[2])
        if body is None or fault == "busy":
            return self.send_error(404 if body is None else 503)
        if fault and fault.startswith("retry after "):
            self.send_response(429)
            self.send_header("Retry-After", fault.removeprefix("retry after "))
            self.send_header("Content-Length", 0)
            return self.end_headers()
        tag = f'"{hashlib.md5(body).hexdigest()}"'
        resumes = self.headers["Range"] and self.headers["If-Range"] in (None, tag)
        start = int(self.headers["Range"][6:-1]) if resumes and fault != "no ranges" else 0
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", len(body) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        self.wfile.write(body[start : start + 100 if fault == "cut" else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests, server.times = {}, [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetch(*arguments, env=NO_PROXY, **options):
    return attend("fetch", *arguments, env=env, **options).stderr


def tar(members, mode="w:gz", links=()):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def wmt14_archives():
    def texts(pattern, languages=("de", "fr"), pack=bytes):
        return {
            pattern.format(language, side): pack(SOURCE if side == "en" else TARGET)
            for language in (*languages, "cs")
            for side in ("en", language)
        }

    def sgml(kind):
        return f'<{kind}set><doc><seg id="1">R&D</seg></doc></{kind}set>'.encode()

    tests = {}
    for language in "de", "fr":
        tests[f"test-full/newstest2014-{language}en-src.en.sgm"] = sgml("src")
        tests[f"test-full/newstest2014-{language}en-ref.{language}.sgm"] = sgml("ref")
    giga = texts("giga-fren.release2.fixed.{1}.gz", ["fr"], gzip.compress)
    return {
        "training-parallel-europarl-v7.tgz": tar(texts("training/europarl-v7.{}-en.{}")),
        "training-parallel-commoncrawl.tgz": tar(texts("./commoncrawl.{}-en.{}")),
        "training-parallel-nc-v9.tgz": tar(texts("training/news-commentary-v9.{}-en.{}")),
        "training-parallel-un.tgz": tar(texts("un/undoc.2000.{}-en.{}", ["fr"])),
        "training-giga-fren.tar": tar(giga, "w"),
        "dev.tgz": tar(texts("dev/newstest2013.{1}")),
        "test-full.tgz": tar(tests),
    }


@pytest.mark.parametrize(("language", "corpora"), [("de", 3), ("fr", 5)])
@pytest.mark.slow
def test_two_commands_from_nothing_to_shards(tmp_path, server, language, corpora):
    server.files = wmt14_archives()
    command = f"wmt14-en-{language}", "--out", (text := tmp_path / "text"), "--mirror", server.url
    assert f"{EUROPARL_SHA256} was expected" in fetch(*command, status=2)
    assert "has finished" in attend("prepare", text, "--out", tmp_path / "no", status=2).stderr
    server.requests.clear()
    fetch(*command, "--skip-checksums")
    assert len(set(server.requests)) == len(server.requests) == corpora + 2
    assert len(list(text.iterdir())) == 2 * corpora + 4 + 1

    for download in json.loads((text / "corpus.json").read_text())["downloads"]:
        body = server.files[download["url"].rpartition("/")[2]]
        assert (download["sha256"], download["bytes"]) == (
            hashlib.sha256(body).hexdigest(),
            len(body),
        )
    assert "already holds" in fetch(*command) and len(server.requests) == corpora + 2
    other = fetch("multi30k", "--out", text, "--mirror", server.url, status=2)
    assert "another description" in other

    manifest = prepare(tmp_path / "data", text, "--keep-overlap")
    assert (manifest["pairs"], manifest["validation"][0]["pairs"]) == (3 * corpora, 3)


def test_multi30k_from_a_mirror_folder(tmp_path, real_data):
    fetch("multi30k", "--out", tmp_path / "text", "--mirror", real_data / "multi30k")
    record = json.loads((tmp_path / "text" / "corpus.json").read_text())
    assert {download["verified"] for download in record["downloads"]} == {True}
    manifest = prepare(tmp_path / "data", "--train", tmp_path / "text")
    assert (manifest["pairs"], manifest["vocabulary"]["size"]) == (28_996, 8000)
    assert (manifest["dropped"]["overlap"], manifest["test"][0]["pairs"]) == (2, 1000)


def describe(tmp_path, url, members=None):
    """The arguments for a corpus of one tab-separated file, `a.tsv`."""
    members = f", members: [{members}]" if members else ""
    (tmp_path / "own.yaml").write_text(f"downloads: [{{url: '{url}'{members}}}]\ntrain: [[a.tsv]]")
    return tmp_path / "own.yaml", "--out", tmp_path / "out"


BODY = random.Random(1).randbytes(500).hex().encode()


def test_a_wrong_checksum_costs_only_its_own_download(tmp_path, server):
    server.files = {"a.tsv": BODY, "b.tsv": BODY}
    right, wrong = hashlib.sha256(BODY).hexdigest(), "a8cd784e006feb32ac6f3d9ec7eb389a"
    downloads = [
        {"url": f"{server.url}/a.tsv", "sha256": right},
        {"url": f"{server.url}/b.tsv", "md5": wrong},
    ]
    (tmp_path / "own.yaml").write_text(json.dumps({"downloads": downloads, "train": [["a.tsv"]]}))
    command = tmp_path / "own.yaml", "--out", tmp_path / "out"
    assert f"{wrong} was expected" in fetch(*command, status=2)
    server.requests.clear()
    fetch(*command, "--skip-checksums")
    assert server.requests == [("/b.tsv", None)]


def test_downloads_are_retried_and_resumed(tmp_path, server):
    server.files, server.faults = {"a.tsv": BODY}, ["cut", "busy", "cut", "cut"]
    command = describe(tmp_path, server.url + "/a.tsv")
    assert "503" in fetch(*command, "--retries", 1, status=1)
    fetch(*command, "--retries", 1)
    assert [start for _, start in server.requests] == [None, *(f"bytes={n}00-" for n in "1123")]
    assert (tmp_path / "out" / "a.tsv").read_bytes() == BODY


def test_a_retry_comes_no_sooner_than_the_server_asks(tmp_path, server):
    server.files, server.faults = {"a.tsv": BODY}, ["retry after 1"]
    assert "Trying again in 1 s" in fetch(*describe(tmp_path, server.url + "/a.tsv"))
    assert server.times[1] - server.times[0] >= 1
    assert (tmp_path / "out" / "a.tsv").read_bytes() == BODY


@pytest.mark.parametrize(
    "when", ["3600", formatdate(time.time() + 86_400, usegmt=True)], ids=["seconds", "date"]
)
def test_a_long_pause_is_left_to_the_user(tmp_path, server, when):
    server.files, server.faults = {"a.tsv": BODY}, [f"retry after {when}"]
    assert "same command later" in fetch(*describe(tmp_path, server.url + "/a.tsv"), status=1)
    assert len(server.requests) == 1


@pytest.mark.parametrize("when", ["soon", "-5", "Sun, 06 Nov 1994 08:49:37 GMT"])
def test_a_senseless_pause_is_passed_over(tmp_path, server, when):
    server.files, server.faults = {"a.tsv": BODY}, [f"retry after {when}"]
    assert "Trying again in 0.25 s" in fetch(*describe(tmp_path, server.url + "/a.tsv"))


@pytest.mark.parametrize(
    ("later", "fault"), [(BODY, "no ranges"), (BODY[::-1], None), (b"x" * 100, None)], ids=range(3)
)
def test_a_download_that_cannot_go_on_starts_again(tmp_path, server, later, fault):
    server.files, server.faults = {"a.tsv": BODY}, ["cut", fault]
    command = describe(tmp_path, server.url + "/a.tsv")
    fetch(*command, "--retries", 0, status=1)
    server.files = {"a.tsv": later}
    fetch(*command)
    assert (tmp_path / "out" / "a.tsv").read_bytes() == later


def test_a_proxy_is_used(tmp_path, server):
    server.files = {"a.tsv": BODY}
    closed = "http://127.0.0.1:1/a.tsv"
    fetch(
        *describe(tmp_path, closed), env={"http_proxy": server.url, "no_proxy": "", "NO_PROXY": ""}
    )
    assert server.requests == [(closed, None)]


def test_nothing_is_written_outside_the_folder(tmp_path, server):
    outside = tmp_path / "escaped"
    members = {"../escaped": b"x", str(outside): b"x", "../../a.tsv": BODY}
    server.files = {"a.tgz": tar(members, links=[("../../a.tsv", str(outside))])}
    fetch(*describe(tmp_path, server.url + "/a.tgz", "../../a.tsv"))
    assert {file.name for file in tmp_path.rglob("*")} == {
        "own.yaml",
        "out",
        "a.tsv",
        "corpus.json",
    }
    assert (tmp_path / "out" / "a.tsv").read_bytes() == BODY


@pytest.mark.slow
def test_bad_downloads_are_named_and_not_kept(tmp_path, server):
    command = describe(tmp_path, server.url + "/a.zip", "d/a.tsv")
    assert "404" in fetch(*command, status=1) and len(server.requests) == 1
    for body, cause in [
        (tar({"d/a.tsv": BODY})[:-5], "truncated or damaged"),
        (b"<html>Please log in</html>", "truncated or damaged"),
    ]:
        server.files = {"a.zip": body}
        assert cause in fetch(*command, status=2)
        assert not (tmp_path / "out" / "a.tsv").exists()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("d/a.tsv", BODY)
    server.files = {"a.zip": buffer.getvalue()}
    assert "does not hold e/" in fetch(
        *describe(tmp_path, server.url + "/a.zip", "e/a.tsv"), status=2
    )
    server.files = {}  # a slip in the description does not cost the download
    fetch(*describe(tmp_path, server.url + "/a.zip", "./d/a.tsv"))
    other = describe(tmp_path, server.url + "/v2/a.zip", "d/a.tsv")
    assert "another description" in fetch(*other, status=2)
    assert (tmp_path / "out" / "a.tsv").read_bytes() == BODY


@pytest.mark.slow
def test_mistakes_lose_nothing(tmp_path, server):
    assert "wmt14-en-de" in fetch("wmt14", "--out", tmp_path, status=2)
    assert "fetch --list" in fetch(
        "multi30k", "--out", tmp_path / "a", "--mirror", tmp_path, status=2
    )
    assert len(attend("fetch", "wmt14-en-fr", "--list").stdout.splitlines()) == 7
    assert "no download gives 'a.tsv'" in fetch(*describe(tmp_path, server.url + "/b"), status=2)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "a.tsv").write_text("mine")
    assert "already exists" in fetch(*describe(tmp_path, server.url + "/a.tsv"), status=2)
    assert (tmp_path / "out" / "a.tsv").read_text() == "mine" and not server.requests
    (tmp_path / "out" / ".fetching").mkdir()  # as a call that failed leaves it
    server.files = {"a.tsv": BODY}
    assert "already exists" in fetch(*describe(tmp_path, server.url + "/a.tsv"), status=2)
    assert (tmp_path / "out" / "a.tsv").read_text() == "mine"
