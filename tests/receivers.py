"""A mail server and a webhook on free loopback ports, which keep what they get."""

import email
import email.policy
import json
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller

from brinell_cloud.demo.stack import free_port

from servers import program


def certificate(folder):
    """Self-signed, for 127.0.0.1. Returns the paths of it and of its key."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *command.split(), "-keyout", key, "-out", cert], check=True, capture_output=True
    )
    return cert, key


@contextmanager
def mailbox():
    """`url` is its address for Apprise, and `mails` has each one's subject and plain text."""
    mails, port = [], free_port()

    class Keeper:
        async def handle_DATA(self, server, session, envelope):
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            mails.append((message["subject"], message.get_body(("plain", "html")).get_content()))
            return "250 OK"

    server = Controller(Keeper(), hostname="127.0.0.1", port=port)
    server.start()
    try:
        url = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&from=brinell@example.com&to=team@example.com"
        yield SimpleNamespace(url=url, mails=mails)
    finally:
        server.stop()


@contextmanager
def webhook(tls=None):
    """It answers after `delay` seconds, with the next of `statuses` or else 200. `calls` has each body and headers."""
    hook = SimpleNamespace(calls=[], statuses=[], delay=0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            hook.calls.append((json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers))
            time.sleep(hook.delay)
            self.send_response(hook.statuses.pop(0) if hook.statuses else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        hook.address = f"127.0.0.1:{server.server_port}/alarms"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hook
        finally:
            server.shutdown()
