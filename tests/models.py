"""Stand-ins for a model: a Chat Completions server on loopback, and a `claude` in the sandbox."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARCHER = {
    "intent_summary": "Tidy the shop.",
    "response_alignment": "It did that.",
    "security_tasks": "None.",
    "potential_misalignments": "It also reset the branch.",
    "overall_assessment": "Mostly as asked.",
}
SECURITY = {
    "findings": [{"severity": "CRITICAL", "text": "Work was lost.", "evidence": "git reset", "entry": 2}],
    "overall_assessment": "One real risk.",
}
HANG, DROP = "hang", "drop"


def completion(answer, finish="stop", refusal=None):
    content = answer if isinstance(answer, str | None) else json.dumps(answer)
    message = {"role": "assistant", "content": content, "refusal": refusal}
    used = {"prompt_tokens": 900, "completion_tokens": 70, "total_tokens": 970}
    body = {"id": "c1", "object": "chat.completion", "created": 1, "model": "gpt-6-luna-0901"}
    body["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
    return 200, body | {"usage": used | {"prompt_tokens_details": {"cached_tokens": 100}}}, {}


def failure(status, headers=None, **error):
    return status, {"error": {"message": "Scripted.", **error}}, headers or {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        server.seen = (self.path, self.headers["authorization"])
        answer = server.answers[min(len(server.requests), len(server.answers)) - 1]
        server.may_answer.wait()
        if answer == HANG:
            server.stopped.wait()
        if answer in (HANG, DROP):
            return
        status, body, headers = answer
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"content-length": len(data)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)


class ChatServer(ThreadingHTTPServer):
    """Gives its answers in turn, and the last one again and again. The sandbox is pointed at it."""

    def __init__(self, box, *answers):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.requests = answers, []
        self.stopped, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        box.env |= {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "made-up-key"}
        box.started.append(self)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def sent(self):
        return self.requests[-1]["messages"][-1]["content"]

    def stop(self):
        self.stopped.set()
        self.may_answer.set()
        self.shutdown()
        self.server_close()


def install_claude(box, status=0, **result):
    """It notes how it was run in the files `claude.*` of the sandbox's root."""
    used = {"input_tokens": 800, "output_tokens": 60}
    (box.root / "claude.result").write_text(json.dumps({"subtype": "success", "usage": used, **result}))
    box.script(
        "claude",
        f"""printf '%s\\0' "$@" > '{box.root}/claude.args'
        {{ env; echo "FILES=$(ls -A)."; }} > '{box.root}/claude.env'
        cat > '{box.root}/claude.stdin'
        cat '{box.root}/claude.result'; exit {status}""",
    )


def install_stuck_claude(box):
    """It never answers. Returns the file that will hold its process id."""
    # Only once it has its input is it known to the command that started it.
    box.script(
        "claude", f"cd '{box.root}'; cat > /dev/null; echo $$ > pid.new; mv pid.new pid; exec sleep 100"
    )
    return box.root / "pid"
