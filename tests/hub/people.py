"""People who use the hub: each through their own server, with their own token."""

import json
import time
import uuid
from contextlib import closing, suppress
from functools import cached_property

import requests
import websocket

from tests.hub.keeper import made_up

PATIENCE = 600  # seconds


class Client:
    def __init__(self, url, token):
        self.url, self.token, self.session = url, token, requests.Session()
        self.session.trust_env = False  # no proxy
        self.session.headers["Authorization"] = f"token {token}"

    def ask(self, method, path, body=None):
        reply = self.session.request(method, self.url + path, json=body, timeout=PATIENCE)
        reply.raise_for_status()
        return reply.json() if reply.content else None

    def wait_for(self, path, is_ready=bool):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if is_ready(self.ask("GET", path)):
                    return
            time.sleep(0.5)
        raise TimeoutError(self.url + path)


class Person(Client):
    def __init__(self, hub, root, name):
        self.name = made_up(root, name)
        self.home, self.record = root / "home" / self.name, f"/hub/api/users/{self.name}"
        hub.ask("POST", self.record)
        token = hub.ask("POST", f"{self.record}/tokens", {})["token"]
        super().__init__(f"{hub.url}/user/{self.name}", token)
        hub.ask("POST", f"{self.record}/server")

    @cached_property
    def kernel(self):
        return self.ask("POST", "/api/kernels", {})["id"]

    def run(self, code):
        """Run a cell in this person's kernel. Returns what it printed."""
        address = f"{self.url.replace('http', 'ws', 1)}/api/kernels/{self.kernel}/channels"
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        options = {
            "header": {"Authorization": f"token {self.token}"},
            "http_no_proxy": ["127.0.0.1"],
        }
        printed = ""
        with closing(websocket.create_connection(address, PATIENCE, **options)) as channel:
            channel.send(json.dumps(request | {"content": {"code": code, "silent": False}}))
            while True:
                message = json.loads(channel.recv())
                if message["parent_header"].get("msg_id") != header["msg_id"]:
                    continue
                kind, content = message["msg_type"], message["content"]
                assert kind != "error", "\n".join(content["traceback"])
                if kind == "stream" and content["name"] == "stdout":
                    printed += content["text"]
                if kind == "status" and content["execution_state"] == "idle":
                    return printed

    def shell(self, line):
        """Run a command that should succeed, with the umask of a login over SSH."""
        return self.run(
            "import subprocess\n"
            f"status, said = subprocess.getstatusoutput({'umask 022; ' + line!r})\n"
            "assert status == 0, said\n"
            "print(said)"
        )

    def readable(self, paths):
        """The files that this person can open, and the folders that they can list."""
        code = f"""
import json, os
opened = []
for path in {[*map(str, paths)]!r}:
    try:
        os.close(os.open(path, os.O_RDONLY))
        opened.append(path)
    except PermissionError:
        pass
print(json.dumps(opened))"""
        return json.loads(self.run(code))

    def press(self, button):
        """One of the formgrader's, which should succeed."""
        reply = self.ask("POST", f"/formgrader/api/{button}")
        assert reply["success"], reply
        return reply.get("log", "")
