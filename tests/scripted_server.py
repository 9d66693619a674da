"""A loopback stand-in for an OpenAI-compatible server, for faults and speed."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """The connection closes half-way through the body."""
    drip: float = 0.0
    """Seconds between its bytes."""


def completion(content, finish="stop", refusal=None, prompt_tokens=100, cached_tokens=40):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, "refusal": refusal}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10}
    usage["prompt_tokens_details"] = {"cached_tokens": cached_tokens}
    return Response({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})


def with_message(response, **parts):
    response.body["choices"][0]["message"] |= parts
    return response


def error(status, message, code=None, **headers):
    return Response({"error": {"message": message, "code": code}}, status, headers)


def schema_of(body):
    """The reply schema, from response_format or else from the prompt."""
    if bound := body.get("response_format", {}).get("json_schema"):
        return bound["schema"]
    _, found, schema = body["messages"][1]["content"].rpartition("fit this schema: ")
    return json.loads(schema) if found else None


def field_of(body):
    keys = list(schema_of(body)["properties"])
    return "beliefs" if "positive" in keys else keys[0]


def turn_text(body):
    """The exchange that a request is about, and what follows it in the prompt."""
    return body["messages"][1]["content"].rpartition("The turn to label:")[2]


def fitting(schema, place=0):
    """The smallest value that fits a schema. The items of a ranking get different options."""
    if "anyOf" in schema:
        return fitting(schema["anyOf"][-1])
    if "enum" in schema:
        return schema["enum"][place % len(schema["enum"])]
    if schema["type"] in ("integer", "null"):
        return 1 if schema["type"] == "integer" else None
    if schema["type"] == "object":
        keys = enumerate(schema["properties"].items())
        return {key: fitting(value, at if "." in key else 0) for at, (key, value) in keys}
    if schema["type"] == "array":
        return [fitting(schema["items"])] * schema.get("minItems", 0)
    return "The supporter is listening."


class ScriptedServer(ThreadingHTTPServer):
    """`script(body)` gives a Response, or None for a valid answer."""

    request_queue_size = 512

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda body: None
        self.requests = []
        self.headers = []
        self.paths = []

    def answer(self, body):
        self.requests.append(body)
        if (response := self.script(body)) is not None:
            return response
        schema = schema_of(body)
        return completion(fitting(schema) if schema else "x argues, and y listens.")

    def handle_error(self, request, client_address):
        """A killed client is no error here."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        self.respond(self.server.answer(body))

    def respond(self, response):
        data = (
            response.body
            if isinstance(response.body, bytes)
            else json.dumps(response.body).encode()
        )
        self.send_response(response.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in response.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if response.cut:
            data, self.close_connection = data[: len(data) // 2], True
        while response.drip and data:
            data = data[self.wfile.write(data[:1]) :]
            time.sleep(response.drip)
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ScriptedServer() as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()
