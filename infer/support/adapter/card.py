"""An adapter's model card and the plot of its loss."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from annotate.corpora.catalogue import CATALOGUE
from infer.support.methods import CHAINS

PLOT = "loss.png"


def write_card(folder: Path, record: dict[str, Any], corpora: Sequence[str]) -> None:
    """Write an adapter's model card, README.md, and the plot of its loss into its folder."""
    source = Path(__file__).with_name("card.md.j2").read_text(encoding="utf-8")
    template = jinja2.Template(
        source, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    public = [CATALOGUE[name] for name in corpora if name in CATALOGUE]
    public += [CATALOGUE[c.builds_on] for c in public if c.builds_on and c.builds_on not in corpora]
    base = record["run"]["base"].rpartition("@")[0]
    text = template.render(
        **record,
        method=CHAINS[record["run"]["knowledge"]],
        base=base,
        on_hub=not Path(base).is_dir(),
        corpora=corpora,
        public=public,
        licences=sorted({corpus.licence for corpus in public if corpus.licence}),
    )
    (folder / "README.md").write_text(text, encoding="utf-8")
    _plot(folder / PLOT, record["training_loss"], record["result"])


def _plot(path: Path, training: Sequence[dict[str, float]], result: dict[str, Any]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    losses = [entry["loss"] for entry in training]
    axes.plot([entry["step"] for entry in training], losses, color="0.75", label="training")
    validation = result["validation_loss"]
    steps = [entry["step"] for entry in validation]
    for kind in (name for name in validation[0] if name not in ("step", "epoch")):
        style = {"color": "black", "linewidth": 2} if kind == "mean" else {"linewidth": 1}
        losses = [entry[kind] for entry in validation]
        axes.plot(steps, losses, marker="o", label=f"validation: {kind}", **style)
    axes.axvline(result["best_step"], color="black", linestyle=":", label="kept")
    axes.set(xlabel="Step", ylabel="Loss for each answer token", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=150)
