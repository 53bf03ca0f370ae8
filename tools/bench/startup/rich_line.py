"""One line printed by Rich."""

from rich.console import Console

Console().print("[bold]Hello[/bold], world", 42)
