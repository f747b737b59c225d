"""The web app's Wasm detectors, run under Node for tests in CPython."""

import contextlib
import json
import subprocess
from functools import partial

from encodingmatrix.sniffing import Detectors
from encodingmatrix.sniffing.chardetng_backports import apply_chardetng_backports
from tools.site.detectors import copy_detectors
from tools.site.paths import WEB

_NODE_SCRIPT = """
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
const [loader, directory] = process.argv.slice(1);
const { loadDetectors } = await import(loader);
const detectors = await loadDetectors(async (name) => WebAssembly.compile(await readFile(`${directory}/${name}`)));
for await (const line of createInterface(process.stdin)) {
  const [name, hex, ...hints] = JSON.parse(line);
  const data = Buffer.from(hex, "hex");
  console.log(name === "chardetng" ? detectors[name](data, hints.shift())(...hints) : detectors[name](data, ...hints));
}
"""


@contextlib.contextmanager
def start_wasm_detectors(directory):
    """Copy the Wasm modules to `directory`, and yield `Detectors` that call them in a Node subprocess."""
    copy_detectors(directory)
    command = ["node", "--input-type=module", "--eval", _NODE_SCRIPT, (WEB / "worker/detectors.js").as_uri(), directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def call_detector(name, data, *hints):
            print(json.dumps([name, data.hex(), *hints]), file=node.stdin, flush=True)
            return node.stdout.readline().strip()

        yield Detectors(
            apply_chardetng_backports(partial(partial, call_detector, "chardetng")),
            partial(call_detector, "compact_enc_det"),
        )
