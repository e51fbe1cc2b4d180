"""Each request goes to the test's own server on 127.0.0.1. A foreign name is only in a header."""

import json
import os
import queue
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
from reviewing import Client, Refused

from fadm.review.server import review

READS = ["", "static/main.js", "about", "label/photos/0/large.jpg", "measure/strip"]


def test_only_the_page_itself_is_answered(serve, tmp_path):
    client = serve()
    own, token = f"127.0.0.1:{client.port}", client.prefix.strip("/")
    foreign = [
        *({"Host": host} for host in ("other.invalid", f"other.invalid:{client.port}")),
        *({"Host": host} for host in ("127.0.0.1", "127.0.0.1:1", f"{own}.other.invalid")),
        *({"Origin": name} for name in ("http://other.invalid", "null", "http://127.0.0.1:1", "")),
        {"Host": "other.invalid", "Origin": "http://other.invalid"},
    ]
    prefixes = ["/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/", f"/x/{token}/"]
    requests = [
        *(("GET", path, None) for path in READS),
        ("POST", "label/classes", {"name": "a"}),
    ]
    for method, path, body in requests:
        refused = [client.send(method, path, body, headers) for headers in foreign]
        refused += [client.send(method, prefix + path, body) for prefix in prefixes]
        assert {response.status for response, _ in refused} == {403}
        assert not any(token.encode() in content for _, content in refused)
    assert json.loads((tmp_path / "out/classes.json").read_text()) == []

    for host in (own, f"localhost:{client.port}"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert {client.send("GET", path, None, headers)[0].status for path in READS} == {200}
    assert client.send("GET", f"/{token}")[0].getheader("Location") == client.prefix
    assert "default-src 'self'" in client.send("GET", "")[0].getheader("Content-Security-Policy")


def test_it_listens_on_the_loopback_address_and_has_a_new_token_each_time(serve):
    first = serve()
    sockets = [s for s in psutil.Process().net_connections() if s.status == psutil.CONN_LISTEN]
    if psutil.WINDOWS and not sockets:
        pytest.skip("Wine lists no sockets")
    assert {s.laddr.ip for s in sockets if s.laddr.port == first.port} == {"127.0.0.1"}
    first.close()
    second = serve(port=first.port)
    assert second.prefix != first.prefix
    assert first.send("GET", "about")[0].status == 403


def test_no_path_comes_from_a_request(serve, tmp_path):
    client = serve()
    (tmp_path / "out/notes.txt").write_text("private")
    for path in (
        *("static/../server.py", "static/..%2Fserver.py", "static/..%5Cserver.py"),
        *("results/model/files/notes.txt", "results/model/files/../out/notes.txt"),
        *("results/severity/files/severity/../notes.txt", "results/severity/files/severity/%00"),
        *("label/photos/-1/large.jpg", "label/photos/healthy-0000.png/large.jpg"),
    ):
        assert client.send("GET", path)[0].status == 404, path
    for path in ("label/photos/18/large.jpg", "measure/photos/18/overlay"):
        with pytest.raises(Refused, match="no photo 18"):
            client(path)


def test_a_malformed_edit_is_refused_and_saves_nothing(serve, tmp_path):
    client = serve()
    stroke = {"brush": "lesion", "width": 0.1, "points": [[0.5, 0.5]]}
    faults = [
        *({"brush": brush} for brush in ("pen", 1)),
        *({"width": width} for width in (0, 9, "1", float("nan"))),
        *({"points": p} for p in ([], [[1]], [1], [["a", 1]], [[1e30, 0]], [[float("nan"), 0]])),
    ]
    for body in ([], {}, *(stroke | fault for fault in faults)):
        assert client.send("PUT", "measure/photos/0/strokes/a", body)[0].status == 400, body
    for body in ({}, {"changes": [1]}, {"changes": [{"number": 0, "answer": {"label": 1}}]}):
        assert client.send("PUT", "label/answers", body)[0].status == 400
    for options in (
        *({"dpi": value} for value in ("300", 0, -1, float("nan"))),
        *({"grades": str(tmp_path)}, {"legend": "a.csv"}, {"count": "some"}, {"time": "day"}),
    ):
        assert client.send("PATCH", "measure/options", {"options": options})[0].status == 400
    assert not (tmp_path / "out/options.json").exists()
    assert not list((tmp_path / "out").glob("*.csv"))


def test_the_browser_is_started_without_the_token(photos, tmp_path, monkeypatch, open_tab):
    given = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", given.put)
    with review(photos, tmp_path / "out", wait=False) as served:
        address, token = given.get(timeout=60), Client(served.url).prefix.strip("/")
        file = Path(url2pathname(urlsplit(address).path))
        assert token not in address
        if os.name == "posix":
            assert [place.stat().st_mode & 0o077 for place in (file, file.parent)] == [0, 0]
        page = open_tab(Client(address))
        page.wait_for_selector("#start-photos:text('18 photos')")
        assert page.url == served.url
        assert not file.parent.exists()
