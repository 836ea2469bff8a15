"""The digest, and its delivery to a webhook on loopback."""

import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from offers import EVIL, invented, night, priced

KETTLE, PAN, LAMP = "Norvik Kettle K200", "Brenna Pan P28", "Lumara Lamp L5"
SECRET = "s3cr3t-t0ken"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(500 if "broken" in self.path else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hook():
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.address = [], f"json://user:{SECRET}@127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def digest(entityres):
    return lambda *flags: entityres("digest", *flags, "--store", "s.db")


def test_problems_come_first_and_then_what_matters_for_my_products(digest):
    mine = priced(KETTLE, me=20) + priced(PAN, me=30) + priced(LAMP, me=9)
    night(
        1,
        mine + priced(KETTLE, a=21, b=25) + priced(PAN, a=28) + priced(LAMP, a=9) + priced("Whisk", a=3),
        reference="me",
    )
    night(2, priced(KETTLE, a=19) + priced(PAN, a=25) + priced(LAMP, a=11) + priced("Whisk", a=1))
    code, out, _ = digest()
    parts = [
        "Prices of 2026-03-02: 1 problem, 2 new undercuts",
        "• b: it is missing",
        f"• {PAN}\n  a cut again, to 25.00. You are at 30.00, which is 5.00 or 20.0% more. Suggested: 25.00.",
        f"• {KETTLE}\n  a is now at 19.00.",
        f"New room to go up:\n• {LAMP}",
        "2 undercut, 0 level, 1 cheapest",
        "• a 98.9 (-0.4)",
    ]
    assert code == 0 and sorted(parts, key=out.index) == parts and "Whisk" not in out


def test_a_morning_of_many_changes_stays_short(digest):
    rows = invented(150)
    night(1, rows, reference="shop0")
    night(2, [row | {"price": f"{float(row['price'][:-2]) - 4:.2f} €"} for row in rows if row["source"] != "shop0"])
    out = digest()[1]
    assert "and 142 more" in out and len(out) < 2000


def test_it_is_sent_as_text_to_every_address(digest, hook):
    title = f"Whisk <!channel> @everyone\n\x1b[2J{EVIL}"
    night(1, priced(title, me=20, a=21), reference="me")
    night(2, priced(title, a=19))
    code, out, _ = digest("--notify", hook.address, "--notify", f"{hook.address}?format=html")
    plain, html = (each["message"] for each in hook.received)
    assert code == 0 and "\x1b" not in out and plain.replace("\u200b", "").strip() == out.strip()
    assert "<!channel>" not in plain and "@everyone" not in plain
    assert "&lt;/script&gt;" in html and "<script" not in html


def test_a_failed_delivery_is_an_error_that_shows_no_secret(digest, hook, caplog):
    caplog.set_level(logging.DEBUG)
    night(1, priced(KETTLE, me=20, a=21), reference="me")
    code, out, err = digest("--notify", f"{hook.address}/broken", "--notify", hook.address)
    assert (code, len(hook.received)) == (2, 2) and "Prices of" in out
    assert "address 1 (json): the digest was not delivered, since the server answered with status 500" in err
    refused = digest("--notify", f"nosuchservice://{SECRET}")
    mistyped = digest("--notfy", hook.address)
    assert refused[0] == mistyped[0] == 2 and "Apprise can't use it" in refused[2]
    assert SECRET not in err + refused[2] + mistyped[2] + caplog.text
