"""`encodingmatrix detect`."""

import json
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from ..api.chardet_compat import Detection
from ..api.chardet_interface import create_sampler
from ..api.chardet_options import DetectionOptions
from ..api.text_stream import iter_file_chunks
from ..limits import describe_error
from .arguments import CommandParser, add_language_option
from .terminal import Terminal, print_error

_EXIT_UNREADABLE = 2


def build_parser() -> CommandParser:
    parser = CommandParser(
        prog="encodingmatrix detect",
        description="Print the encoding, confidence and language of files of any size. Declarations are ignored.",
        epilog="exit status: 0; 2 if a FILE cannot be read, or for bad usage",
    )
    parser.add_argument("paths", nargs="+", metavar="FILE", help="a file; - is stdin")
    add_language_option(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--format", choices=["text", "jsonl"], default="text")
    output.add_argument("--jsonl", "--json", dest="format", action="store_const", const="jsonl", help="--format jsonl")
    return parser


def run_command(options: Namespace) -> int:
    detection_options, status = DetectionOptions(options.language), 0
    for name in options.paths:
        try:
            with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
                sample = create_sampler(detection_options).consume_chunks(iter_file_chunks(file))
        except OSError as error:
            sys.stdout.flush()
            print_error(f"{name}: {describe_error(error)}")
            status = _EXIT_UNREADABLE
            continue
        detection = detection_options.rank_detections(sample)[0]
        if options.format == "jsonl":
            print(json.dumps({"name": name, **detection}))
        else:
            Terminal(sys.stdout).print_line(f"{name}: {_format_detection(detection)}")
    return status


def _format_detection(detection: Detection) -> str:
    if detection["encoding"] is None:
        return "binary"
    language = f", language {detection['language']}" if detection["language"] else ""
    return f"{detection['encoding']} (confidence {detection['confidence']:.2f}{language})"
