"""HTML files that stand alone: their charts and photos are inside them."""

import base64
import io
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined
from PIL import Image

from workbench.domain.files import text_file
from workbench.reports.style import Draw, render


def write_page(target: Path, template: str, **values: object) -> None:
    folder = files("workbench_resources") / "reports"
    loader = FunctionLoader(lambda name: (folder / name).read_text(encoding="utf-8"))
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    text = templates.get_template(template).render(chart=_chart, **values)
    target.parent.mkdir(parents=True, exist_ok=True)
    with text_file(target) as file:
        file.write(text)


def embedded(picture: Image.Image) -> str:
    """Encoded anew, and so without the photo's EXIF and its GPS position."""
    file = io.BytesIO()
    Image.frombytes("RGB", picture.size, picture.tobytes()).save(file, "JPEG", quality=80)
    return _address("image/jpeg", file.getvalue())


def _chart(draw: Draw, width: float = 9.0, height: float = 3.4) -> str:
    return _address("image/svg+xml", render(draw, "svg", (width, height)))


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
