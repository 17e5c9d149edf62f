"""Copies of a picture, altered as people and augmentation scripts alter them."""

from PIL import Image, ImageEnhance, ImageFilter, ImageOps


def _turned(image, rng):
    return image.rotate(rng.uniform(-15, 15), Image.Resampling.BILINEAR, expand=rng.random() < 0.5)


def _cropped(image, rng):
    width, height = rng.uniform(0.65, 0.95, 2) * image.size
    left, top = rng.uniform(0, image.width - width), rng.uniform(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def _resized(image, rng):
    scale, stretch = rng.uniform(0.4, 1.3), rng.choice([1, 1, 0.75, 1.33])
    return image.resize((round(image.width * scale * stretch), round(image.height * scale)))


def _recoloured(image, rng):
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhancer(image).enhance(rng.uniform(0.6, 1.4))
    hue, *rest = image.convert("HSV").split()
    shift = rng.integers(-20, 20)
    return Image.merge("HSV", [hue.point(lambda value: (value + shift) % 256), *rest]).convert(
        "RGB"
    )


CHANGES = {
    "mirrored": lambda image, rng: (ImageOps.mirror if rng.random() < 0.7 else ImageOps.flip)(
        image
    ),
    "quarter turn": lambda image, rng: image.rotate(90 * rng.integers(1, 4), expand=True),
    "turned": _turned,
    "cropped": _cropped,
    "resized": _resized,
    "blurred": lambda image, rng: image.filter(
        ImageFilter.GaussianBlur(rng.uniform(0.002, 0.008) * max(image.size))
    ),
    "recoloured": _recoloured,
}


def altered(image, rng):
    """One to three changes, and their names."""
    names = rng.choice(list(CHANGES), rng.integers(1, 4), replace=False).tolist()
    for name in names:
        image = CHANGES[name](image, rng)
    return image, names
