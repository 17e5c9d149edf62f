"""Network parts that detectors share."""
