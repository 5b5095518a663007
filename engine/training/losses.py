"""How wrong each network is on a batch."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.alphabet import ALPHABET
from engine.folding import fold
from engine.training import targets
from engine.training.lines import CLASSES, LineBatch
from engine.training.scenes import SceneBatch


@cache
def _respellings(device: torch.device) -> Tensor:
    """(spellings, classes, classes): what a label of each `Spelling` has where a class is written. 0 is the blank."""
    exact = torch.eye(len(ALPHABET) + 1, device=device)
    folded = exact[[0] + [CLASSES.get(fold(c)[:1], 0) for c in ALPHABET]]
    unmarked = exact.clone()
    unmarked[[CLASSES[c] for c in ALPHABET if c != " " and not c.isalnum()]] = (exact[0] + exact[CLASSES[" "]]) / 2
    return torch.stack([folded, unmarked, exact])


def line_losses(logs: Tensor, batch: LineBatch) -> Tensor:
    """CTC on (lines, columns, classes). Where labels lack case, spaces or punctuation, any of those is right."""
    device = logs.device
    classes, spellings = (torch.as_tensor(part, device=device) for part in (batch.classes, batch.spellings))
    with torch.autocast(device.type, enabled=False):
        logs = (logs.exp() @ _respellings(device)[spellings] + 1e-20).log()
    lengths = classes.count_nonzero(1).cpu()
    columns = torch.full_like(lengths, logs.shape[1])
    return functional.ctc_loss(logs.transpose(0, 1), classes, columns, lengths, reduction="none", zero_infinity=True)


def reading_loss(reader: nn.Module, batch: LineBatch, device: torch.device) -> Tensor:
    logs = reader(torch.as_tensor(batch.pixels, device=device)).float().log_softmax(-1)
    # Illegible and mislabelled lines lose the most: past a few nats a line counts for less and less.
    losses = 8 * torch.log1p(line_losses(logs, batch) / 8)
    return (losses * torch.as_tensor(batch.weights, device=device)).sum() * 32 / logs[..., 0].numel()


def detecting_loss(detector: nn.Module, batch: SceneBatch, device: torch.device) -> Tensor:
    maps = detector(torch.as_tensor(batch.pixels, device=device).permute(0, 3, 1, 2).float()).float()
    wanted = torch.as_tensor(batch.targets, device=device)
    core, weight = wanted[:, targets.CORE], wanted[:, targets.WEIGHT]
    logits = functional.pixel_shuffle(maps[:, :4], 2)[:, 0]
    found = logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logits, core, weight)
    dice = 1 - (2 * (found * core * weight).sum() + 1) / (((found**2 + core**2) * weight).sum() + 1)

    cells = functional.avg_pool2d(wanted, 2)
    inside = cells[:, targets.CORE] * cells[:, targets.WEIGHT]
    shape = cells[:, targets.HEIGHT : targets.SINE + 1] / cells[:, targets.WORD, None].clamp(min=0.25)
    errors = functional.smooth_l1_loss(maps[:, 4:7], shape, reduction="none", beta=0.05)
    geometry = ((errors[:, 0] + 0.5 * errors[:, 1:].sum(1)) * inside).sum() / (inside.sum() + 1)
    tiny = cells[:, targets.TINY]
    text = functional.binary_cross_entropy_with_logits(
        maps[:, 7], cells[:, targets.WORD].maximum(tiny), cells[:, targets.WEIGHT].maximum(4 * tiny)
    )
    return 4 * entropy + dice + 0.7 * geometry + 1.5 * text
