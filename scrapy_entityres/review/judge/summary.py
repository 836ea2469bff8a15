"""This module words what a judge's run has found and cost."""

from scrapy_entityres.review.judge.asking import Spent
from scrapy_entityres.review.judge.prompt import VERDICTS
from scrapy_entityres.runs.resolving.judgements import Reliability


def say_trial(model: str, reliability: Reliability) -> list[str]:
    overall, doubtful = reliability
    if not overall.pairs:
        return [
            f"{model} is not checked: it has given no verdict on a pair that barcodes, pins or your decisions settle. "
            "Its verdicts are taken to be right seven times in eight."
        ]
    lines = [
        f"Trial: {model} agrees with your barcodes, pins and decisions on {overall.judge_right} of {overall.pairs} "
        f"pairs ({overall.judge_right / overall.pairs:.0%}), and our own scores on {overall.scores_right}."
    ]
    if doubtful.pairs not in (0, overall.pairs):
        lines.append(
            f"Of the {doubtful.pairs} doubtful ones among those, it has {doubtful.judge_right} right "
            f"and our scores {doubtful.scores_right}."
        )
    if not reliability.is_usable:
        worse = "does worse than our own scores" if reliability.is_worse_than_the_scores else "is too near to guessing"
        lines.append(
            f"It {worse}, so its verdicts are not used. Try a stronger model. "
            "To try this one afresh, roll back to the run before its trial."
        )
    return lines


def say_spent(spent: Spent) -> list[str]:
    if not spent.requests:
        return []
    counts = ", ".join(f"{spent.verdicts[each]:,} {each}" for each in VERDICTS)
    tokens = spent.prompt_tokens + spent.completion_tokens
    lines = [f"Sent {say_requests(spent.requests)}. Outside the trial, the verdicts are {counts}."]
    if tokens:
        lines.append(f"Used {tokens:,} tokens: {spent.prompt_tokens:,} in and {spent.completion_tokens:,} out.")
    else:
        lines.append("The server counted no tokens.")
    if spent.faults:
        count = len(spent.faults)
        lines.append(
            f"{count:,} of the replies had no verdict, and their pairs stay open. The first {spent.faults[0]}."
        )
    return lines


def say_requests(count: int) -> str:
    return "1 request" if count == 1 else f"{count:,} requests"
