from __future__ import annotations

from typing import Any


class SaltException(Exception):
    def __init__(self, message: Any = "") -> None:
        super().__init__(message.decode() if isinstance(message, bytes) else str(message))
        self.message = self.strerror = self.args[0]


class CommandExecutionError(SaltException):
    def __init__(self, message: Any = "", info: Any = None) -> None:
        self.info = info
        self.error = self.strerror_without_changes = text = str(message)
        if info:
            lead = f"{text if text.endswith(('.', '?', '!')) else text + '.'} " if text else ""
            text = "\n".join([f"{lead}Additional info follows:", "", *_outline(info)])
        super().__init__(text)


class SaltRenderError(SaltException):
    def __init__(self, message: Any, line_num: int | None = None, *details: Any, **more: Any) -> None:
        super().__init__(message if line_num is None else f"{message}; line {line_num}")
        self.error, self.line_num = message, line_num


class SaltSystemExit(SystemExit):
    def __init__(self, code: int = 0, msg: str | None = None) -> None:
        super().__init__(code)
        self.message = msg


class SaltInvocationError(SaltException, TypeError): ...


class AuthenticationError(SaltException): ...


class AuthorizationError(SaltException): ...


class CommandNotFoundError(SaltException): ...


class EauthAuthenticationError(SaltException): ...


class FileLockError(SaltException): ...


class LoaderError(SaltException): ...


class MinionError(SaltException): ...


class PkgParseError(SaltException): ...


class PublishError(SaltException): ...


class SaltCacheError(SaltException): ...


class SaltClientError(SaltException): ...


class SaltClientTimeout(SaltException): ...


class SaltConfigurationError(SaltException): ...


class SaltDaemonNotRunning(SaltException): ...


class SaltDeserializationError(SaltException): ...


class SaltMasterError(SaltException): ...


class SaltNoMinionsFound(SaltException): ...


class SaltReqTimeoutError(SaltException): ...


class SaltRunnerError(SaltException): ...


class SaltValidationError(SaltException): ...


class SaltWheelError(SaltException): ...


class TemplateError(SaltException): ...


class TimedProcTimeoutError(SaltException): ...


class TimeoutError(SaltException): ...


class NotImplemented(SaltException): ...


class ArgumentValueError(CommandExecutionError): ...


class CheckError(CommandExecutionError): ...


class InvalidConfigError(CommandExecutionError): ...


class InvalidEntityError(CommandExecutionError): ...


def _outline(value: Any, indent: str = "") -> list[str]:
    """Lines in the manner of the `nested` outputter."""
    deeper = indent + "    "
    if isinstance(value, dict):
        rule = [f"{indent}----------"] if indent else []
        return rule + [
            line for key in sorted(value, key=str) for line in (f"{indent}{key}:", *_outline(value[key], deeper))
        ]
    if isinstance(value, (list, tuple)):
        return [f"{indent}- {item}" for item in value]
    return [indent + line for line in str(value).splitlines()]
