"""The Survey page."""

from workbench.ui.pages.survey.page import SurveyPage

__all__ = ["SurveyPage"]
