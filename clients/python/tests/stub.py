"""A server that tests can watch, hold back and script."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PATIENCE = 60
LAYOUT = {"epoch_ms": 0, "tick_ms": 1, "fields": [{"name": "time", "bits": 41}, {"name": "sequence", "bits": 22}]}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def settle(stream):
    eventually(lambda: not stream._fetching)


def problem(status, code, **members):
    return status, {"code": code, "detail": f"it is {code}", **members}


class Stub(ThreadingHTTPServer):
    """Counts from 1, with one counter for snowflake IDs and all keys."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # the query of each, with its path, port and token
        self.script = []  # statuses and bodies that come before the usual replies
        self.failure = None  # a status and a body for all the others
        self.members = {}  # added to the usual replies
        self.most = 10_000_000
        self.hangs_up = False
        self.next = 1
        self.lock = threading.Lock()
        self.gate = threading.Event()
        self.gate.set()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up in many of the tests."""

    def await_requests(self, count):
        eventually(lambda: len(self.requests) >= count)

    def counts(self):
        return [(int(request["min_count"]), int(request["count"])) for request in self.requests]

    def answer(self, request):
        if self.script:
            return self.script.pop(0)
        if self.failure:
            return self.failure
        if request["path"].endswith("/v1/info"):
            return 200, {"space": "ours", "ready": True, "layout": LAYOUT, **self.members}
        count = max(int(request["min_count"]), min(int(request["count"]), self.most))
        run = {"first": str(self.next), "count": count, "stride": "1"}
        self.next += count
        return 200, {"space": "ours", "runs": [run], **self.members}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        url = urlsplit(self.path)
        request = dict(parse_qsl(url.query), path=url.path, port=self.client_address[1], token=self.headers["Authorization"])
        gate = self.server.gate
        with self.server.lock:
            self.server.requests.append(request)
            status, body = self.server.answer(request)
        gate.wait(PATIENCE)
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Firn-Space", "ours")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.close_connection = self.server.hangs_up
        self.wfile.write(content)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
