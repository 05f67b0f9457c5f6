"""A stand-in for GitHub on loopback. The real `gh` reaches it as the proxy for github.localhost."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

URL = "http://github.localhost/owner/repo/pull/1"


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pull_requests, self.knows_the_merged = [], True
        self.variables = {
            "HTTP_PROXY": f"http://127.0.0.1:{self.server_port}",
            "GH_HOST": "github.localhost",
            "GH_REPO": "github.localhost/owner/repo",
            "GH_TOKEN": "fake",
            "GH_ENTERPRISE_TOKEN": "fake",
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, query, given):
        known = [
            {"id": "1", "number": 1, "url": URL, "state": "OPEN", "isDraft": each["draft"]}
            for each in self.pull_requests
            if not each.get("merged")
        ]
        if "createPullRequest" in query:
            self.pull_requests.append(given)
            return {"createPullRequest": {"pullRequest": {"id": "1", "url": URL}}}
        if "ReadyForReview" in query:
            self.pull_requests[-1]["draft"] = False
            return {}
        if "pullRequests(" in query:
            return {"repository": {"pullRequests": {"nodes": known, "totalCount": len(known)}}}
        if "pullRequest(" in query:
            merged = {"id": "1", "number": 1, "url": URL, "state": "MERGED" if self.knows_the_merged else ""}
            return {"repository": {"pullRequest": known[0] if known else merged}}
        if "RepositoryInfo" in query or "RepositoryNetwork" in query:
            repository = {"id": "R", "name": "repo", "owner": {"login": "owner"}, "viewerPermission": "WRITE"}
            name = "repository" if "RepositoryInfo" in query else "repo_000"
            return {name: repository | {"defaultBranchRef": {"name": "main"}}}
        return {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.read()
        data = self.server.answer(request["query"].strip(), (request.get("variables") or {}).get("input"))
        self.reply({"data": data})

    def do_PATCH(self):
        assert self.path.endswith("/repos/owner/repo/pulls/1")
        self.server.pull_requests[-1] |= self.read()
        self.reply({})

    def read(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def reply(self, answer):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
