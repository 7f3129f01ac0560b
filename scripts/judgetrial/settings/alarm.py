"""The `alarm` of a study that follows another: the bounds that it watches."""

from typing import Annotated

from pydantic import Field

from judgetrial.settings.base import Settings

OpenShare = Annotated[float, Field(ge=1e-6, le=1 - 1e-6)]


class AlarmSettings(Settings):
    """Bounds to watch in place of the policy's own. Each is measured against the strong judge's answers."""

    max_error: OpenShare | None = None
    """Of all cases, the share that the cheap judge decides alone and wrongly."""
    max_false_clear: OpenShare | None = None
    """Of the defects, the share that the cheap judge clears."""
    max_false_alarm: OpenShare | None = None
    """Of the clean cases, the share that the cheap judge flags."""
    confidence: OpenShare = 0.95
    """The chance that no alarm ever sounds while every bound holds."""
