"""Pixel masks of organs and lesions, as training and model files exchange them.

A model's masks are batch × (1 + classes) × height / `MASK_STRIDE` × width / `MASK_STRIDE`. Each
value is the share of its cell that is covered: by any organ in the first channel, and in the others
by lesions of that class. An organ's area includes its lesions.
"""

MASK_STRIDE = 4

ORGAN_PLANE, LESION_PLANE = 0, 1
"""The two planes of a training mask."""
UNKNOWN = 255
"""In a training mask: a pixel in an ignore region, or in a box that has no outline."""
