"""Copies of a picture, altered as people and augmentation scripts alter them."""

from PIL import Image, ImageEnhance, ImageFilter, ImageOps


def _turned(picture, rng):
    return picture.rotate(
        rng.uniform(-15, 15), Image.Resampling.BILINEAR, expand=rng.random() < 0.5
    )


def _cropped(picture, rng):
    width, height = rng.uniform(0.65, 0.95, 2) * picture.size
    left, top = rng.uniform(0, picture.width - width), rng.uniform(0, picture.height - height)
    return picture.crop((left, top, left + width, top + height))


def _resized(picture, rng):
    scale, stretch = rng.uniform(0.4, 1.3), rng.choice([1, 1, 0.75, 1.33])
    return picture.resize((round(picture.width * scale * stretch), round(picture.height * scale)))


def _recoloured(picture, rng):
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = enhancer(picture).enhance(rng.uniform(0.6, 1.4))
    hue, *rest = picture.convert("HSV").split()
    shift = rng.integers(-20, 20)
    return Image.merge("HSV", [hue.point(lambda value: (value + shift) % 256), *rest]).convert(
        "RGB"
    )


CHANGES = {
    "mirrored": lambda picture, rng: (ImageOps.mirror if rng.random() < 0.7 else ImageOps.flip)(
        picture
    ),
    "quarter turn": lambda picture, rng: picture.rotate(90 * rng.integers(1, 4), expand=True),
    "turned": _turned,
    "cropped": _cropped,
    "resized": _resized,
    "blurred": lambda picture, rng: picture.filter(
        ImageFilter.GaussianBlur(rng.uniform(0.002, 0.008) * max(picture.size))
    ),
    "recoloured": _recoloured,
}


def altered(picture, rng):
    """One to three changes, and their names."""
    names = rng.choice(list(CHANGES), rng.integers(1, 4), replace=False).tolist()
    for name in names:
        picture = CHANGES[name](picture, rng)
    return picture, names
