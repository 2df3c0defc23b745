"""The window stage: the split in time.

Each fit makes its own transforms from its own window, so no scaler of the earlier fit has seen
the later part on which it is tested.
"""

from pathlib import Path

from fingen.tasks.handoff import Run, Windows
from fingen.tasks.ref import Ref
from fingen.tasks.store import load_history, save_history
from fingen_models.data.split import earlier_part


def for_run(run: Run, history: Ref) -> Windows:
    return window(history, run.workspace)


def window(history: Ref, workspace: Path) -> Windows:
    earlier = earlier_part(load_history(history))
    stored = None if earlier is None else save_history(earlier, workspace / "earlier_history")
    return Windows(whole=history, earlier=stored)
