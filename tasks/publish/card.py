"""What every card.md tells whoever gets a dataset, whatever the kind of data."""

from fingen.tasks import markdown
from fingen.tasks.publish.manifest import Manifest


def how_checked(manifest: Manifest) -> str:
    return (
        f"## How it was checked\n\n{manifest.verdict.headline}. Rejected attempts since the last "
        f"approved one: {manifest.rejected_attempts}. `report.html` has more.\n\n"
        f"{markdown.verdict_table(manifest.verdict)}"
    )


def how_sampled(manifest: Manifest) -> list[str]:
    lineage = manifest.lineage
    return [
        f"It is version {lineage.model_version} of the registered model {lineage.model}, "
        f"sampled with seed {manifest.seed}. manifest.json has the full lineage and checksums.",
        *lineage.remarks,
        *manifest.decision.sentences,
    ]


def unassessed(manifest: Manifest) -> list[str]:
    return [f"Not assessed: {f.title}. {f.detail}" for f in manifest.verdict.not_assessed]
