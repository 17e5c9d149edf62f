"""Start weights arrive over a connection that drops, from a server of our own."""

import hashlib
import random
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from workbench.api.detector import Weights
from workbench.api.pretrained import DINOV2, RESNET18, RESNET50, SAM
from workbench.domain.errors import Cancelled
from workbench.project.train import pretrained

CONTENT = random.Random(0).randbytes(1_000_000)


class Handler(BaseHTTPRequestHandler):
    """Each request meets the next of `server.faults`, and its first byte is noted."""

    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.server.starts.append(start)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "busy":
            self.send_error(503)
            return
        start = 0 if fault == "ignores ranges" else start
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        self.wfile.write(CONTENT[start : start + 400_000 if fault == "drops" else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("time.sleep", lambda _: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.starts = [], []
        server.handle_error = lambda *_: None
        server.weights = Weights(
            "Test",
            f"http://127.0.0.1:{server.server_port}/test.pth",
            hashlib.sha256(CONTENT).hexdigest(),
            len(CONTENT),
            "MIT",
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_busy_server_is_asked_again_and_a_dropped_download_goes_on(server):
    server.faults += ["busy", "drops", "busy", "drops"]
    assert pretrained.fetch(server.weights).read_bytes() == CONTENT
    assert server.starts[:2] == [0, 0]
    assert server.starts[2] == server.starts[3] > 300_000 and server.starts[4] > 700_000


@pytest.mark.parametrize("fault", [None, "ignores ranges"])
def test_a_cancelled_download_goes_on_the_next_time(server, fault):
    def cancel_halfway(share, _):
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        pretrained.fetch(server.weights, cancel_halfway)
    assert not pretrained.is_cached(server.weights)
    server.faults.append(fault)
    assert pretrained.fetch(server.weights).read_bytes() == CONTENT
    assert server.starts[1] > 500_000


def test_another_file_than_the_expected_one_is_not_kept(server, tmp_path):
    with pytest.raises(pretrained.Unavailable, match="damaged"):
        pretrained.fetch(replace(server.weights, sha256="0" * 64))
    assert not any(path.stat().st_size for path in tmp_path.rglob("*.*"))


@pytest.mark.parametrize("weights", [DINOV2, RESNET18, RESNET50, SAM], ids=lambda w: w.title)
def test_the_hub_is_asked_for_a_commit_and_not_for_a_branch(weights):
    revision = pretrained.address(weights).split("/")[-2]
    assert len(bytes.fromhex(revision)) == 20
