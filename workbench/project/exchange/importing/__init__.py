"""Importing: gather the files, plan which labels go with which photo, then store them."""
