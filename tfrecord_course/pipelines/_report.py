"""What an examination found, as data, as text and as a drawing."""

from dataclasses import dataclass
from html import escape

from tfrecord_course.display import BLUE, GREEN, GREY, ORANGE, RED
from tfrecord_course.errors import Advice, Section


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a pipeline."""

    name: str  # such as "shuffle(100)"
    number: int  # counted from 1, and on through the validation set
    inputs: tuple[int, ...]  # the numbers of the steps that feed it
    element: str  # the shapes and dtypes of what it gives
    share: float | None = None  # of the training pipeline's work, if that was measured

    def __str__(self) -> str:
        return f"step {self.number}, {self.name}"


@dataclass(frozen=True)
class Finding:
    """A fault, with what shows it."""

    kind: str
    step: Step
    evidence: str
    remedy: str
    section: Section

    @property
    def fix(self) -> str:
        """What to change, and the section that teaches it."""
        return f"{self.remedy} See {self.section.address}"


@dataclass(frozen=True, repr=False)
class Report:
    """The steps of the training and the validation set, the findings, and remarks."""

    steps: tuple[Step, ...]
    validation_steps: tuple[Step, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]  # how much was read, and what was not checked

    @property
    def bottleneck(self) -> Step | None:
        """The training step that does the most work, if there was enough to measure."""
        timed = [step for step in self.steps if step.share]
        return max(timed, key=lambda step: step.share or 0, default=None)

    def __repr__(self) -> str:
        lines = []
        for title, steps in self._sets():
            width = max(len(_label(step)) for step in steps)
            lines.append(title)
            for step in steps:
                share = "" if step.share is None else f"{step.share:.0%}"
                line = f"{step.number:3} {_label(step):{width}} {share:>4}  {step.element}"
                lines.append(line + "".join(f"  <- {mark}" for mark in self._marks(step)))
        return "\n\n".join(["\n".join(lines), *(box.text() for box in self._boxes())])

    def _repr_html_(self) -> str:
        head = "".join(f"<b>{title}</b>" for title in ("Each element", "Share of the work"))
        rows = [
            f'<b style="grid-column:{"span 2" if index == 0 else "1/-1"};margin-top:{8 * index}px">'
            f"{title}</b>{'' if index else head}{''.join(map(self._row, steps))}"
            for index, (title, steps) in enumerate(self._sets())
        ]
        grid = (
            "display:grid;grid-template-columns:2.2em fit-content(35%) fit-content(45%) 1fr;"
            "column-gap:14px;margin:4px 0 10px;overflow-wrap:anywhere"
        )
        drawing = f'<div class="tex2jax_ignore mathjax_ignore" style="{grid}">{"".join(rows)}</div>'
        return drawing + "".join(box.html() for box in self._boxes())

    def _row(self, step: Step) -> str:
        kinds = [mark for mark in self._marks(step) if mark != "bottleneck"]
        colour, slowest = RED if kinds else BLUE, step is self.bottleneck
        joined = f"linear-gradient({GREY},{GREY}) top/2px 12px no-repeat"
        dot = (
            f'<div style="padding-top:12px;background:{joined if _follows(step) else "none"}">'
            f'<div style="height:100%;border:2px solid {colour};background:{colour}33;'
            f'box-sizing:border-box;border-radius:1em;text-align:center">{step.number}</div></div>'
        )
        bar = ""
        if step.share is not None:
            bar = (
                f'<span style="display:inline-block;height:.8em;width:{6 * step.share:.2f}em;'
                f'background:{ORANGE if slowest else BLUE}"></span> {step.share:.0%}'
            )
        code = "padding-top:14px;font-family:monospace"
        flag = f'<b style="border-bottom:2px solid {RED}">{", ".join(kinds)}</b>' if kinds else ""
        return (
            f'{dot}<div style="{code}">{escape(_label(step))} {flag}</div>'
            f'<div style="{code}">{escape(step.element)}</div>'
            f'<div style="padding-top:14px">{bar}{" <b>bottleneck</b>" * slowest}</div>'
        )

    def _sets(self) -> list[tuple[str, tuple[Step, ...]]]:
        sets = [("Training", self.steps), ("Validation", self.validation_steps)]
        return [(title, steps) for title, steps in sets if steps]

    def _marks(self, step: Step) -> list[str]:
        kinds = [finding.kind for finding in self.findings if finding.step is step]
        return list(dict.fromkeys(kinds + ["bottleneck"] * (step is self.bottleneck)))

    def _boxes(self) -> list[Advice]:
        boxes = [
            Advice(
                f"{found.kind}, at {found.step}",
                ORANGE if found.kind == "slow" else RED,
                notes=[found.evidence, f"Fix: {found.remedy}"],
                sections=[found.section],
            )
            for found in self.findings
        ]
        title, colour = ("Also", GREY) if boxes else ("No fault found in what was checked", GREEN)
        return [*boxes, Advice(title, colour, notes=self.notes)]


def _follows(step: Step) -> bool:
    return step.number - 1 in step.inputs


def _label(step: Step) -> str:
    plain = not step.inputs or step.inputs == (step.number - 1,)
    return step.name if plain else f"{step.name} from {', '.join(map(str, step.inputs))}"
