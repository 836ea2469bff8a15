from contextlib import suppress

from demo_shops.server import Server

with Server(8765) as server, suppress(KeyboardInterrupt):
    print(f"Serving {server.url}/bazaar/, /kaufhalle/ and /megamart/", flush=True)
    server.serve_forever()
