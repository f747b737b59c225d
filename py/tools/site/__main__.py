"""python -m tools.site [--serve] [--port N]"""

import argparse
import sys

from tools.site.assemble import build_site
from tools.site.paths import ROOT
from tools.site.server import create_site_server


def main() -> None:
    parser = argparse.ArgumentParser(prog="build.py build|serve", description="Build the site into dist/.")
    parser.add_argument("--serve", action="store_true", help="then serve it on loopback")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
    options = parser.parse_args()
    site = ROOT / "dist"
    build_site(site)
    print(f"Built {site}")
    if options.serve:
        try:
            server = create_site_server(site, options.port)
        except OSError as error:
            sys.exit(f"Cannot listen on port {options.port}: {error.strerror}. Choose another with --port.")
        print(f"Serving http://127.0.0.1:{server.server_port}/", flush=True)
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            server.server_close()


main()
