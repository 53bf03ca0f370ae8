WIDTH: float

HEIGHT: float

class Sprite:
    """A square on the screen."""
    x: float
    y: float
    size: float
    color: int
    def __init__(self, x: float, y: float, size: float, color: int) -> None: ...
    def kill(self) -> None:
        """Take it off the screen for good."""
