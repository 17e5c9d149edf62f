"""The two ways in which work ends early without a fault in the program."""


class UserError(Exception):
    """Something the user can put right. The text is one sentence: the cause, then the remedy."""


class Cancelled(Exception):
    """The user asked for the work to stop."""
