"""Surveys that are kept in a project."""
