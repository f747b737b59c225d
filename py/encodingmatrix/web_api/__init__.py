"""The web app's frontend: the RPC methods of its worker.

Each method returns a view model that is ready to render, declared as a TypedDict next to the function that builds it.
"""

from .worker import Worker, run_sample_report, start_worker

__all__ = ["Worker", "run_sample_report", "start_worker"]
