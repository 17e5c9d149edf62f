"""HTML files that stand alone: their charts and photos are inside them."""

import base64
import io
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined
from PIL import Image

from workbench.domain import i18n
from workbench.domain.files import writing_text
from workbench.reports.style import Draw, render


def write_page(target: Path, template: str, **values: object) -> None:
    folder = files("workbench_resources") / "reports"
    loader = FunctionLoader(lambda name: (folder / name).read_text(encoding="utf-8"))
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, extensions=["jinja2.ext.i18n"]
    )
    templates.policies["ext.i18n.trimmed"] = True
    templates.install_gettext_translations(i18n.translations, newstyle=True)  # type: ignore[attr-defined]
    language = i18n.translations.info().get("language", "en").replace("_", "-")
    text = templates.get_template(template).render(chart=_chart, language=language, **values)
    target.parent.mkdir(parents=True, exist_ok=True)
    with writing_text(target) as file:
        file.write(text)


def image_url(image: Image.Image) -> str:
    """Encoded anew, and so without the photo's EXIF and its GPS position."""
    file = io.BytesIO()
    Image.frombytes("RGB", image.size, image.tobytes()).save(file, "JPEG", quality=80)
    return data_url("image/jpeg", file.getvalue())


def _chart(draw: Draw, width: float = 9.0, height: float = 3.4) -> str:
    return data_url("image/svg+xml", render(draw, "svg", (width, height)))


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
