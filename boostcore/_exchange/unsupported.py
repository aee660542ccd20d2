"""How readers and writers decline a model."""


class Unsupported(ValueError):
    """The model is sound, but the other side cannot match it. The message is a clause: why."""
