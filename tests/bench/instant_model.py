"""A model that answers at once and reads nothing, for Codex's wire format and for ours."""

import contextlib
import itertools
import json
import multiprocessing
import socket
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import wire
from tests.support.model import Reply

ANSWER = "Instant answer."
# Put one of these in the last message to get a slow stream of that many pieces, or a tool loop.
STREAM = "STREAM-PLEASE"
PIECES = 100
LOOP = "LOOP-PLEASE"
LOOP_STEPS = 90


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    numbers = itertools.count()
    loop_steps = itertools.cycle(range(LOOP_STEPS + 1))

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self._responses() if "responses" in self.path else self._chat(body):
            self.wfile.write(event.encode())

    def _chat(self, body):
        reply = Reply(ANSWER)
        if b'"tools"' in body and LOOP.encode() in body and next(self.loop_steps) < LOOP_STEPS:
            time.sleep(0.2)
            reply = Reply(calls=[("read", {"path": "notes.txt"})])
        elif STREAM.encode() in body and b"Write a title" not in body:
            reply = Reply(time.sleep(0.02) or f"{time.monotonic()} " for _ in range(PIECES))
        request = wire.Request({"model": "instant"})
        return wire.OpenAI.stream(request, reply, {}, self.numbers, 100)

    def _responses(self):
        number = next(self.numbers)
        content = [{"type": "output_text", "text": ANSWER}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
        usage = {"input_tokens": 100, "output_tokens": 5, "total_tokens": 105}
        for event in (
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ):
            yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


@contextlib.contextmanager
def instant_model():
    """Yields its base URL. It has a process of its own, so that it does not slow the clock's."""
    ThreadingHTTPServer.request_queue_size = socket.SOMAXCONN
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            process.kill()
            process.join()


def connect(daemon, url):
    daemon.call("connection.add", slug="instant", api="openai", model="instant", baseUrl=url)


def run_turn(daemon, events, session_id, content="Go on."):
    """`events` is a client that has subscribed to the session."""
    turn_id = daemon.call("turn.start", sessionId=session_id, content=content)["turnId"]
    for event in events.events():
        if event["type"] == "turn.ended" and event["turnId"] == turn_id:
            assert event["outcome"] == "completed", event
            return
