"""Errors that stand for an HTTP status other than 422, which any other `InputError` gets."""

from brinell.errors import InputError


class UnknownTokenError(InputError):
    status = 401


class ForbiddenError(InputError):
    status = 403


class NotFoundError(InputError):
    status = 404


class ConflictError(InputError):
    status = 409


class TooLargeError(InputError):
    status = 413


class TooManyError(InputError):
    status = 429
